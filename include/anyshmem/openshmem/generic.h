// The names without a type: overloads in C++, and macros from C11 on.
#pragma once

// The type lists again, without the types that are only other names for these.
// clang-format off
#define ANYSHMEM_C_UNSIGNED(X, ...) \
  X(_uint, unsigned int, __VA_ARGS__) \
  X(_ulong, unsigned long, __VA_ARGS__) \
  X(_ulonglong, unsigned long long, __VA_ARGS__)
#define ANYSHMEM_C_FLOATS(X, ...) X(_float, float, __VA_ARGS__) X(_double, double, __VA_ARGS__)
#define ANYSHMEM_C_LOGICAL(X, ...) \
  ANYSHMEM_C_UNSIGNED(X, __VA_ARGS__) \
  X(_int32, int32_t, __VA_ARGS__) \
  X(_int64, int64_t, __VA_ARGS__)
#define ANYSHMEM_C_STANDARD(X, ...) \
  ANYSHMEM_C_UNSIGNED(X, __VA_ARGS__) \
  X(_int, int, __VA_ARGS__) \
  X(_long, long, __VA_ARGS__) \
  X(_longlong, long long, __VA_ARGS__)
#define ANYSHMEM_C_EXTENDED(X, ...) \
  ANYSHMEM_C_STANDARD(X, __VA_ARGS__) \
  ANYSHMEM_C_FLOATS(X, __VA_ARGS__)
#define ANYSHMEM_C_INTEGERS(X, ...) \
  ANYSHMEM_C_STANDARD(X, __VA_ARGS__) \
  X(_char, char, __VA_ARGS__) \
  X(_schar, signed char, __VA_ARGS__) \
  X(_uchar, unsigned char, __VA_ARGS__) \
  X(_short, short, __VA_ARGS__) \
  X(_ushort, unsigned short, __VA_ARGS__)
#define ANYSHMEM_C_REALS(X, ...) \
  ANYSHMEM_C_INTEGERS(X, __VA_ARGS__) \
  ANYSHMEM_C_FLOATS(X, __VA_ARGS__) \
  X(_longdouble, long double, __VA_ARGS__)
#define ANYSHMEM_C_NUMBERS(X, ...) \
  ANYSHMEM_C_REALS(X, __VA_ARGS__) \
  X(_complexf, anyshmem_complexf, __VA_ARGS__) \
  X(_complexd, anyshmem_complexd, __VA_ARGS__)

#ifdef __cplusplus

// An overload is one more declaration of the typed call's symbol.
#define ANYSHMEM_C_OVERLOAD(Result, on, stem, name, parameters, ...) \
  Result shmem_##name parameters __asm__("shmem" #on #stem "_" #name);
#define ANYSHMEM_C_OVERLOADS(stem, T, FAMILY) FAMILY(OVERLOAD, stem, T)

extern "C++" {
ANYSHMEM_C_REALS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_RMA)
ANYSHMEM_C_EXTENDED(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_EXTENDED_AMO)
ANYSHMEM_C_STANDARD(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_STANDARD_AMO)
ANYSHMEM_C_LOGICAL(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_BITWISE_AMO)
ANYSHMEM_C_INTEGERS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_WAITS)
ANYSHMEM_C_REALS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_TYPED_COPYING)
ANYSHMEM_C_NUMBERS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_ARITHMETIC)
ANYSHMEM_C_REALS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_COMPARING)
ANYSHMEM_C_INTEGERS(ANYSHMEM_C_OVERLOADS, ANYSHMEM_C_BITWISE)
ANYSHMEM_C_OVERLOAD(int, , _team, sync, (shmem_team_t team), )
}

#elif __STDC_VERSION__ >= 201112L

// Never defined. It takes no arguments, so the compiler's complaint names it.
void shmem_has_no_call_for_this_type(void);

#define ANYSHMEM_C_FIRST(first, ...) (first)
#define ANYSHMEM_C_SECOND(first, second, ...) (second)
#define ANYSHMEM_C_CASES(stem, T, prefix, name) \
  T*: prefix##stem##name, const T*: prefix##stem##name, volatile T*: prefix##stem##name,
