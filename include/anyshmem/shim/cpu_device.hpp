// HIP's kernel language on the CPU target.
#pragma once

#include <anyshmem/cpu/lanes.hpp>
#include <anyshmem/shim/floats.hpp>
#include <chrono>
#include <cmath>
#include <cstring>
#include <type_traits>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// A work-group is an OS thread.
#define __shared__ thread_local
#define HIP_DYNAMIC_SHARED(type, name)  \
  std::add_pointer_t<type> const name = \
      static_cast<std::add_pointer_t<type>>(anyshmem::cpu::dynamic_shared);

// Structures rather than aliases, as files without kernels declare them.
struct __half : anyshmem::Float16<anyshmem::Half> {
  using Float16::Float16;
};
struct __hip_bfloat16 : anyshmem::Float16<anyshmem::BFloat16> {
  using Float16::Float16;
};

inline __half __float2half(float value) { return value; }
inline float __half2float(__half value) { return value; }
inline __hip_bfloat16 __float2bfloat16(float value) { return value; }
inline float __bfloat162float(__hip_bfloat16 value) { return value; }

namespace anyshmem::cpu {

// Keeps an argument out of deduction, so that atomicAdd(&unsigned_word, 1) compiles.
template <class T>
using Operand = typename std::common_type<T>::type;

// Replaces `*at` with `update(*at)` atomically, and returns the old value.
template <class T, class Update>
T update_atomically(T* at, Update update) {
  yield();
  T old;
  __atomic_load(at, &old, __ATOMIC_RELAXED);
  for (T next = update(old);
       !__atomic_compare_exchange(at, &old, &next, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);) {
    next = update(old);
  }
  return old;
}

}  // namespace anyshmem::cpu

// The wave size is part of the code, so it is part of the names.
inline namespace ANYSHMEM_TARGET {

inline constexpr int warpSize = ANYSHMEM_CPU_LANES;

inline void __syncthreads() { anyshmem::cpu::sync_work_group(); }

inline void __threadfence_system() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);  // The caller's earlier accesses before its later ones.
  anyshmem::cpu::yield();
}
inline void __threadfence() { __threadfence_system(); }
inline void __threadfence_block() { __threadfence_system(); }

inline long long wall_clock64() {
  anyshmem::cpu::yield();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
inline long long clock64() { return wall_clock64(); }

template <class A, class B,
          class = std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>>>
std::common_type_t<A, B> min(A a, B b) {
  return std::common_type_t<A, B>(b) < std::common_type_t<A, B>(a) ? b : a;
}
template <class A, class B,
          class = std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>>>
std::common_type_t<A, B> max(A a, B b) {
  return std::common_type_t<A, B>(a) < std::common_type_t<A, B>(b) ? b : a;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

#define ANYSHMEM_CPU_ATOMIC(name, result)                                                         \
  template <class T>                                                                              \
  T name(T* at, anyshmem::cpu::Operand<T> value) {                                                \
    return anyshmem::cpu::update_atomically(at,                                                   \
                                            [&]([[maybe_unused]] T old) -> T { return result; }); \
  }
// clang-format off
ANYSHMEM_CPU_ATOMIC(atomicAdd, old + value)
ANYSHMEM_CPU_ATOMIC(atomicSub, old - value)
ANYSHMEM_CPU_ATOMIC(atomicAnd, old & value)
ANYSHMEM_CPU_ATOMIC(atomicOr, old | value)
ANYSHMEM_CPU_ATOMIC(atomicXor, old ^ value)
ANYSHMEM_CPU_ATOMIC(atomicMin, min(old, value))
ANYSHMEM_CPU_ATOMIC(atomicMax, max(old, value))
ANYSHMEM_CPU_ATOMIC(atomicExch, value)
// clang-format on
#undef ANYSHMEM_CPU_ATOMIC

template <class T>
T atomicCAS(T* at, anyshmem::cpu::Operand<T> expected, anyshmem::cpu::Operand<T> value) {
  return anyshmem::cpu::update_atomically(at, [&](T old) { return old == expected ? value : old; });
}

// In the calls below, every live lane of the wave must take part.

inline int __lane_id() {
  return static_cast<int>((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) %
                          warpSize);
}

inline unsigned long long __ballot(int predicate) {
  const anyshmem::cpu::Exchange& votes = anyshmem::cpu::exchange(predicate != 0 ? 1 : 0);
  unsigned long long ballot = 0;
  for (int lane = 0; lane < warpSize; ++lane) ballot |= votes.values[lane] << lane;
  return ballot & votes.lanes;
}
inline int __any(int predicate) { return __ballot(predicate) != 0 ? 1 : 0; }
inline int __all(int predicate) { return __ballot(predicate == 0 ? 1 : 0) == 0 ? 1 : 0; }

template <class T>
T __shfl(T value, int lane, int width = warpSize) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = anyshmem::cpu::exchange(bits).values[(__lane_id() & -width) + (lane & (width - 1))];
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// A lane whose partner lies outside its `width` lanes keeps its own value.
template <class T>
T __shfl_down(T value, unsigned delta, int width = warpSize) {
  const int partner = __lane_id() % width + static_cast<int>(delta);
  return __shfl(value, partner >= 0 && partner < width ? partner : __lane_id(), width);
}
template <class T>
T __shfl_up(T value, unsigned delta, int width = warpSize) {
  return __shfl_down(value, -delta, width);
}
template <class T>
T __shfl_xor(T value, int mask, int width = warpSize) {
  const int partner = __lane_id() ^ mask;
  return __shfl(value, partner < (__lane_id() & -width) + width ? partner : __lane_id());
}

}  // namespace ANYSHMEM_TARGET
