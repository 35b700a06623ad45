// The types for which calls have names, in C and C++.
#pragma once

#ifdef __cplusplus
#define ANYSHMEM_STD(type) std::type
#else
#define ANYSHMEM_STD(type) type
#endif

// Each list calls X(form, stem, type). Its last entry gives the generic name, which is a template.
// clang-format off
#define ANYSHMEM_AMO_BITWISE_TYPES(X)       \
  X(NAMED, uint_, unsigned int)             \
  X(NAMED, ulong_, unsigned long)           \
  X(NAMED, ulonglong_, unsigned long long)  \
  X(NAMED, int32_, ANYSHMEM_STD(int32_t))   \
  X(NAMED, int64_, ANYSHMEM_STD(int64_t))   \
  X(NAMED, uint32_, ANYSHMEM_STD(uint32_t)) \
  X(NAMED, uint64_, ANYSHMEM_STD(uint64_t)) \
  X(GENERIC, , T)

#define ANYSHMEM_AMO_STANDARD_TYPES(X)        \
  X(NAMED, int_, int)                         \
  X(NAMED, long_, long)                       \
  X(NAMED, longlong_, long long)              \
  X(NAMED, size_, ANYSHMEM_STD(size_t))       \
  X(NAMED, ptrdiff_, ANYSHMEM_STD(ptrdiff_t)) \
  ANYSHMEM_AMO_BITWISE_TYPES(X)

#define ANYSHMEM_INTEGER_TYPES(X)           \
  X(NAMED, char_, char)                     \
  X(NAMED, schar_, signed char)             \
  X(NAMED, uchar_, unsigned char)           \
  X(NAMED, short_, short)                   \
  X(NAMED, ushort_, unsigned short)         \
  X(NAMED, int8_, ANYSHMEM_STD(int8_t))     \
  X(NAMED, int16_, ANYSHMEM_STD(int16_t))   \
  X(NAMED, uint8_, ANYSHMEM_STD(uint8_t))   \
  X(NAMED, uint16_, ANYSHMEM_STD(uint16_t)) \
  ANYSHMEM_AMO_STANDARD_TYPES(X)

#define ANYSHMEM_FLOAT_TYPES(X) \
  X(NAMED, float_, float)       \
  X(NAMED, double_, double)

#define ANYSHMEM_AMO_EXTENDED_TYPES(X) ANYSHMEM_FLOAT_TYPES(X) ANYSHMEM_AMO_STANDARD_TYPES(X)
#define ANYSHMEM_WAIT_TYPES(X) ANYSHMEM_FLOAT_TYPES(X) ANYSHMEM_INTEGER_TYPES(X)

// Calls X(bits) for the names such as put32.
#define ANYSHMEM_SIZES(X) X(8) X(16) X(32) X(64) X(128)
// clang-format on

#define ANYSHMEM_UNPARENTHESISE(...) __VA_ARGS__
