// The unit in which cores hand memory to each other.
#pragma once

namespace anyshmem {

inline constexpr unsigned kCacheLine = 64;

// On x86 a compiler emits this only for a named CPU, though every 64-bit one takes it.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" ::"r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace anyshmem
