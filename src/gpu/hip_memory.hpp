// AMD GPU memory in every PE's address space.
#pragma once

#include "gpu/gpu.hpp"

namespace anyshmem {

// Collective. `advice` follows the error if a peer's memory cannot be mapped.
std::unique_ptr<Backing> make_hip_heap(const Mesh& mesh, Gpu& gpu, std::size_t bytes,
                                       std::string advice);

// For memory from hipMemCreate.
std::unique_ptr<Aliases> make_hip_aliases(int device);

}  // namespace anyshmem
