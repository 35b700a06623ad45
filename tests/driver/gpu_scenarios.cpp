// For a real NVIDIA GPU. It is compiled for that GPU, and again for another.
#include <hip/hip_runtime.h>

#include "../process/scenario.hpp"

namespace {

__global__ void store_pe(int* cell) { *cell = rocshmem_my_pe(); }

void launch(const Arguments& /*arguments*/) {
  rocshmem_init();
  auto* cell = static_cast<int*>(rocshmem_malloc(sizeof(int)));
  hipLaunchKernelGGL(store_pe, 1, 1, 0, nullptr, cell);
  require(hipDeviceSynchronize() == hipSuccess, "the kernel");
  greet();
  rocshmem_finalize();
}

void more_than_is_free(const Arguments& /*arguments*/) {
  rocshmem_init();
  void* ballast = nullptr;
  require(hipMalloc(&ballast, std::size_t{1} << 30) == hipSuccess, "1 GiB");
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total) == cudaSuccess, "cudaMemGetInfo");
  require(rocshmem_malloc(free + (total - free) / 2) == nullptr, "null");
  greet();
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() { return {{"launch", launch}, {"more_than_is_free", more_than_is_free}}; }
