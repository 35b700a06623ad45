// Every typed call that one thread can make, on the host or in a kernel. Each check works on zeroed
// slots of the next PE, and returns 0 or the line of the check that failed.
#pragma once

#include "support.hpp"

// The lists are written out again here, so that a type dropped from the library fails to compile.
// clang-format off
#define BITWISE_TYPES(X) \
  X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int32, int32_t) \
  X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define STANDARD_TYPES(X) \
  BITWISE_TYPES(X) X(int, int) X(long, long) X(longlong, long long) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define EXTENDED_TYPES(X) STANDARD_TYPES(X) X(float, float) X(double, double)
#define RMA_TYPES(X) \
  EXTENDED_TYPES(X) X(char, char) X(schar, signed char) X(uchar, unsigned char) X(short, short) \
  X(ushort, unsigned short) X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
// clang-format on

// Room for eight elements of any type.
struct Slot {
  std::uint64_t words[8];
};

#define CHECK(condition) \
  if (!(condition)) return __LINE__

// A value with bits in every byte of T.
template <class T>
static ANYSHMEM_HD T wide(int small) {
  return static_cast<T>(static_cast<T>(0x0102030405060700 >> (64 - 8 * sizeof(T)) & ~0x3f) + small);
}
template <>
ANYSHMEM_HD float wide<float>(int small) {
  return 0.1F + static_cast<float>(small);
}
template <>
ANYSHMEM_HD double wide<double>(int small) {
  return 0.1 + small;
}

// `calls` forwards to one type's functions, with a context or without.
template <class T, class Calls>
static ANYSHMEM_HD int check_rma(T* remote, Calls calls) {
  const int pe = next_pe();
  const T sent[2] = {wide<T>(1), wide<T>(2)};
  calls.put(remote, sent, 2, pe);
  calls.put_nbi(remote + 3, sent, 2, pe);
  calls.p(remote + 6, wide<T>(3), pe);
  calls.quiet();

  T got[9] = {};
  got[8] = wide<T>(9);
  calls.get(got, remote, 4, pe);
  calls.get_nbi(got + 4, remote + 4, 4, pe);
  calls.quiet();
  CHECK(got[0] == sent[0] && got[1] == sent[1] && got[2] == 0);
  CHECK(got[3] == sent[0] && got[4] == sent[1] && got[5] == 0);
  CHECK(got[6] == wide<T>(3) && got[7] == 0 && got[8] == wide<T>(9));
  CHECK(calls.g(remote + 1, pe) == sent[1]);
  return 0;
}

template <class T, class Calls>
static ANYSHMEM_HD int check_extended(T* word, Calls calls) {
  const int pe = next_pe();
  calls.atomic_set(word, wide<T>(1), pe);
  calls.quiet();
  CHECK(calls.atomic_swap(word, wide<T>(2), pe) == wide<T>(1));
  CHECK(calls.atomic_fetch(word, pe) == wide<T>(2));
  CHECK(calls.atomic_fetch(word + 1, pe) == 0);
  return 0;
}

template <class T, class Calls>
static ANYSHMEM_HD int check_standard(T* word, Calls calls) {
  const int pe = next_pe();
  CHECK(calls.atomic_compare_swap(word, 1, wide<T>(9), pe) == 0);
  CHECK(calls.atomic_compare_swap(word, 0, wide<T>(1), pe) == 0);
  CHECK(calls.atomic_fetch_inc(word, pe) == wide<T>(1));
  CHECK(calls.atomic_fetch_add(word, 3, pe) == wide<T>(2));
  calls.atomic_inc(word, pe);
  calls.atomic_add(word, static_cast<T>(-2), pe);  // Carries out of the top, and no further.
  calls.quiet();
  CHECK(calls.atomic_fetch_add(word, 0, pe) == wide<T>(4));
  CHECK(calls.atomic_fetch_add(word + 1, 0, pe) == 0);
  return 0;
}

template <class T, class Calls>
static ANYSHMEM_HD int check_bitwise(T* word, Calls calls) {
  const int pe = next_pe();
  CHECK(calls.atomic_fetch_or(word, wide<T>(0b000111), pe) == 0);
  CHECK(calls.atomic_fetch_and(word, wide<T>(0b001110), pe) == wide<T>(0b000111));
  CHECK(calls.atomic_fetch_xor(word, 0b001100, pe) == wide<T>(0b000110));
  calls.atomic_or(word, 0b010010, pe);
  calls.quiet();
  calls.atomic_and(word, wide<T>(0b110011), pe);
  calls.quiet();
  calls.atomic_xor(word, 0b100010, pe);
  calls.quiet();
  CHECK(calls.atomic_fetch_or(word, 0, pe) == wide<T>(0b110000));
  return 0;
}

