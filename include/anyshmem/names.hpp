// The type lists, and the macros that turn one line into a public function.
#pragma once

#include <anyshmem/context.hpp>
#include <cstddef>
#include <cstdint>

// Each list calls X(name, type).
// clang-format off
#define ANYSHMEM_AMO_BITWISE_TYPES(X) \
  X(uint, unsigned int)               \
  X(ulong, unsigned long)             \
  X(ulonglong, unsigned long long)    \
  X(int32, std::int32_t)              \
  X(int64, std::int64_t)              \
  X(uint32, std::uint32_t)            \
  X(uint64, std::uint64_t)

#define ANYSHMEM_AMO_STANDARD_TYPES(X) \
  ANYSHMEM_AMO_BITWISE_TYPES(X)        \
  X(int, int)                          \
  X(long, long)                        \
  X(longlong, long long)               \
  X(size, std::size_t)                 \
  X(ptrdiff, std::ptrdiff_t)

#define ANYSHMEM_AMO_EXTENDED_TYPES(X) \
  ANYSHMEM_AMO_STANDARD_TYPES(X)       \
  X(float, float)                      \
  X(double, double)

#define ANYSHMEM_RMA_TYPES(X)    \
  ANYSHMEM_AMO_EXTENDED_TYPES(X) \
  X(char, char)                  \
  X(schar, signed char)          \
  X(uchar, unsigned char)        \
  X(short, short)                \
  X(ushort, unsigned short)      \
  X(int8, std::int8_t)           \
  X(int16, std::int16_t)         \
  X(uint8, std::uint8_t)         \
  X(uint16, std::uint16_t)
// clang-format on

#define ANYSHMEM_UNPARENTHESISE(...) __VA_ARGS__

// Defines rocshmem_<name>. The last argument is a call into namespace anyshmem, and may use `call`.
#define ANYSHMEM_DEFINE_ONE(where, Result, name, parameters, ...) \
  where Result rocshmem_##name parameters {                       \
    const anyshmem::Call call{"rocshmem_" #name};                 \
    return anyshmem::__VA_ARGS__;                                 \
  }

// The same, with the twin rocshmem_ctx_<name> that takes a context first.
#define ANYSHMEM_DEFINE(where, Result, name, parameters, ...)                                \
  ANYSHMEM_DEFINE_ONE(where, Result, name, parameters, __VA_ARGS__)                          \
  where Result rocshmem_ctx_##name(rocshmem_ctx_t ctx, ANYSHMEM_UNPARENTHESISE parameters) { \
    const anyshmem::Call call = anyshmem::call_on("rocshmem_ctx_" #name, ctx);               \
    return anyshmem::__VA_ARGS__;                                                            \
  }
