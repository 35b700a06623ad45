// Waits and tests on this PE's own copy, on the host or in a kernel. The condition is
// `ivar cmp val`, and success acquires. A non-zero `status[i]` leaves element i out.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/wait.hpp>

// `operand` declares `val`: one value for all elements, or an array with one for each.
#define ANYSHMEM_SET_WAITS(TN, T, suffix, operand)                                                \
  ANYSHMEM_DEFINE_ONE(ANYSHMEM_HD, void, TN##_wait_until_all##suffix,                             \
                      (T * ivars, std::size_t nelems, const int* status, int cmp, operand),       \
                      watch(call, ivars, nelems, status, cmp, val).wait_for_all())                \
  ANYSHMEM_DEFINE_ONE(ANYSHMEM_HD, std::size_t, TN##_wait_until_any##suffix,                      \
                      (T * ivars, std::size_t nelems, const int* status, int cmp, operand),       \
                      watch(call, ivars, nelems, status, cmp, val).wait_for_any())                \
  ANYSHMEM_DEFINE_ONE(                                                                            \
      ANYSHMEM_HD, std::size_t, TN##_wait_until_some##suffix,                                     \
      (T * ivars, std::size_t nelems, std::size_t* indices, const int* status, int cmp, operand), \
      watch(call, ivars, nelems, status, cmp, val).wait_for_some(indices))

#define ANYSHMEM_WAITS(TN, T)                                                         \
  ANYSHMEM_DEFINE_ONE(ANYSHMEM_HD, void, TN##_wait_until, (T * ivar, int cmp, T val), \
                      watch(call, ivar, 1, nullptr, cmp, val).wait_for_all())         \
  ANYSHMEM_DEFINE_ONE(ANYSHMEM_HD, int, TN##_test, (T * ivar, int cmp, T val),        \
                      watch(call, ivar, 1, nullptr, cmp, val).test_all())             \
  ANYSHMEM_SET_WAITS(TN, T, , T val)                                                  \
  ANYSHMEM_SET_WAITS(TN, T, _vector, T* val)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_RMA_TYPES(ANYSHMEM_WAITS)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_WAITS
#undef ANYSHMEM_SET_WAITS
