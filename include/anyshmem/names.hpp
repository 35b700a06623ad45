// The lists of types that only C++ has, and the macros that turn one line into a public function.
#pragma once

#include <anyshmem/type_lists.h>

#include <anyshmem/context.hpp>

// clang-format off
#define ANYSHMEM_FLOAT16_TYPES(X)          \
  X(NAMED, half_, anyshmem::VendorHalf)    \
  X(NAMED, bfloat16_, anyshmem::VendorBFloat16)

#define ANYSHMEM_RMA_TYPES(X) \
  ANYSHMEM_FLOAT16_TYPES(X)   \
  ANYSHMEM_WAIT_TYPES(X)

// These call X(form, stem, type, operation), with a stem such as int_sum_.
#define ANYSHMEM_ARITHMETIC(X, form, TN, T) \
  X(form, TN##sum_, T, ROCSHMEM_SUM)        \
  X(form, TN##prod_, T, ROCSHMEM_PROD)      \
  X(form, TN##min_, T, ROCSHMEM_MIN)        \
  X(form, TN##max_, T, ROCSHMEM_MAX)

#define ANYSHMEM_ALL_OPERATIONS(X, form, TN, T) \
  ANYSHMEM_ARITHMETIC(X, form, TN, T)           \
  X(form, TN##and_, T, ROCSHMEM_AND)            \
  X(form, TN##or_, T, ROCSHMEM_OR)              \
  X(form, TN##xor_, T, ROCSHMEM_XOR)

#define ANYSHMEM_EACH_REDUCTION(X)                                   \
  ANYSHMEM_ARITHMETIC(X, NAMED, half_, anyshmem::VendorHalf)         \
  ANYSHMEM_ARITHMETIC(X, NAMED, bfloat16_, anyshmem::VendorBFloat16) \
  ANYSHMEM_ARITHMETIC(X, NAMED, float_, float)                       \
  ANYSHMEM_ARITHMETIC(X, NAMED, double_, double)                     \
  ANYSHMEM_ALL_OPERATIONS(X, NAMED, short_, short)                   \
  ANYSHMEM_ALL_OPERATIONS(X, NAMED, int_, int)                       \
  ANYSHMEM_ALL_OPERATIONS(X, NAMED, long_, long)                     \
  ANYSHMEM_ALL_OPERATIONS(X, NAMED, longlong_, long long)            \
  ANYSHMEM_ALL_OPERATIONS(X, GENERIC, , T)

// clang-format on

// How a name of each form is declared, for the host and kernels (HD), for either alone (H, D), or
// for a stream (S), where what null means is each file's choice.
#define ANYSHMEM_NAMED_HD ANYSHMEM_PUBLIC_HD
#define ANYSHMEM_NAMED_D ANYSHMEM_PUBLIC_D
#define ANYSHMEM_NAMED_H inline
#define ANYSHMEM_NAMED_S [[maybe_unused]] static inline
#define ANYSHMEM_GENERIC_HD \
  template <class T>        \
  ANYSHMEM_HD_FLAT
#define ANYSHMEM_GENERIC_D \
  template <class T>       \
  ANYSHMEM_D
#define ANYSHMEM_GENERIC_H template <class T>
#define ANYSHMEM_GENERIC_S \
  template <class T>       \
  static

// A generic name takes its context as an overload, as OpenSHMEM's do.
#define ANYSHMEM_NAMED_ON_CTX(name) rocshmem_ctx_##name
#define ANYSHMEM_GENERIC_ON_CTX(name) rocshmem_##name

// The names take most of a small file's build time under nvcc, so neither of its passes is shown
// the bodies that only the other compiles.
#define ANYSHMEM_BODY_HD(...) {__VA_ARGS__}
#if ANYSHMEM_NVCC && ANYSHMEM_GPU_PASS
#define ANYSHMEM_BODY_H(...) \
  {                          \
    __builtin_unreachable(); \
  }
#else
#define ANYSHMEM_BODY_H ANYSHMEM_BODY_HD
#endif
#if ANYSHMEM_NVCC && !ANYSHMEM_GPU_PASS
#define ANYSHMEM_BODY_D(...) \
  {                          \
    __builtin_unreachable(); \
  }
#else
#define ANYSHMEM_BODY_D ANYSHMEM_BODY_HD
#endif
#define ANYSHMEM_BODY_S ANYSHMEM_BODY_H

// Defines rocshmem_<name>. The last argument is a call into namespace anyshmem, and may use `call`.
#define ANYSHMEM_DEFINE_ONE(form, where, Result, name, parameters, ...)              \
  ANYSHMEM_##form##_##where Result rocshmem_##name parameters ANYSHMEM_BODY_##where( \
      const anyshmem::Call call{"rocshmem_" #name};                                  \
      return static_cast<Result>(anyshmem::__VA_ARGS__);)

#define ANYSHMEM_HEAD_ON_CTX(form, name, parameters) \
  ANYSHMEM_##form##_ON_CTX(name)(rocshmem_ctx_t ctx, ANYSHMEM_UNPARENTHESISE parameters)
#define ANYSHMEM_BODY_ON_CTX(where, Result, name, ...)                                             \
  ANYSHMEM_BODY_##where(const anyshmem::Call call = anyshmem::call_on("rocshmem_ctx_" #name, ctx); \
                        return static_cast<Result>(anyshmem::__VA_ARGS__);)

// The same for rocshmem_ctx_<name>, which takes a context first.
#define ANYSHMEM_DEFINE_ON_CTX(form, where, Result, name, parameters, ...)      \
  ANYSHMEM_##form##_##where Result ANYSHMEM_HEAD_ON_CTX(form, name, parameters) \
      ANYSHMEM_BODY_ON_CTX(where, Result, name, __VA_ARGS__)

// That, for a kernel's call whose templates are large. nvcc instantiates what an inline function
// calls even if it is never used, but not if it is defined as a class template's friend.
#if ANYSHMEM_NVCC && ANYSHMEM_GPU_PASS
#define ANYSHMEM_DEFINE_ON_USE(form, where, Result, name, parameters, ...)               \
  ANYSHMEM_##form##_##where Result ANYSHMEM_HEAD_ON_CTX(form, name, parameters);         \
  template <int>                                                                         \
  struct anyshmem_defines_##name {                                                       \
    ANYSHMEM_##form##_##where friend Result ANYSHMEM_HEAD_ON_CTX(form, name, parameters) \
        ANYSHMEM_BODY_ON_CTX(where, Result, name, __VA_ARGS__)                           \
  };                                                                                     \
  static_assert(sizeof(anyshmem_defines_##name<0>) != 0);
#else
#define ANYSHMEM_DEFINE_ON_USE ANYSHMEM_DEFINE_ON_CTX
#endif

#define ANYSHMEM_DEFINE(...) ANYSHMEM_DEFINE_ONE(__VA_ARGS__) ANYSHMEM_DEFINE_ON_CTX(__VA_ARGS__)

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The bytes that a count of one stands for. A file without kernels may not have the vendors' types.
template <class T>
inline constexpr unsigned kSizeOf = sizeof(T);
template <>
inline constexpr unsigned kSizeOf<void> = 1;
template <>
inline constexpr unsigned kSizeOf<VendorHalf> = 2;
template <>
inline constexpr unsigned kSizeOf<VendorBFloat16> = 2;

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
