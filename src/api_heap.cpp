// The public allocation calls.
#include <bit>
#include <rocshmem/rocshmem_MEM.hpp>

#include "runtime.hpp"

namespace rocshmem {
namespace {

using namespace anyshmem;

// Arguments that can give no block become a size of zero, which still meets the other PEs.
void* allocate(Call call, Allocation allocation) {
  return guarded(call, [&] { return runtime(call).allocate(call, allocation); });
}

}  // namespace

void* rocshmem_malloc(std::size_t size) { return allocate({__func__}, {.bytes = size}); }

void* rocshmem_malloc_with_hints(std::size_t size, long hints) {
  return allocate({__func__}, {.bytes = size, .on_host = (hints & ROCSHMEM_MALLOC_HOST) != 0});
}

void* rocshmem_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = 0;
  return allocate({__func__}, {.bytes = bytes, .zeroed = true});
}

void* rocshmem_align(std::size_t alignment, std::size_t size) {
  const bool valid = std::has_single_bit(alignment) && alignment >= sizeof(void*);
  return allocate({__func__}, {.bytes = valid ? size : 0, .alignment = alignment});
}

void rocshmem_free(void* ptr) {
  const Call call{__func__};
  guarded(call, [&] { runtime(call).release(call, ptr); });
}

}  // namespace rocshmem
