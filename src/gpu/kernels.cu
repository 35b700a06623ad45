// The library's own kernels, for CUDA and HIP. They are embedded in it and loaded at init.
#include "execute.hpp"
#include "stream_kernel.hpp"

extern "C" __global__ void anyshmem_atomic(anyshmem::AtomicRequest request, std::uint64_t* reply) {
  const std::uint64_t old = anyshmem::execute(request);
  if (reply != nullptr) *reply = old;
}

extern "C" __global__ void __launch_bounds__(anyshmem::kStreamThreads)
    anyshmem_stream(anyshmem::StreamWork work) {
  anyshmem::run_stream_work(work);
}

extern "C" __global__ void __launch_bounds__(anyshmem::kStreamThreads)
    anyshmem_collective(anyshmem::StreamWork work) {
  anyshmem::run_stream_collective(work);
}
