// What the library tells inline code about the job. These layouts are its binary interface.
#pragma once

#include <cstddef>
#include <cstdint>

namespace anyshmem {

inline constexpr int kMaxPes = 512;
inline constexpr int kMaxGpuPes = 64;  // Keeps a file's constant block near 1 KiB.

// A segment is a range of symmetric addresses in one kind of memory.
enum SegmentId : int { kGpuHeap, kHostHeap, kSegmentCount };

template <int MaxPes>
struct Segment {
  std::uintptr_t base;
  std::size_t size;
  std::ptrdiff_t offsets[MaxPes];  // From this PE's copy of an address to each PE's.
};

// One barrier's flags, in symmetric memory.
struct SyncState {
  std::uint64_t arrived[kMaxPes];  // The last epoch that each peer has entered; written by it.
  std::uint64_t entered[kMaxPes];  // The last epoch that this PE has told each peer of.
};

struct Mailbox;
struct QueueTurns;

// All zero before init and after finalize.
template <int MaxPes>
struct BasicView {
  static constexpr int kPes = MaxPes;
  static_assert((kPes & (kPes - 1)) == 0, "a mask keeps any PE within the offsets");

  int my_pe;
  int n_pes;
  bool has_gpu;  // Kernels and the CPU are two agents, whose atomics may not mix.
  bool crowded;  // There are more PEs than cores, so a waiting thread gives way at once.
  SyncState* host_sync;
  SyncState* kernel_sync;
  Mailbox* mailbox;
  QueueTurns* queue_turns;
  Segment<MaxPes> segments[kSegmentCount];
};

using HostView = BasicView<kMaxPes>;
using GpuView = BasicView<kMaxGpuPes>;

}  // namespace anyshmem
