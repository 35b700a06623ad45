// Memory is moved as unsigned words of 1 to 16 bytes, whatever the caller's type.
#pragma once

#include <anyshmem/compiler.hpp>
#include <anyshmem/standard.hpp>

namespace anyshmem {

struct alignas(16) Chunk {
  std::uint64_t low;
  std::uint64_t high;
};

// clang-format off
template <std::size_t Bytes>
using Word = std::conditional_t<Bytes == 1, std::uint8_t,
             std::conditional_t<Bytes == 2, std::uint16_t,
             std::conditional_t<Bytes == 4, std::uint32_t,
             std::conditional_t<Bytes == 8, std::uint64_t, Chunk>>>>;
// clang-format on

// A number for the caller, and the first of those that were drawn with it.
struct Tickets {
  std::uint32_t mine;
  std::uint32_t first;
};

// On a GPU, Backoff::pause does its chore after so many polls.
inline constexpr unsigned kPollsBetweenChores = 256;

// T, for a parameter that takes no part in deduction.
template <class T>
using Exactly = std::enable_if_t<true, T>;

template <class T>
ANYSHMEM_HD constexpr T lesser(T a, Exactly<T> b) {
  return b < a ? b : a;
}

template <class To, class From>
ANYSHMEM_HD To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  ANYSHMEM_MEMCPY(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// Evaluates every condition, where && would branch.
template <class... Conditions>
ANYSHMEM_HD bool all_of(Conditions... conditions) {
  return (static_cast<unsigned>(conditions) & ...) != 0;
}

ANYSHMEM_HD std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// Saturates, so that a count too large for any heap is refused rather than wrapped.
template <std::size_t Size>
ANYSHMEM_HD std::size_t bytes_of(std::size_t count) {
  return Size > 1 && count > PTRDIFF_MAX / Size ? PTRDIFF_MAX : count * Size;
}

}  // namespace anyshmem
