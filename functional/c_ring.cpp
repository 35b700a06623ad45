// A module that takes the library's calls from its bitcode, as a JIT compiler's would.
#include <hip/hip_runtime.h>

extern "C" {
__device__ int rocshmem_my_pe();
__device__ int rocshmem_n_pes();
__device__ void rocshmem_int_p(int* dest, int value, int pe);
__device__ void rocshmem_int_atomic_add(int* dest, int value, int pe);
__device__ void rocshmem_quiet();
__device__ void rocshmem_barrier_all();
}

#include "ring.hpp"
