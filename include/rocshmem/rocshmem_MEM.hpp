// The symmetric heap.
#pragma once

#include <anyshmem/path.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace rocshmem {

#if ANYSHMEM_HAS_HOST
// Collective, with equal arguments and a barrier. Blocks start and end on 128-byte boundaries. If
// any PE cannot have its block, or the size is zero, every PE gets null.
ANYSHMEM_API void* rocshmem_malloc(std::size_t size);
ANYSHMEM_API void* rocshmem_malloc_with_hints(std::size_t size, long hints);
ANYSHMEM_API void* rocshmem_calloc(std::size_t count, std::size_t size);
ANYSHMEM_API void* rocshmem_align(std::size_t alignment, std::size_t size);
// A block that cannot have its new size stays as it was.
ANYSHMEM_API void* rocshmem_realloc(void* ptr, std::size_t size);
ANYSHMEM_API void rocshmem_free(void* ptr);

// Not collective, and not needed: any memory that the caller can reach may be a local operand.
// ROCSHMEM_ERROR is for a range that is empty, overlaps a registered one, or is not registered.
ANYSHMEM_API int rocshmem_buffer_register(void* addr, std::size_t length);
ANYSHMEM_API int rocshmem_buffer_unregister(void* addr);
ANYSHMEM_API void rocshmem_buffer_unregister_all();

// Collective, with equal lengths. Gives a second, symmetric address for the program's own memory,
// or null on every PE. That address is the one to unregister.
ANYSHMEM_API void* rocshmem_buffer_register_symmetric(void* addr, std::size_t length);
ANYSHMEM_API int rocshmem_buffer_unregister_symmetric(void* addr);
#endif

inline namespace ANYSHMEM_TARGET {

// Where this PE sees `pe`'s copy of `dest`, or null if it needs the network. It is the same kind of
// memory as `dest`.
ANYSHMEM_PUBLIC_HD void* rocshmem_ptr(const void* dest, int pe) {
  return anyshmem::pointer_to({"rocshmem_ptr"}, dest, pe);
}

// 1 if `pe` exists, and for the second if `addr` is symmetric too.
ANYSHMEM_PUBLIC_HD int rocshmem_pe_accessible(int pe) { return anyshmem::is_pe(pe) ? 1 : 0; }
ANYSHMEM_PUBLIC_HD int rocshmem_addr_accessible(const void* addr, int pe) {
  return anyshmem::locate(addr, 1, pe).is_mapped ? 1 : 0;
}

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
