// Signals, fences, waits and barriers: whoever sees the flag sees the data.
#include "kernel_support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelOrdering);

constexpr int kRounds = 40;
constexpr unsigned kMessageWords = 700;

// One for each thread, wave or work-group. It sends to the next PE and hears from the previous.
struct Lane {
  int outbox[kMessageWords];
  int inbox[kMessageWords];
  std::uint64_t arrived;
  std::uint64_t consumed;
};

enum class Notice { signal_set, signal_add, fence_then_p, quiet_then_atomic };

__device__ int message(int pe, int round, unsigned i) {
  return 1000000 * pe + 1000 * round + static_cast<int>(i);
}

template <Scope S>
__device__ void send(Lane& lane, Notice notice, int round) {
  const bool add = notice == Notice::signal_add;
  if (add || notice == Notice::signal_set) {
    SCOPED(S, rocshmem_int_put_signal, lane.inbox, lane.outbox, kMessageWords, &lane.arrived,
           add ? 1 : round, add ? ROCSHMEM_SIGNAL_ADD : ROCSHMEM_SIGNAL_SET, next_pe());
    return;
  }
  SCOPED(S, rocshmem_int_put_nbi, lane.inbox, lane.outbox, kMessageWords, next_pe());
  const bool is_last = Team<S>::member() + 1 == Team<S>::members();
  if (notice == Notice::fence_then_p) {
    rocshmem_fence(next_pe());
    if (is_last) rocshmem_uint64_p(&lane.arrived, round, next_pe());
  } else if (is_last) {
    const int target = next_pe();
    rocshmem_pe_quiet(&target, 1);
    rocshmem_uint64_atomic_inc(&lane.arrived, target);
  }
}

// The inbox is read with plain loads, and was read the round before, so a stale cache would show.
template <Scope S>
__global__ void pass_round_ring(Lane* lanes, Notice notice, int* verdict) {
  Lane& lane = lanes[Team<S>::index()];
  for (int round = 1; round <= kRounds; ++round) {
    rocshmem_uint64_wait_until(&lane.consumed, ROCSHMEM_CMP_GE, round - 1);
    for (unsigned i = Team<S>::member(); i < kMessageWords; i += Team<S>::members()) {
      lane.outbox[i] = message(me(), round, i);
    }
    send<S>(lane, notice, round);

    if (Team<S>::member() == 0) rocshmem_uint64_wait_until(&lane.arrived, ROCSHMEM_CMP_GE, round);
    const std::uint64_t arrived = SCOPED(S, rocshmem_signal_fetch, &lane.arrived);
    KERNEL_EXPECT(arrived == static_cast<std::uint64_t>(round));
    for (unsigned i = Team<S>::member(); i < kMessageWords; i += Team<S>::members()) {
      KERNEL_EXPECT(lane.inbox[i] == message(previous_pe(), round, i));
    }
    SCOPED(S, rocshmem_putmem_signal_nbi, nullptr, nullptr, 0, &lane.consumed, 1,
           ROCSHMEM_SIGNAL_ADD, previous_pe());
  }
}

template <Scope S>
void check_ring(long heap, dim3 block) {
  for (const Notice notice :
       {Notice::signal_set, Notice::signal_add, Notice::fence_then_p, Notice::quiet_then_atomic}) {
    const Verdict verdict;
    const Symmetric<Lane> lanes(8, heap);
    RUN_KERNEL(pass_round_ring<S>, 2, block, lanes.get(), notice, verdict.get());
    EXPECT_EQ(lanes.value().consumed, std::uint64_t{kRounds});
  }
}

TEST_P(KernelOrdering, ThreadsSeeTheDataBeforeTheNotice) { check_ring<Scope::thread>(heap(), 1); }
TEST_P(KernelOrdering, WavesSeeTheDataBeforeTheNotice) {
  check_ring<Scope::wave>(heap(), dim3(7, 5, 2));
}
TEST_P(KernelOrdering, WorkGroupsSeeTheDataBeforeTheNotice) {
  check_ring<Scope::group>(heap(), dim3(5, 3, 7));
}

__global__ void one_quiet_for_all(int* values, int* flag, int* verdict) {
  for (int round = 1; round <= kRounds; ++round) {
    int* half = values + round % 2 * block_size();
    rocshmem_int_p(half + thread_rank(), message(me(), round, thread_rank()), next_pe());
    __syncthreads();
    if (thread_rank() == 0) {
      rocshmem_quiet();
      rocshmem_int_p(flag, round, next_pe());
      while (rocshmem_int_test(flag, ROCSHMEM_CMP_GE, round) == 0) {
      }
    }
    __syncthreads();
    KERNEL_EXPECT(half[thread_rank()] == message(previous_pe(), round, thread_rank()));
    rocshmem_sync_all_wg();
  }
}

