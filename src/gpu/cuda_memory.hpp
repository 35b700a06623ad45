// NVIDIA GPU memory in every PE's address space. A piece of it is passed round as a descriptor, and
// mapped into its owner's window in each process.
#pragma once

#include "bootstrap/mesh.hpp"
#include "gpu/cuda_driver.hpp"
#include "heap/aliases.hpp"
#include "heap/backing.hpp"

namespace anyshmem {

// Collective.
std::unique_ptr<Backing> make_cuda_heap(const Mesh& mesh, CUcontext context, CUdevice device);

// For memory from cuMemCreate.
std::unique_ptr<Aliases> make_cuda_aliases(CUcontext context, CUdevice device);

}  // namespace anyshmem
