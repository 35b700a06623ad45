// The public calls that allocate and register memory.
#include <bit>
#include <rocshmem/rocshmem_MEM.hpp>

#include "runtime.hpp"

namespace rocshmem {
namespace {

using namespace anyshmem;

// Gives null, and one line for the job, if every PE is refused.
template <class Ask>
void* or_null(Call call, const char* verb, std::size_t bytes, Ask ask) {
  const TraceSpan span(call);
  if (traces()) library::annotate_span(-1, bytes);
  return guarded(call, [&]() -> void* {
    try {
      return ask(runtime(call).memory());
    } catch (const Refused& error) {
      runtime(call).warn(
          concat(call.name, ": cannot ", verb, " ", bytes, " bytes: ", error.what()));
      return nullptr;
    }
  });
}

// Arguments that can give no block become a size of zero, which still meets the other PEs.
void* allocate(Call call, Allocation allocation) {
  return or_null(call, "allocate", allocation.bytes,
                 [&](Memory& memory) { return memory.allocate(call, allocation); });
}

int status_of(bool success) { return success ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR; }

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

void* rocshmem_realloc(void* ptr, std::size_t size) {
  const Call call{__func__};
  return or_null(call, "allocate", size,
                 [&](Memory& memory) { return memory.reallocate(call, ptr, size); });
}

void rocshmem_free(void* ptr) {
  const Call call{__func__};
  const TraceSpan span(call);
  guarded(call, [&] { runtime(call).memory().release(call, ptr); });
}

int rocshmem_buffer_register(void* addr, std::size_t length) {
  const Call call{__func__};
  return guarded(call, [&] { return status_of(runtime(call).local_buffers().add(addr, length)); });
}

int rocshmem_buffer_unregister(void* addr) {
  return status_of(runtime({__func__}).local_buffers().remove(addr));
}

void rocshmem_buffer_unregister_all() { runtime({__func__}).local_buffers().clear(); }

void* rocshmem_buffer_register_symmetric(void* addr, std::size_t length) {
  const Call call{__func__};
  return or_null(call, "register", length,
                 [&](Memory& memory) { return memory.register_buffer(call, addr, length); });
}

int rocshmem_buffer_unregister_symmetric(void* addr) {
  const Call call{__func__};
  const TraceSpan span(call);
  return guarded(call,
                 [&] { return status_of(runtime(call).memory().unregister_buffer(call, addr)); });
}

}  // namespace rocshmem
