// The library's own kernels, for CUDA and HIP. They are embedded in it and loaded at init.
#include "execute.hpp"

extern "C" __global__ void anyshmem_atomic(anyshmem::AtomicRequest request, std::uint64_t* reply) {
  const std::uint64_t old = anyshmem::execute(request);
  if (reply != nullptr) *reply = old;
}
