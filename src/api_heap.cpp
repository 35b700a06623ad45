// The public calls that allocate and register memory.
#include <bit>
#include <rocshmem/rocshmem_MEM.hpp>

#include "api.hpp"
#include "runtime.hpp"

namespace anyshmem {
namespace {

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

}  // namespace

void* allocate(Call call, Allocation allocation) {
  return or_null(call, "allocate", allocation.bytes,
                 [&](Memory& memory) { return memory.allocate(call, allocation); });
}

Allocation zeroed(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = 0;
  return {.bytes = bytes, .zeroed = true};
}

Allocation aligned(std::size_t alignment, std::size_t size) {
  const bool valid = std::has_single_bit(alignment) && alignment >= sizeof(void*);
  return {.bytes = valid ? size : 0, .alignment = alignment};
}

void* reallocate(Call call, void* block, std::size_t bytes) {
  return or_null(call, "allocate", bytes,
                 [&](Memory& memory) { return memory.reallocate(call, block, bytes); });
}

void release(Call call, void* block) {
  const TraceSpan span(call);
  guarded(call, [&] { runtime(call).memory().release(call, block); });
}

}  // namespace anyshmem

namespace rocshmem {

using namespace anyshmem;

void* rocshmem_malloc(std::size_t size) { return allocate({__func__}, {.bytes = size}); }

void* rocshmem_malloc_with_hints(std::size_t size, long hints) {
  return allocate({__func__}, {.bytes = size, .on_host = (hints & ROCSHMEM_MALLOC_HOST) != 0});
}

void* rocshmem_calloc(std::size_t count, std::size_t size) {
  return allocate({__func__}, zeroed(count, size));
}

void* rocshmem_align(std::size_t alignment, std::size_t size) {
  return allocate({__func__}, aligned(alignment, size));
}

void* rocshmem_realloc(void* ptr, std::size_t size) { return reallocate({__func__}, ptr, size); }

void rocshmem_free(void* ptr) { release({__func__}, ptr); }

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
