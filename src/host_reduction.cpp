#include "host_reduction.hpp"

#include <algorithm>
#include <cstring>

#include "any_reduction.hpp"

namespace anyshmem {
namespace {

using Terms = std::span<const char* const>;
using Results = std::span<char* const>;

template <class T>
[[gnu::always_inline]] inline T element(const char* start, std::size_t index) {
  T value;
  std::memcpy(&value, start + index * sizeof(T), sizeof(T));
  return value;
}

// A block at a time, whose totals stay in the first cache. The loops are left to the compiler.
template <class T, rocshmem::ROCSHMEM_OP Op>
[[gnu::always_inline]] inline void combine(Reduction<T, Op> /*reduction*/, Terms terms,
                                           Results results, std::size_t bytes) {
  using Wide = typename Arithmetic<T>::Wide;
  constexpr std::size_t kBlock = 2048 / sizeof(Wide);
  alignas(64) Wide totals[kBlock];
  alignas(64) T narrowed[kBlock];
  for (std::size_t offset = 0; offset < bytes; offset += sizeof narrowed) {
    const std::size_t count = std::min(kBlock, (bytes - offset) / sizeof(T));
    const char* first = terms[0] + offset;
    for (std::size_t i = 0; i < count; ++i) totals[i] = Arithmetic<T>::widen(element<T>(first, i));
    for (const char* term : terms.subspan(1)) {
      for (std::size_t i = 0; i < count; ++i) {
        totals[i] = apply<Op>(totals[i], Arithmetic<T>::widen(element<T>(term + offset, i)));
      }
    }
    const void* block = totals;
    if constexpr (!std::is_same_v<T, Wide>) {
      for (std::size_t i = 0; i < count; ++i) narrowed[i] = Arithmetic<T>::narrow(totals[i]);
      block = narrowed;
    }
    for (char* result : results) std::memcpy(result + offset, block, count * sizeof(T));
  }
}

// The loader picks the copy for this CPU.
#if defined(__x86_64__)
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif
[[gnu::flatten]] void
reduce_with_vectors(ReductionId id, Terms terms, Results results, std::size_t bytes) {
  with_reduction(id, [&](auto reduction) { combine(reduction, terms, results, bytes); });
}

}  // namespace

void reduce_on_host(ReductionId id, Terms terms, Results results, std::size_t bytes) {
  reduce_with_vectors(id, terms, results, bytes);
}

}  // namespace anyshmem
