// Kernels that wait for the host, while they leave the GPU no room or the program waits for them.
#include <unistd.h>

#include "kernel_support.hpp"

namespace {

constexpr int kThreads = 1024;

int blocks_that_fit() {
  const hipDeviceProp_t gpu = device_properties();
  return gpu.multiProcessorCount * (gpu.maxThreadsPerMultiProcessor / kThreads);
}

// PEs may share the GPU, so only PE 0 fills it.

// Each block counts on the next PE for as long as it takes, and never waits in any other way.
__global__ void __launch_bounds__(kThreads, 2)
    count_until_stopped(int* count, const volatile int* stop) {
  constexpr int kMostRounds = 1 << 20;
  for (int round = 0; thread_rank() == 0 && *stop == 0 && round < kMostRounds; ++round) {
    rocshmem_int_atomic_fetch_inc(count, next_pe());
  }
  __syncthreads();
}

TEST(KernelFullGpu, ItsAtomicsAndThoseOnItBothComplete) {
  if (pes_per_machine() > 1) GTEST_SKIP() << "a kernel never waits long for a near PE's atomic";
  const Symmetric<int> count(1, ROCSHMEM_MALLOC_HOST);
  const Symmetric<int> stop;
  if (me() == 0) {
    hipLaunchKernelGGL(count_until_stopped, 2 * blocks_that_fit(), kThreads, 0, nullptr,
                       count.get(), stop.get());
  }
  if (me() == 1 % pes()) {
    rocshmem_int_wait_until(count.get(), ROCSHMEM_CMP_GE, 2 * blocks_that_fit());
    EXPECT_EQ(rocshmem_int_atomic_fetch_inc(stop.get(), 0), 0);
  }
  finish_kernels();
}

__global__ void __launch_bounds__(kThreads, 2) wait_for_host(int* flag) {
  if (thread_rank() == 0) rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 3);
  __syncthreads();
}

TEST(KernelFullGpu, TheHostsAtomicsWakeIt) {
  const Symmetric<int> flag;
  if (me() == 0) {
    hipLaunchKernelGGL(wait_for_host, 2 * blocks_that_fit(), kThreads, 0, nullptr, flag.get());
    usleep(20000);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(rocshmem_int_atomic_fetch_inc(flag.get(), 0), i);
  }
  finish_kernels();
}

constexpr int kWords = 4096;

// Every block polls, with no call into the library.
__global__ void __launch_bounds__(kThreads, 2)
    poll_with_loads(const volatile int* words, int* verdict) {
  constexpr int kMostPolls = 1 << 24;
  int polls = 0;
  while (thread_rank() == 0 && words[kWords] == 0 && ++polls < kMostPolls) __threadfence_system();
  __syncthreads();
  KERNEL_EXPECT(words[kWords] == 1 && words[thread_rank()] == 7);
}

TEST(KernelFullGpu, PutsAndGetsReachItWhileItPolls) {
  const Verdict verdict;
  const Symmetric<int> words(kWords + 1);
  if (me() == 0) {
    hipLaunchKernelGGL(poll_with_loads, blocks_that_fit(), kThreads, 0, nullptr, words.get(),
                       verdict.get());
  }
  if (me() == 1 % pes()) {
    usleep(20000);
    rocshmem_int_put(words.get(), std::vector(kWords, 7).data(), kWords, 0);
    rocshmem_quiet();
    EXPECT_EQ(rocshmem_int_g(words.get() + kWords - 1, 0), 7);
    rocshmem_int_p(words.get() + kWords, 1, 0);
    rocshmem_quiet();
  }
  finish_kernels();
}

// One block works, and on one PE the rest fill the GPU until it is done.
__global__ void __launch_bounds__(kThreads, 2) reduce_in_a_crowd(int* words, int* done) {
  if (blockIdx.x == 0) {
    rocshmem_ctx_int_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, words + kWords, words,
                                   kWords);
    if (thread_rank() == 0) rocshmem_int_p(done, 1, me());
  }
  if (thread_rank() == 0) rocshmem_int_wait_until(done, ROCSHMEM_CMP_EQ, 1);
  __syncthreads();
}

TEST(KernelFullGpu, ItsCollectivesComplete) {
  const Symmetric<int> words(2 * kWords);
  const Symmetric<int> done;
  words.assign(std::vector(2 * kWords, 1));
  // The others' blocks are there first, since PEs may share the GPU.
  if (me() == 0) usleep(20000);
  RUN_KERNEL(reduce_in_a_crowd, me() == 0 ? blocks_that_fit() : 1, kThreads, words.get(),
             done.get());
  EXPECT_EQ(words.values().back(), pes());
}

__global__ void pass_on(int* words, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    rocshmem_int_put_wg(words + kWords, words, kWords, next_pe());
    rocshmem_sync_all_wg();
    rocshmem_ctx_int_max_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, words + 2 * kWords,
                                   words, kWords);
    rocshmem_barrier_all_wg();
  }
}

template <int Which>
__global__ void first_launched_late(int* word) {
  *word = Which;
}

// The program's next call waits for the kernel inside the GPU's driver.
class KernelUnderWay : public testing::Test {
 protected:
  KernelUnderWay() { words_.assign(std::vector(3 * kWords, me())); }

  void start() const { hipLaunchKernelGGL(pass_on, 1, 64, 0, nullptr, words_.get(), 20); }
  void TearDown() override {
    finish_kernels();
    EXPECT_EQ(words_.values()[2 * kWords - 1], previous_pe());
    EXPECT_EQ(words_.values().back(), pes() - 1);
  }

  Symmetric<int> words_{3 * kWords};
};

TEST_F(KernelUnderWay, TheProgramCopies) {
  std::vector<int> seen(kWords);
  start();
  EXPECT_HIP(
      hipMemcpy(seen.data(), words_.get() + kWords, kWords * sizeof(int), hipMemcpyDeviceToHost));
  EXPECT_EQ(seen, std::vector(kWords, previous_pe()));
}

TEST_F(KernelUnderWay, TheProgramFrees) {
  const OnDevice<int> freed(std::vector<int>(1));
  start();
}

TEST_F(KernelUnderWay, TheProgramFillsItsQueue) {
  const OnDevice<int> word(std::vector<int>(1));
  RUN_KERNEL(first_launched_late<1>, 1, 1, word.get());
  start();
  for (int i = 0; i < 2000; ++i) {
    hipLaunchKernelGGL(first_launched_late<1>, 1, 1, 0, nullptr, word.get());
  }
}

TEST_F(KernelUnderWay, TheProgramLaunchesAKernelForTheFirstTime) {
  start();
  RUN_KERNEL(first_launched_late<7>, 1, 1, words_.get());
  EXPECT_EQ(words_.value(), 7);
}

}  // namespace
