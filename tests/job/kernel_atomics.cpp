#include <algorithm>

#include "kernel_support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelAtomics);

struct Totals {
  unsigned tickets;
  unsigned added;
  unsigned swapped_in;
  unsigned flipped;
};

// Lanes of one wave take different branches, a different number of times.
__global__ void __launch_bounds__(1024) contend(Totals* totals, unsigned* by_ticket) {
  const unsigned ticket = rocshmem_uint_atomic_fetch_inc(&totals->tickets, 0);
  rocshmem_uint_p(by_ticket + ticket, 1, 0);
  if (ticket % 3 == 0) {
    for (unsigned i = 0; i <= ticket % 2; ++i) rocshmem_uint_atomic_add(&totals->added, 5, 0);
  } else if (ticket % 3 == 1) {
    rocshmem_uint_atomic_xor(&totals->flipped, ticket * ticket, 0);
  } else if (rocshmem_uint_atomic_compare_swap(&totals->swapped_in, 0, 1, 0) == 0) {
    rocshmem_uint_atomic_inc(&totals->added, 0);
  }
}

// More threads than the device can hold, and many times what the queue can.
TEST_P(KernelAtomics, AFullGridOfDivergentThreadsLosesNothing) {
  const hipDeviceProp_t device = device_properties();
  const unsigned blocks =
      device.multiProcessorCount * device.maxThreadsPerMultiProcessor / 1024 + 1;
  const unsigned threads = blocks * 1024 * pes();
  const Symmetric<Totals> totals(1, heap());
  const Symmetric<unsigned> by_ticket(threads);
  RUN_KERNEL(contend, blocks, 1024, totals.get(), by_ticket.get());
  if (me() != 0) return;

  Totals expected{threads, 1, 1, 0};
  for (unsigned ticket = 0; ticket < threads; ++ticket) {
    if (ticket % 3 == 0) expected.added += 5 * (1 + ticket % 2);
    if (ticket % 3 == 1) expected.flipped ^= ticket * ticket;
  }
  const Totals seen = totals.value();
  EXPECT_EQ(seen.tickets, expected.tickets);
  EXPECT_EQ(seen.added, expected.added);
  EXPECT_EQ(seen.swapped_in, expected.swapped_in);
  EXPECT_EQ(seen.flipped, expected.flipped);
  EXPECT_TRUE(same(by_ticket.values(), std::vector(threads, 1U)));
}

constexpr std::uint64_t kFromKernel = std::uint64_t{1} << 24;

// Adds until the host says stop, so the two are sure to overlap.
__global__ void add_until_stopped(std::uint64_t* word, int* stop, std::uint64_t* adds) {
  constexpr std::uint64_t kMostAdds = 1 << 24;
  std::uint64_t count = 0;
  do {
    if (++count % 2 == 0) {
      rocshmem_uint64_atomic_fetch_add(word, kFromKernel, 0);
    } else {
      rocshmem_putmem_signal(nullptr, nullptr, 0, word, kFromKernel, ROCSHMEM_SIGNAL_ADD, 0);
    }
  } while (rocshmem_int_g(stop, me()) == 0 && count < kMostAdds);
  rocshmem_uint64_atomic_add(adds, count, 0);
}

TEST_P(KernelAtomics, TheCpuAndKernelsShareOneWord) {
  const std::uint64_t host_adds = heap() == 0 || pes_per_machine() < pes() ? 1000 : 300000;
  const Symmetric<std::uint64_t> word(1, heap());
  const Symmetric<std::uint64_t> kernel_adds;
  const Symmetric<int> stop;
  hipLaunchKernelGGL(add_until_stopped, 2, 64, 0, nullptr, word.get(), stop.get(),
                     kernel_adds.get());
  while (rocshmem_uint64_atomic_fetch(word.get(), 0) < kFromKernel) {
  }
  for (std::uint64_t i = 0; i < host_adds; i += 2) {
    rocshmem_uint64_atomic_inc(word.get(), 0);
    rocshmem_uint64_atomic_fetch_inc(word.get(), 0);
  }
  rocshmem_barrier_all();
  rocshmem_int_p(stop.get(), 1, me());
  finish_kernels();
  if (me() == 0) {
    EXPECT_EQ(word.value(), kernel_adds.value() * kFromKernel + host_adds * pes());
  }
}

}  // namespace