TEST_P(KernelOrdering, OneThreadsQuietCompletesItsWorkGroup) {
  const Verdict verdict;
  const Symmetric<int> values(512, heap());
  const Symmetric<int> flag(1, heap());
  RUN_KERNEL(one_quiet_for_all, 1, 256, values.get(), flag.get(), verdict.get());
  EXPECT_EQ(flag.value(), kRounds);
}

// Every thread waits, on elements that come one at a time from the host of another PE.
__global__ void wait_for_host(int* variables, int* progress, int* verdict) {
  const int without_2[3] = {0, 0, 1};
  const auto acknowledge = [&](int step) {
    __syncthreads();
    if (thread_rank() == 0) rocshmem_int_atomic_set(progress, step, previous_pe());
  };
  KERNEL_EXPECT(rocshmem_int_wait_until_any(variables, 3, nullptr, ROCSHMEM_CMP_NE, 0) == 2);
  acknowledge(1);
  std::size_t found[3] = {};
  KERNEL_EXPECT(rocshmem_int_wait_until_some(variables, 3, found, without_2, ROCSHMEM_CMP_NE, 0) ==
                1);
  KERNEL_EXPECT(found[0] == 1);
  acknowledge(2);
  rocshmem_int_wait_until_all(variables, 3, nullptr, ROCSHMEM_CMP_NE, 0);
  KERNEL_EXPECT(variables[0] == 3);
  acknowledge(3);
}

TEST_P(KernelOrdering, TheHostAndARunningKernelWakeEachOther) {
  const Verdict verdict;
  const Symmetric<int> variables(3, heap());
  const Symmetric<int> progress(1, heap());
  hipLaunchKernelGGL(wait_for_host, 1, 70, 0, nullptr, variables.get(), progress.get(),
                     verdict.get());
  for (int step = 1; step <= 3; ++step) {
    rocshmem_int_put(variables.get() + 3 - step, &step, 1, next_pe());
    rocshmem_int_wait_until(progress.get(), ROCSHMEM_CMP_EQ, step);
  }
  finish_kernels();
}

// Rotates through every form of barrier and sync. Only the first wave takes part in wave forms.
__device__ void meet(int form) {
  __syncthreads();
  const bool one_thread = thread_rank() + 1 == block_size();
  const bool one_wave = thread_rank() < static_cast<unsigned>(warpSize);
  if (form == 0 && one_thread) rocshmem_barrier_all();
  if (form == 1 && one_wave) rocshmem_barrier_all_wave();
  if (form == 2) rocshmem_barrier_all_wg();
  if (form == 3 && one_thread) rocshmem_sync_all();
  if (form == 4 && one_wave) rocshmem_sync_all_wave();
  if (form == 5) rocshmem_sync_all_wg();
  if (form == 6 && one_thread) rocshmem_barrier();
  if (form == 7 && one_wave) rocshmem_barrier_wave();
  if (form == 8) rocshmem_barrier_wg();
  if (form % 3 != 2) __syncthreads();
}

__global__ void all_to_all_rounds(int* cells, int turn, int* verdict) {
  for (int round = 1; round <= kRounds; ++round) {
    int* half = cells + round % 2 * pes() * block_size();
    for (int pe = 0; pe < pes(); ++pe) {
      // A sync covers stores but not puts. Among far PEs it is a barrier.
      int* const cell = half + me() * block_size() + thread_rank();
      if (auto* const mapped = static_cast<int*>(rocshmem_ptr(cell, pe))) {
        *mapped = message(me(), round, thread_rank());
      } else {
        rocshmem_int_p(cell, message(me(), round, thread_rank()), pe);
      }
    }
    meet(round % 9 / 3 * 3 + (round + turn) % 3);
    for (int pe = 0; pe < pes(); ++pe) {
      KERNEL_EXPECT(half[pe * block_size() + thread_rank()] == message(pe, round, thread_rank()));
    }
  }
}

// A thread stores its flags and a wave may add to them, so the PEs also meet in different scopes.
TEST_P(KernelOrdering, BarriersRunBackToBackAndBesideTheHosts) {
  for (const dim3 shape : kShapes) {
    for (const int turn : {0, me()}) {
      const Verdict verdict;
      const Symmetric<int> cells(256 * pes(), heap());
      hipLaunchKernelGGL(all_to_all_rounds, 1, shape, 0, nullptr, cells.get(), turn, verdict.get());
      for (int i = 0; i < 10; ++i) rocshmem_barrier_all();
      finish_kernels();
    }
  }
}

}  // namespace
