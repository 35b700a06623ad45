#include "host_reduction.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <complex>
#include <cstring>

#include "any_reduction.hpp"

namespace anyshmem {

template <>
struct Arithmetic<long double> : PlainArithmetic<long double> {};
template <class T>
struct Arithmetic<std::complex<T>> : PlainArithmetic<std::complex<T>> {};

namespace {

using Terms = std::span<const char* const>;
using Results = std::span<char* const>;

template <class T>
T element(const char* start, std::size_t index) {
  T value;
  std::memcpy(&value, start + index * sizeof(T), sizeof(T));
  return value;
}

// Compilers do not turn a loop over halves into the conversions that every CPU with AVX2 has. These
// two do the whole vectors, and return how many elements that was.
#if defined(__x86_64__)
constexpr std::size_t kHalvesPerVector = 8;

[[gnu::target("avx2,f16c")]] std::size_t widen_vectors(const char* from, float* to,
                                                       std::size_t count) {
  std::size_t i = 0;
  for (; i + kHalvesPerVector <= count; i += kHalvesPerVector) {
    _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(
                                 reinterpret_cast<const __m128i*>(from + i * sizeof(Half)))));
  }
  return i;
}

[[gnu::target("avx2,f16c")]] std::size_t narrow_vectors(const float* from, Half* to,
                                                        std::size_t count) {
  std::size_t i = 0;
  for (; i + kHalvesPerVector <= count; i += kHalvesPerVector) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
  }
  return i;
}
#endif

// These two return the bytes that they wrote.
template <class T, class Wide>
[[gnu::always_inline]] inline const char* widen(const char* from, Wide* to, std::size_t count) {
  std::size_t i = 0;
#if defined(__x86_64__)
  if constexpr (std::is_same_v<T, Half>)
    i = __builtin_cpu_supports("avx2") ? widen_vectors(from, to, count) : 0;
#endif
  for (; i < count; ++i) to[i] = Arithmetic<T>::widen(element<T>(from, i));
  return reinterpret_cast<const char*>(to);
}

template <class T>
[[gnu::always_inline]] inline const char* narrow(const float* from, T* to, std::size_t count) {
  std::size_t i = 0;
#if defined(__x86_64__)
  if constexpr (std::is_same_v<T, Half>)
    i = __builtin_cpu_supports("avx2") ? narrow_vectors(from, to, count) : 0;
#endif
  for (; i < count; ++i) to[i] = Arithmetic<T>::narrow(from[i]);
  return reinterpret_cast<const char*>(to);
}

// `to` may be either operand, and overlaps neither otherwise.
template <class T, rocshmem::ROCSHMEM_OP Op>
[[gnu::always_inline]] inline void combine_two(char* to, const char* left, const char* right,
                                               std::size_t count) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::size_t i = 0; i < count; ++i) {
    const T total = apply<Op>(element<T>(left, i), element<T>(right, i));
    std::memcpy(to + i * sizeof(T), &total, sizeof(T));
  }
}

// A block at a time, whose totals stay in the first cache. The loops are left to the compiler.
template <class T, rocshmem::ROCSHMEM_OP Op>
[[gnu::always_inline]] inline void combine_blocks(Terms terms, Results results, std::size_t bytes) {
  using Wide = typename Arithmetic<T>::Wide;
  constexpr bool is_widened = !std::is_same_v<T, Wide>;
  constexpr std::size_t kBlock = 2048 / sizeof(Wide);
  alignas(64) Wide totals[kBlock];
  [[maybe_unused]] alignas(64) Wide widened[kBlock];
  [[maybe_unused]] alignas(64) T narrowed[kBlock];
  for (std::size_t offset = 0; offset < bytes; offset += sizeof narrowed) {
    const std::size_t count = std::min(kBlock, (bytes - offset) / sizeof(T));
    const char* block = terms[0] + offset;
    if constexpr (is_widened) block = widen<T>(block, totals, count);
    for (std::size_t k = 1; k < terms.size(); ++k) {
      const char* term = terms[k] + offset;
      if constexpr (is_widened) term = widen<T>(term, widened, count);
      // A result may be a term, so only the last step writes to one.
      char* const to = !is_widened && k + 1 == terms.size() ? results[0] + offset
                                                            : reinterpret_cast<char*>(totals);
      combine_two<Wide, Op>(to, block, term, count);
      block = to;
    }
    if constexpr (is_widened) block = narrow(totals, narrowed, count);
    for (char* result : results) {
      if (result + offset != block) std::memcpy(result + offset, block, count * sizeof(T));
    }
  }
}

template <class T, rocshmem::ROCSHMEM_OP Op>
void combine_one_by_one(Terms terms, Results results, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / sizeof(T); ++i) {
    auto total = Arithmetic<T>::widen(element<T>(terms[0], i));
    for (const char* term : terms.subspan(1))
      total = apply<Op>(total, Arithmetic<T>::widen(element<T>(term, i)));
    const T value = Arithmetic<T>::narrow(total);
    for (char* result : results) std::memcpy(result + i * sizeof(T), &value, sizeof(T));
  }
}

#if defined(__x86_64__)
template <class T, rocshmem::ROCSHMEM_OP Op>
[[gnu::target("avx512f,avx512bw")]] void combine_with_avx512(Terms terms, Results results,
                                                             std::size_t bytes) {
  combine_blocks<T, Op>(terms, results, bytes);
}

template <class T, rocshmem::ROCSHMEM_OP Op>
[[gnu::target("avx2")]] void combine_with_avx2(Terms terms, Results results, std::size_t bytes) {
  combine_blocks<T, Op>(terms, results, bytes);
}
#endif

// Up to here that costs less than setting up the copies and vectors of a block.
constexpr std::size_t kMostOneByOne = 32;

template <class T, rocshmem::ROCSHMEM_OP Op>
HostReducer fastest(Reduction<T, Op> /*reduction*/, std::size_t bytes) {
  if (bytes <= kMostOneByOne) return combine_one_by_one<T, Op>;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw")) return combine_with_avx512<T, Op>;
  if (__builtin_cpu_supports("avx2")) return combine_with_avx2<T, Op>;
#endif
  return combine_blocks<T, Op>;
}

// Vectors' fused multiply-adds would give some machines other bits.
template <class T, rocshmem::ROCSHMEM_OP Op>
HostReducer without_vectors(Reduction<T, Op> /*reduction*/) {
  return combine_one_by_one<T, Op>;
}

}  // namespace

HostReducer host_reducer(ReductionId id, std::size_t bytes) {
  using namespace rocshmem;
  HostReducer reducer = nullptr;
  if (id.type == ReductionId::long_double) {
    with_arithmetic<long double>(id.op, [&](auto each) { reducer = without_vectors(each); });
    return reducer;
  }
  if (id.type > ReductionId::long_double) {
    const bool is_single = id.type == ReductionId::complex64;
    if (id.op == ROCSHMEM_PROD) {
      return is_single ? without_vectors(Reduction<std::complex<float>, ROCSHMEM_PROD>{})
                       : without_vectors(Reduction<std::complex<double>, ROCSHMEM_PROD>{});
    }
    id.type = is_single ? ReductionId::float32 : ReductionId::float64;
  }
  with_reduction(id, [&](auto each) { reducer = fastest(each, bytes); });
  return reducer;
}

}  // namespace anyshmem
