// Local operands in a work-group's shared memory, which the host cannot reach.
#include "kernel_support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelSharedMemory);

constexpr unsigned kBlock = 5003;

__global__ void use_shared_memory(unsigned char* remote, unsigned char* gathered,
                                  unsigned char* largest, int* verdict) {
  HIP_DYNAMIC_SHARED(unsigned char, shared)
  const unsigned bytes = kBlock * pes();
  const auto fill = [&](int pe) {
    for (unsigned i = thread_rank(); i < bytes; i += block_size()) shared[i] = pattern(pe, i);
  };
  fill(me());
  rocshmem_putmem_nbi_wg(remote, shared, bytes, next_pe());
  rocshmem_ctx_alltoallmem_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, gathered, shared, kBlock);
  rocshmem_max_reduce_scatter_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, largest,
                                 static_cast<const unsigned char*>(shared), kBlock);
  rocshmem_barrier_all_wg();

  fill(pes());
  rocshmem_getmem_wg(shared + 1, remote, bytes - 1, next_pe());
  for (unsigned i = thread_rank(); i < bytes; i += block_size()) {
    KERNEL_EXPECT(shared[i] == (i == 0 ? pattern(pes(), 0) : pattern(me(), i - 1)));
  }
}

TEST_P(KernelSharedMemory, ServesTransfersAndCollectives) {
  const Verdict verdict;
  const unsigned bytes = kBlock * pes();
  const Symmetric<unsigned char> remote(bytes, heap());
  const Symmetric<unsigned char> gathered(bytes, heap());
  const Symmetric<unsigned char> largest(kBlock, heap());
  hipLaunchKernelGGL(use_shared_memory, 1, 100, bytes, nullptr, remote.get(), gathered.get(),
                     largest.get(), verdict.get());
  finish_kernels();

  std::vector<unsigned char> blocks(bytes);
  std::vector<unsigned char> maxima(kBlock);
  for (unsigned i = 0; i < bytes; ++i) {
    blocks[i] = pattern(static_cast<int>(i / kBlock), me() * kBlock + i % kBlock);
    maxima[i % kBlock] = std::max(maxima[i % kBlock], blocks[i]);
  }
  EXPECT_TRUE(same(gathered.values(), blocks));
  EXPECT_TRUE(same(largest.values(), maxima));
}

}  // namespace
