// The symmetric heap.
#pragma once

#include <anyshmem/path.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace rocshmem {

// Collective, with equal arguments and a barrier. Blocks start and end on 128-byte boundaries. If
// any PE cannot have its block, or the size is zero, every PE gets null.
ANYSHMEM_API void* rocshmem_malloc(std::size_t size);
ANYSHMEM_API void* rocshmem_malloc_with_hints(std::size_t size, long hints);
ANYSHMEM_API void* rocshmem_calloc(std::size_t count, std::size_t size);
ANYSHMEM_API void* rocshmem_align(std::size_t alignment, std::size_t size);
ANYSHMEM_API void rocshmem_free(void* ptr);

inline namespace ANYSHMEM_TARGET {

// Where this PE sees `pe`'s copy of `dest`, or null. It is the same kind of memory as `dest`.
ANYSHMEM_HD void* rocshmem_ptr(const void* dest, int pe) {
  anyshmem::require_init(anyshmem::Call{"rocshmem_ptr"});
  const anyshmem::Place place = anyshmem::locate(dest, 1, pe);
  return place.is_mapped ? place.address : nullptr;
}

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
