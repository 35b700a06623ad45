// HIP's names, which the CPU target and the CUDA shim supply, behave as on a GPU.
#include "kernel_support.hpp"

namespace {

__global__ void number_threads(unsigned* ranks) {
  const unsigned block =
      hipBlockIdx_x + hipGridDim_x * (hipBlockIdx_y + hipGridDim_y * hipBlockIdx_z);
  atomicAdd(&ranks[block * block_size() + thread_rank()], 1);
}

TEST(KernelLanguage, EveryThreadOfAGridRunsOnce) {
  const Symmetric<unsigned> ranks(std::size_t{5} * 6 * 7 * 24);
  RUN_KERNEL(number_threads, dim3(5, 6, 7), dim3(2, 3, 4), ranks.get());
  EXPECT_TRUE(same(ranks.values(), std::vector(std::size_t{5} * 6 * 7 * 24, 1U)));
}

__global__ void use_lanes(int* verdict) {
  HIP_DYNAMIC_SHARED(int, reversed)
  const int rank = static_cast<int>(thread_rank());
  const int lane = rank % warpSize;
  reversed[block_size() - 1 - rank] = rank + static_cast<int>(blockIdx.x);
  __syncthreads();
  KERNEL_EXPECT(reversed[rank] == static_cast<int>(block_size() - 1 - rank + blockIdx.x));

  KERNEL_EXPECT(__ballot(lane == 1 || lane == 4) == 0b10010);
  KERNEL_EXPECT(__popcll(__ballot(1)) == warpSize);
  KERNEL_EXPECT(__any(lane == 3) != 0);
  KERNEL_EXPECT(__all(lane != 3) == 0);
  KERNEL_EXPECT(__shfl(rank, 2) == rank - lane + 2);
  KERNEL_EXPECT(__shfl(rank, 2, 8) == rank - lane % 8 + 2);
  KERNEL_EXPECT(__shfl_down(rank, 3) == (lane + 3 < warpSize ? rank + 3 : rank));
  KERNEL_EXPECT(__shfl_up(rank, 3) == (lane >= 3 ? rank - 3 : rank));
  KERNEL_EXPECT(__shfl_xor(0.5 * rank, 5) == 0.5 * (rank ^ 5));
}

TEST(KernelLanguage, SharedMemoryVotesAndShuffles) {
  const Verdict verdict;
  hipLaunchKernelGGL(use_lanes, 3, 128, 128 * sizeof(int), nullptr, verdict.get());
  finish_kernels();
}

__global__ void relay(int* from, int* to) {
  if (from != nullptr) rocshmem_int_wait_until(from, ROCSHMEM_CMP_NE, 0);
  rocshmem_int_p(to, from == nullptr ? 1 : *from + 1, me());
  rocshmem_quiet();
}

TEST(KernelLanguage, StreamsRunBesideTheHostAndEachOther) {
  const Symmetric<int> cells(3);
  int* const cell = cells.get();
  RUN_KERNEL(relay, 1, 1, static_cast<int*>(nullptr),
             cell + 2);  // Loads the kernel while none spins.
  hipStream_t first = nullptr;
  hipStream_t second = nullptr;
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  EXPECT_HIP(hipStreamCreate(&first));
  EXPECT_HIP(hipStreamCreate(&second));
  EXPECT_HIP(hipEventCreate(&start));
  EXPECT_HIP(hipEventCreate(&stop));

  EXPECT_HIP(hipEventRecord(start, first));
  hipLaunchKernelGGL(relay, 1, 1, 0, first, cell + 1, cell + 2);
  hipLaunchKernelGGL(relay, 1, 1, 0, second, cell, cell + 1);
  EXPECT_EQ(hipStreamQuery(first), hipErrorNotReady);
  rocshmem_int_p(cell, 10, me());
  EXPECT_HIP(hipEventRecord(stop, first));

  // The default stream waits for both.
  std::vector<int> seen(3);
  EXPECT_HIP(hipMemcpy(seen.data(), cell, 3 * sizeof(int), hipMemcpyDefault));
  EXPECT_EQ(seen, (std::vector{10, 11, 12}));
  float milliseconds = 0;
  EXPECT_HIP(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT_GT(milliseconds, 0);
  EXPECT_HIP(hipEventDestroy(start));
  EXPECT_HIP(hipEventDestroy(stop));
  EXPECT_HIP(hipStreamDestroy(first));
  EXPECT_HIP(hipStreamDestroy(second));
}

TEST(KernelLanguage, AnIdleStreamWaitsForNothing) {
  const Symmetric<int> cells(2);
  hipStream_t idle = nullptr;
  EXPECT_HIP(hipStreamCreate(&idle));
  hipLaunchKernelGGL(relay, 1, 1, 0, nullptr, cells.get(), cells.get() + 1);
  EXPECT_HIP(hipStreamSynchronize(idle));
  rocshmem_int_p(cells.get(), 1, me());
  finish_kernels();
  EXPECT_HIP(hipStreamDestroy(idle));
  EXPECT_EQ(cells.values(), (std::vector{1, 2}));
}

TEST(KernelLanguage, AsyncCopiesAreDoneWithOrdinaryMemoryOnReturn) {
  int* cells = nullptr;
  EXPECT_HIP(hipMalloc(&cells, 100 * sizeof(int)));
  std::vector<int> expected(100);
  for (int i = 0; i < 100; ++i) {
    EXPECT_HIP(hipMemcpyAsync(cells + i, &i, sizeof i, hipMemcpyDefault, nullptr));
    expected[i] = i;
  }
  std::vector<int> seen(100);
  EXPECT_HIP(hipMemcpyAsync(seen.data(), cells, 100 * sizeof(int), hipMemcpyDefault, nullptr));
  EXPECT_EQ(seen, expected);
  EXPECT_HIP(hipFree(cells));
}

TEST(KernelLanguage, ABlockThatIsTooLargeIsAnError) {
  hipLaunchKernelGGL(number_threads, 1, 2048, 0, nullptr, static_cast<unsigned*>(nullptr));
  EXPECT_NE(hipGetLastError(), hipSuccess);
  EXPECT_HIP(hipGetLastError());
}

}  // namespace
