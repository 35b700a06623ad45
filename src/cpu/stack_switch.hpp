// Tells AddressSanitizer when a thread changes stacks. In other builds it is empty.
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define ANYSHMEM_ASAN 1
#elif defined(__has_feature)
#define ANYSHMEM_ASAN __has_feature(address_sanitizer)
#else
#define ANYSHMEM_ASAN 0
#endif

#if ANYSHMEM_ASAN
#include <sanitizer/asan_interface.h>
#endif

namespace anyshmem::cpu {

struct StackExtent {
  const void* bottom = nullptr;
  std::size_t bytes = 0;
};

#if ANYSHMEM_ASAN

// A fiber's outermost frames never return, so their marks outlast it.
inline void forget_frames(StackExtent stack) {
  __asan_unpoison_memory_region(stack.bottom, stack.bytes);
}

// The result is for `finish_switch`, once the thread is back on the stack that it leaves.
inline void* start_switch(StackExtent to) {
  void* frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, to.bottom, to.bytes);
  return frames;
}

// Gives the stack that the thread has come from.
inline StackExtent finish_switch(void* frames) {
  StackExtent from;
  __sanitizer_finish_switch_fiber(frames, &from.bottom, &from.bytes);
  return from;
}

// ASan keeps a fiber's frames apart from its stack, and frees them only for a thread that leaves
// them for good. The fiber needs them to the end, so the thread takes them up again afterwards.
[[gnu::no_sanitize_address]] inline void free_frames(void* frames, StackExtent own_stack) {
  void* own_frames = nullptr;
  __sanitizer_start_switch_fiber(&own_frames, own_stack.bottom, own_stack.bytes);
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
  __sanitizer_start_switch_fiber(nullptr, own_stack.bottom, own_stack.bytes);
  __sanitizer_finish_switch_fiber(own_frames, nullptr, nullptr);
}

#else

inline void forget_frames(StackExtent /*stack*/) {}
inline void* start_switch(StackExtent /*to*/) { return nullptr; }
inline StackExtent finish_switch(void* /*frames*/) { return {}; }
inline void free_frames(void* /*frames*/, StackExtent /*own_stack*/) {}

#endif

}  // namespace anyshmem::cpu
