// The smallest job. Each PE's kernel puts its number into the next PE's memory.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

// A PE names a peer's copy of `inbox` by the address of its own.
__global__ void greet(int* inbox) {
  const int pe = rocshmem_my_pe();
  rocshmem_int_p(inbox, 100 + pe, (pe + 1) % rocshmem_n_pes());
}

int main() {
  rocshmem_init();
  const int pe = rocshmem_my_pe();
  const int n_pes = rocshmem_n_pes();
  auto* inbox = static_cast<int*>(rocshmem_calloc(1, sizeof(int)));
  if (inbox == nullptr) rocshmem_global_exit(1);

  hipLaunchKernelGGL(greet, 1, 1, 0, nullptr, inbox);
  if (hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess) {
    std::fprintf(stderr, "PE %d: the kernel failed\n", pe);
    rocshmem_global_exit(1);
  }
  rocshmem_barrier_all();  // Every PE's put has landed.

  // The CPU cannot load from an NVIDIA GPU's heap, but a get works on any.
  const int received = rocshmem_int_g(inbox, pe);
  const bool is_right = received == 100 + (pe + n_pes - 1) % n_pes;
  std::printf("PE %d of %d received %d: %s\n", pe, n_pes, received, is_right ? "right" : "wrong");
  rocshmem_finalize();
  return is_right ? 0 : 1;
}