#define ANYSHMEM_C_CHOOSE(pointer, TYPES, prefix, name) \
  _Generic(pointer, TYPES(ANYSHMEM_C_CASES, prefix, name) \
           default: shmem_has_no_call_for_this_type)

// By the type of the first argument, of the second, or of the first that is no context.
#define ANYSHMEM_BY_FIRST(TYPES, name, ...) \
  ANYSHMEM_C_CHOOSE(ANYSHMEM_C_FIRST(__VA_ARGS__, ), TYPES, shmem, name)(__VA_ARGS__)
#define ANYSHMEM_BY_SECOND(TYPES, name, ...) \
  ANYSHMEM_C_CHOOSE(ANYSHMEM_C_SECOND(__VA_ARGS__, ), TYPES, shmem, name)(__VA_ARGS__)
#define ANYSHMEM_BY_CTX(TYPES, name, ...) \
  _Generic(ANYSHMEM_C_FIRST(__VA_ARGS__, ), \
           shmem_ctx_t: ANYSHMEM_C_CHOOSE(ANYSHMEM_C_SECOND(__VA_ARGS__, ), TYPES, shmem_ctx, name), \
           default: ANYSHMEM_C_CHOOSE(ANYSHMEM_C_FIRST(__VA_ARGS__, ), TYPES, shmem, name))(__VA_ARGS__)

#define shmem_put(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _put, __VA_ARGS__)
#define shmem_put_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _put_nbi, __VA_ARGS__)
#define shmem_get(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _get, __VA_ARGS__)
#define shmem_get_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _iput, __VA_ARGS__)
#define shmem_iget(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _iget, __VA_ARGS__)
#define shmem_p(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _p, __VA_ARGS__)
#define shmem_g(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_REALS, _g, __VA_ARGS__)

#define shmem_atomic_fetch(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_EXTENDED, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_EXTENDED, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_swap(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_EXTENDED, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_EXTENDED, _atomic_swap_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_EXTENDED, _atomic_set, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_compare_swap_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_add(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_STANDARD, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_fetch_xor_nbi, __VA_ARGS__)
#define shmem_atomic_and(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) ANYSHMEM_BY_CTX(ANYSHMEM_C_LOGICAL, _atomic_xor, __VA_ARGS__)
#define shmem_fetch(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_EXTENDED, _fetch, __VA_ARGS__)
#define shmem_swap(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_EXTENDED, _swap, __VA_ARGS__)
#define shmem_set(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_EXTENDED, _set, __VA_ARGS__)
#define shmem_cswap(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_STANDARD, _cswap, __VA_ARGS__)
#define shmem_finc(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_STANDARD, _finc, __VA_ARGS__)
#define shmem_fadd(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_STANDARD, _fadd, __VA_ARGS__)
#define shmem_inc(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_STANDARD, _inc, __VA_ARGS__)
#define shmem_add(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_STANDARD, _add, __VA_ARGS__)

#define shmem_wait(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait, __VA_ARGS__)
#define shmem_wait_until(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test, __VA_ARGS__)
#define shmem_test_all(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_all, __VA_ARGS__)
#define shmem_test_any(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_any, __VA_ARGS__)
#define shmem_test_some(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) ANYSHMEM_BY_FIRST(ANYSHMEM_C_INTEGERS, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _broadcast, __VA_ARGS__)
#define shmem_collect(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _collect, __VA_ARGS__)
#define shmem_fcollect(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_REALS, _min_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_NUMBERS, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_NUMBERS, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_NUMBERS, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_NUMBERS, _sum_exscan, __VA_ARGS__)
#define shmem_and_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_INTEGERS, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_INTEGERS, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) ANYSHMEM_BY_SECOND(ANYSHMEM_C_INTEGERS, _xor_reduce, __VA_ARGS__)

#define shmem_sync(...) \
  _Generic(ANYSHMEM_C_FIRST(__VA_ARGS__, ), \
           shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)
// clang-format on

#endif