// No other PE touches these variables, so every wait is met already.
template <class T, class Calls>
static ANYSHMEM_HD int check_waits(T* own, Calls calls) {
  for (int i = 0; i < 4; ++i) calls.p(own + i, wide<T>(2 * i), me());
  calls.quiet();
  // Against a value above, equal to and below the variable, in the order of ROCSHMEM_CMP_*.
  const int truth[6][3] = {{0, 1, 0}, {1, 0, 1}, {0, 0, 1}, {0, 1, 1}, {1, 0, 0}, {1, 1, 0}};
  for (int cmp = 0; cmp < 6; ++cmp) {
    for (int i = 0; i < 3; ++i) {
      CHECK(calls.test(own + 1, cmp, wide<T>(3 - i)) == truth[cmp][i]);
      if (truth[cmp][i] != 0) calls.wait_until(own + 1, cmp, wide<T>(3 - i));
    }
  }
  calls.p(own + 4, static_cast<T>(-1), me());
  calls.quiet();
  CHECK(calls.test(own + 4, ROCSHMEM_CMP_LT, 1) == (static_cast<T>(-1) < 1 ? 1 : 0));

  const int without_0_and_2[4] = {1, 0, 7, 0};
  const int without_any[4] = {1, 1, 1, 1};
  T each[4] = {wide<T>(9), wide<T>(2), wide<T>(4), wide<T>(6)};
  std::size_t found[4] = {};
  calls.wait_until_all(own, 4, without_0_and_2, ROCSHMEM_CMP_GE, wide<T>(2));
  calls.wait_until_all_vector(own, 4, without_0_and_2, ROCSHMEM_CMP_EQ, each);
  calls.wait_until_all(own, 4, without_any, ROCSHMEM_CMP_EQ, wide<T>(9));
  CHECK(calls.wait_until_any(own, 4, nullptr, ROCSHMEM_CMP_EQ, wide<T>(4)) == 2);
  CHECK(calls.wait_until_any(own, 4, without_0_and_2, ROCSHMEM_CMP_GE, wide<T>(4)) == 3);
  CHECK(calls.wait_until_any(own, 4, without_any, ROCSHMEM_CMP_EQ, wide<T>(0)) == SIZE_MAX);
  CHECK(calls.wait_until_any(nullptr, 0, nullptr, ROCSHMEM_CMP_EQ, wide<T>(0)) == SIZE_MAX);
  CHECK(calls.wait_until_any_vector(own, 4, nullptr, ROCSHMEM_CMP_LT, each) == 0);
  CHECK(calls.wait_until_some(own, 4, found, nullptr, ROCSHMEM_CMP_GT, wide<T>(2)) == 2);
  CHECK(found[0] == 2 && found[1] == 3);
  CHECK(calls.wait_until_some_vector(own, 4, found, without_0_and_2, ROCSHMEM_CMP_EQ, each) == 2);
  CHECK(found[0] == 1 && found[1] == 3);
  CHECK(calls.wait_until_some(own, 4, found, without_any, ROCSHMEM_CMP_GE, wide<T>(0)) == 0);
  return 0;
}

#define FORWARD_ALONE(TN, name)                         \
  template <class... Arguments>                         \
  ANYSHMEM_HD auto name(Arguments... arguments) const { \
    return rocshmem_##TN##_##name(arguments...);        \
  }
#define FORWARD(TN, name)                                         \
  template <class... Arguments>                                   \
  ANYSHMEM_HD auto name(Arguments... arguments) const {           \
    return on_ctx ? rocshmem_ctx_##TN##_##name(ctx, arguments...) \
                  : rocshmem_##TN##_##name(arguments...);         \
  }

// clang-format off
#define RMA_CALLS(TN, T) struct Rma_##TN : CallsOn { \
  FORWARD(TN, put) FORWARD(TN, put_nbi) FORWARD(TN, get) FORWARD(TN, get_nbi) FORWARD(TN, p) FORWARD(TN, g) \
  FORWARD_ALONE(TN, test) FORWARD_ALONE(TN, wait_until) \
  FORWARD_ALONE(TN, wait_until_all) FORWARD_ALONE(TN, wait_until_all_vector) \
  FORWARD_ALONE(TN, wait_until_any) FORWARD_ALONE(TN, wait_until_any_vector) \
  FORWARD_ALONE(TN, wait_until_some) FORWARD_ALONE(TN, wait_until_some_vector) };
#define EXTENDED_CALLS(TN, T) struct Extended_##TN : CallsOn { \
  FORWARD(TN, atomic_fetch) FORWARD(TN, atomic_set) FORWARD(TN, atomic_swap) };
#define STANDARD_CALLS(TN, T) struct Standard_##TN : CallsOn { \
  FORWARD(TN, atomic_compare_swap) FORWARD(TN, atomic_fetch_inc) FORWARD(TN, atomic_inc) \
  FORWARD(TN, atomic_fetch_add) FORWARD(TN, atomic_add) };
#define BITWISE_CALLS(TN, T) struct Bitwise_##TN : CallsOn { \
  FORWARD(TN, atomic_fetch_and) FORWARD(TN, atomic_fetch_or) FORWARD(TN, atomic_fetch_xor) \
  FORWARD(TN, atomic_and) FORWARD(TN, atomic_or) FORWARD(TN, atomic_xor) };

// Unnamed, because each target has its own body for these.
namespace {

struct CallsOn {
  bool on_ctx;
  rocshmem_ctx_t ctx;

  ANYSHMEM_HD void quiet() const { on_ctx ? rocshmem_ctx_quiet(ctx) : rocshmem_quiet(); }
};

RMA_TYPES(RMA_CALLS)
EXTENDED_TYPES(EXTENDED_CALLS)
STANDARD_TYPES(STANDARD_CALLS)
BITWISE_TYPES(BITWISE_CALLS)

}  // namespace

// Calls RUN(check, Calls, T) for each check and type.
#define RUN_RMA(TN, T) RUN(check_rma, Rma_##TN, T) RUN(check_waits, Rma_##TN, T)
#define RUN_EXTENDED(TN, T) RUN(check_extended, Extended_##TN, T)
#define RUN_STANDARD(TN, T) RUN(check_standard, Standard_##TN, T)
#define RUN_BITWISE(TN, T) RUN(check_bitwise, Bitwise_##TN, T)
#define RUN_TYPED_CHECKS \
  RMA_TYPES(RUN_RMA) EXTENDED_TYPES(RUN_EXTENDED) STANDARD_TYPES(RUN_STANDARD) BITWISE_TYPES(RUN_BITWISE)
// clang-format on

constexpr std::size_t kTypedSlots = 128;
