#include <rocshmem/hip_allocator.hpp>
#include <rocshmem/index_strategy.hpp>

#include "kernel_support.hpp"

namespace {

template <class Strategy>
__global__ void visit(int* counts, std::size_t n) {
  const Strategy strategy(n);
  for (std::size_t i = strategy.start(); i < strategy.end(); i = strategy.next(i))
    atomicAdd(counts + i, 1);
}

// How often each of `n` elements is visited, and then one past them.
template <class Strategy>
std::vector<int> visits(dim3 grid, dim3 block, std::size_t n) {
  const HIPAllocator allocator;
  int* counts = nullptr;
  allocator.allocate(reinterpret_cast<void**>(&counts), (n + 1) * sizeof(int));
  std::fill_n(counts, n + 1, 0);
  RUN_KERNEL(visit<Strategy>, grid, block, counts, n);
  std::vector<int> result(counts, counts + n + 1);
  allocator.deallocate(counts);
  return result;
}

std::vector<int> each(std::size_t n, int times) {
  std::vector<int> expected(n, times);
  expected.push_back(0);
  return expected;
}

TEST(KernelIndices, EachElementIsVisitedAsOftenAsItsStrategySays) {
  const std::pair<dim3, dim3> launches[] = {
      {1, 1}, {1, 1024}, {dim3(3, 2, 5), dim3(5, 3, 7)}, {dim3(1024, 2, 2), 2}};
  for (const std::size_t n : {0, 7, 262144}) {
    EXPECT_TRUE(same(visits<Thread_Contiguous_Block_Agnostic>(1, 1, n), each(n, 1)));
    EXPECT_TRUE(same(visits<Thread_Discontiguous_Block_Private>(dim3(1, 2, 1), dim3(5, 3, 2), n),
                     each(n, 2)));
    for (const auto& [grid, block] : launches) {
      EXPECT_TRUE(
          same(visits<Thread_Discontiguous_Block_Discontiguous>(grid, block, n), each(n, 1)));
      EXPECT_TRUE(same(visits<Thread_Discontiguous_Block_Contiguous>(grid, block, n), each(n, 1)));
    }
  }
}

__global__ void check_starts(IndexStrategyEnum chosen, int* verdict) {
  const std::size_t block = blockIdx.x + 2 * (blockIdx.y + 3 * blockIdx.z);
  const std::size_t thread = thread_rank();
  const Identity id;
  KERNEL_EXPECT(id.block_id() == block && id.grid_size() == 12 && id.block_size() == 4 &&
                id.local_thread_id() == thread);
  KERNEL_EXPECT(Matrix_Private().start() == 4 * block + thread && Matrix_Block().start() == block &&
                Matrix_Device().start() == 0);
  // 125 elements make five runs of 11, and then seven of 10.
  const IndexStrategy runs(chosen, 125);
  KERNEL_EXPECT(runs.start() == 10 * block + (block < 5 ? block : 5) + thread && runs.next(0) == 4);
  KERNEL_EXPECT(runs.end() == runs.start() - thread + (block < 5 ? 11 : 10));
}

TEST(KernelIndices, StartWhereTheyShould) {
  const Verdict verdict;
  RUN_KERNEL(check_starts, dim3(2, 3, 2), dim3(2, 1, 2), IndexStrategyEnum::TDBC, verdict.get());
}

}  // namespace
