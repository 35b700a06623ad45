// AMD GPU memory in every PE's address space.
#pragma once

#include "gpu/gpu.hpp"

namespace anyshmem {

// Collective.
std::unique_ptr<Backing> make_hip_heap(const Mesh& mesh, Gpu& gpu, std::size_t bytes);

// For memory from hipMemCreate.
std::unique_ptr<Aliases> make_hip_aliases(int device);

}  // namespace anyshmem
