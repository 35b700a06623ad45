// The library's own kernels, for CUDA and HIP. They are embedded in it and loaded at init.
#include "gpu/ring_kernel.hpp"
#include "stream_kernel.hpp"

using namespace anyshmem;

extern "C" __global__ void __launch_bounds__(kMostRingThreads) anyshmem_ring(RingLaunch launch) {
  empty_ring(WorkGroup{}, launch);
}

// Without the 1, nvcc spills registers to fit a second block.
#define ANYSHMEM_KERNEL(name, body)                               \
  extern "C" __global__ void __launch_bounds__(kStreamThreads, 1) \
      anyshmem_##name(StreamWork work) {                          \
    body(work);                                                   \
  }
ANYSHMEM_STREAM_KERNELS(ANYSHMEM_KERNEL)
