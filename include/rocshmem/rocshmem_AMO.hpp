// Atomics, on the host or in a kernel. Every name has a `ctx_` twin. Those that return a value, or
// store it in `fetch`, give the earlier one; the others are complete after a quiet.
#pragma once

#include <anyshmem/atomics.hpp>
#include <anyshmem/names.hpp>

#define ANYSHMEM_FETCHING(form, T, name, op, parameters, ...)                                  \
  ANYSHMEM_DEFINE(form, HD, T, name, parameters,                                               \
                  fetch_atomic<anyshmem::AtomicOp::op>(call, dest, pe, __VA_ARGS__))           \
  ANYSHMEM_DEFINE(form, HD, void, name##_nbi, (T * fetch, ANYSHMEM_UNPARENTHESISE parameters), \
                  fetch_atomic_into<anyshmem::AtomicOp::op>(call, fetch, dest, pe, __VA_ARGS__))
#define ANYSHMEM_POSTED(form, name, op, parameters, operand) \
  ANYSHMEM_DEFINE(form, HD, void, name, parameters,          \
                  post_atomic<anyshmem::AtomicOp::op>(call, dest, pe, operand))
#define ANYSHMEM_BOTH_FORMS(form, T, fetching_name, posted_name, op)                            \
  ANYSHMEM_FETCHING(form, T, fetching_name, op, (T * dest, anyshmem::Exactly<T> value, int pe), \
                    value)                                                                      \
  ANYSHMEM_POSTED(form, posted_name, op, (T * dest, anyshmem::Exactly<T> value, int pe), value)

#define ANYSHMEM_EXTENDED_ATOMICS(form, TN, T)                                              \
  ANYSHMEM_FETCHING(form, T, TN##atomic_fetch, read, (T * dest, int pe), static_cast<T>(0)) \
  ANYSHMEM_BOTH_FORMS(form, T, TN##atomic_swap, TN##atomic_set, swap)

#define ANYSHMEM_STANDARD_ATOMICS(form, TN, T)                                                 \
  ANYSHMEM_FETCHING(form, T, TN##atomic_compare_swap, compare_swap,                            \
                    (T * dest, anyshmem::Exactly<T> cond, anyshmem::Exactly<T> value, int pe), \
                    value, cond)                                                               \
  ANYSHMEM_FETCHING(form, T, TN##atomic_fetch_inc, add, (T * dest, int pe), static_cast<T>(1)) \
  ANYSHMEM_POSTED(form, TN##atomic_inc, add, (T * dest, int pe), static_cast<T>(1))            \
  ANYSHMEM_BOTH_FORMS(form, T, TN##atomic_fetch_add, TN##atomic_add, add)

#define ANYSHMEM_BITWISE_ATOMICS(form, TN, T)                                 \
  ANYSHMEM_BOTH_FORMS(form, T, TN##atomic_fetch_and, TN##atomic_and, bit_and) \
  ANYSHMEM_BOTH_FORMS(form, T, TN##atomic_fetch_or, TN##atomic_or, bit_or)    \
  ANYSHMEM_BOTH_FORMS(form, T, TN##atomic_fetch_xor, TN##atomic_xor, bit_xor)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_AMO_EXTENDED_TYPES(ANYSHMEM_EXTENDED_ATOMICS)
ANYSHMEM_AMO_STANDARD_TYPES(ANYSHMEM_STANDARD_ATOMICS)
ANYSHMEM_AMO_BITWISE_TYPES(ANYSHMEM_BITWISE_ATOMICS)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_BITWISE_ATOMICS
#undef ANYSHMEM_STANDARD_ATOMICS
#undef ANYSHMEM_EXTENDED_ATOMICS
#undef ANYSHMEM_BOTH_FORMS
#undef ANYSHMEM_POSTED
#undef ANYSHMEM_FETCHING
