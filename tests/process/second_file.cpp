// Kernels in a file of their own: linked into a program, or loaded by it after init.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

namespace {

__global__ void count_everywhere(int* cell) {
  for (int pe = 0; pe < rocshmem_n_pes(); ++pe) rocshmem_int_atomic_inc(cell, pe);
  rocshmem_barrier_all();
}

}  // namespace

extern "C" void greet_from_second_file() {
  auto* cell = static_cast<int*>(rocshmem_calloc(1, sizeof(int)));
  hipLaunchKernelGGL(count_everywhere, 1, 1, 0, nullptr, cell);
  if (hipDeviceSynchronize() == hipSuccess) {
    std::printf("counted %d\n", rocshmem_int_g(cell, rocshmem_my_pe()));
  }
  rocshmem_free(cell);
}
