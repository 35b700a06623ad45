// The library's own kernels, for CUDA and HIP. They are embedded in it and loaded at init.
#include "stream_kernel.hpp"

extern "C" __global__ void anyshmem_atomic(anyshmem::AtomicsLaunch launch) {
  anyshmem::serve_host_for_launch(*launch.atomics, *launch.lock, launch.number);
}

extern "C" __global__ void __launch_bounds__(anyshmem::kStreamThreads)
    anyshmem_stream(anyshmem::StreamWork work) {
  anyshmem::run_stream_work(work);
}

extern "C" __global__ void __launch_bounds__(anyshmem::kStreamThreads)
    anyshmem_collective(anyshmem::StreamWork work) {
  anyshmem::run_stream_collective(work);
}
