// The CPU target's device memory, and copies on its streams.
#pragma once

#include <anyshmem/cpu/streams.hpp>

namespace anyshmem::cpu {

// Null if there is no room.
ANYSHMEM_API void* allocate(std::size_t bytes);
// Returns whether `block` came from allocate.
ANYSHMEM_API bool release(void* block);

// As on a GPU, memory that is neither allocated here nor symmetric is done with on return.
ANYSHMEM_API void enqueue_copy(Stream* stream, void* to, const void* from, std::size_t bytes);

}  // namespace anyshmem::cpu
