// Groups: the threads that make one call together.
//
// A group has rank() and size(). sync() is a barrier that orders its members' accesses, and
// share(value) gives every member the value of rank 0. kLanes neighbouring ranks access memory
// together.
#pragma once

#include <anyshmem/target.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// One thread of a kernel or of the host.
struct Thread {
  static constexpr unsigned kLanes = 1;

  ANYSHMEM_HD constexpr unsigned rank() const { return 0; }
  ANYSHMEM_HD constexpr unsigned size() const { return 1; }
  ANYSHMEM_HD void sync() const {}
  ANYSHMEM_HD std::uint64_t share(std::uint64_t value) const { return value; }
};

struct Wave;
struct WorkGroup;

// The first kLanes members of a group, as a group.
template <class Group>
using FirstWave = std::conditional_t<Group::kLanes == 1, Thread, Wave>;

template <class Group>
ANYSHMEM_HD bool is_in_first_wave(Group group) {
  return group.rank() < Group::kLanes;
}

#if ANYSHMEM_HAS_KERNELS

// Threads that share out work and never wait for each other: some waves of a block, or a grid.
struct Threads {
  static constexpr unsigned kLanes = target::kWaveSize;

  unsigned my_rank;
  unsigned count;

  ANYSHMEM_D unsigned rank() const { return my_rank; }
  ANYSHMEM_D unsigned size() const { return count; }
};

// The caller's work-group, counted across the grid.
ANYSHMEM_D std::uint64_t block_rank() {
  return blockIdx.x + std::uint64_t{gridDim.x} * (blockIdx.y + gridDim.y * blockIdx.z);
}

struct WorkGroup {
  static constexpr unsigned kLanes = target::kWaveSize;

  ANYSHMEM_D unsigned rank() const {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  ANYSHMEM_D unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
  ANYSHMEM_D void sync() const { target::sync_work_group(); }

  ANYSHMEM_D std::uint64_t share(std::uint64_t value) const {
    __shared__ std::uint64_t shared;
    if (rank() == 0) shared = value;
    sync();
    value = shared;
    sync();  // Everyone has read it before the next call writes it.
    return value;
  }
};

// Membership follows from the block's shape, never from which lanes happen to be active, so the
// last wave of a block may be short.
struct Wave {
  static constexpr unsigned kLanes = target::kWaveSize;

  ANYSHMEM_D unsigned rank() const { return WorkGroup{}.rank() % target::kWaveSize; }
  ANYSHMEM_D unsigned size() const {
    const unsigned from_first_lane = WorkGroup{}.size() - (WorkGroup{}.rank() - rank());
    return from_first_lane < target::kWaveSize ? from_first_lane : target::kWaveSize;
  }
  ANYSHMEM_D void sync() const { target::sync_wave(); }

  ANYSHMEM_D std::uint64_t share(std::uint64_t value) const {
    sync();  // A shuffle alone orders no memory access.
    return target::read_first_lane(value);
  }
  // `done`, or false if that lets the lanes leave a loop together.
  ANYSHMEM_D bool in_step(bool done) const { return target::in_step(done); }
};

// The same threads, within a loop. What follows from their ranks is not worked out ahead of it.
template <class Group>
ANYSHMEM_D Threads anew(Group group) {
  return {static_cast<unsigned>(target::anew(group.rank())),
          static_cast<unsigned>(target::anew(group.size()))};
}
ANYSHMEM_D Thread anew(Thread thread) { return thread; }

#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
