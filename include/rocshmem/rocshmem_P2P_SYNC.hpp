// Waits and tests on this PE's own copy, on the host or in a kernel. The condition is
// `ivar cmp val`, and success acquires. A non-zero `status[i]` leaves element i out. A timed wait
// gives ROCSHMEM_SUCCESS or ROCSHMEM_TIMED_OUT.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/wait.hpp>

// `operand` declares `val`: one value for all elements, or an array with one for each.
#define ANYSHMEM_ON_SET(form, T, verb, method, suffix, operand)                                   \
  ANYSHMEM_DEFINE_ONE(form, HD, std::size_t, verb##_any##suffix,                                  \
                      (T * ivars, std::size_t nelems, const int* status, int cmp, operand),       \
                      watch(call, ivars, nelems, status, cmp, val).method##_any())                \
  ANYSHMEM_DEFINE_ONE(                                                                            \
      form, HD, std::size_t, verb##_some##suffix,                                                 \
      (T * ivars, std::size_t nelems, std::size_t* indices, const int* status, int cmp, operand), \
      watch(call, ivars, nelems, status, cmp, val).method##_some(indices))
#define ANYSHMEM_ON_ALL(form, T, Result, verb, method, suffix, operand)                     \
  ANYSHMEM_DEFINE_ONE(form, HD, Result, verb##_all##suffix,                                 \
                      (T * ivars, std::size_t nelems, const int* status, int cmp, operand), \
                      watch(call, ivars, nelems, status, cmp, val).method##_all())          \
  ANYSHMEM_ON_SET(form, T, verb, method, suffix, operand)

#define ANYSHMEM_WATCHES(form, T, Result, verb, method)                                      \
  ANYSHMEM_DEFINE_ONE(form, HD, Result, verb, (T * ivar, int cmp, anyshmem::Exactly<T> val), \
                      watch(call, ivar, 1, nullptr, cmp, val).method##_all())                \
  ANYSHMEM_ON_ALL(form, T, Result, verb, method, , anyshmem::Exactly<T> val)                 \
  ANYSHMEM_ON_ALL(form, T, Result, verb, method, _vector, T* val)

#define ANYSHMEM_WAITS(form, TN, T)                                                  \
  ANYSHMEM_WATCHES(form, T, void, TN##wait_until, wait_for)                          \
  ANYSHMEM_WATCHES(form, T, int, TN##test, test)                                     \
  ANYSHMEM_DEFINE_ONE(form, HD, int, TN##wait_until_timed,                           \
                      (T * ivar, int cmp, anyshmem::Exactly<T> val, double seconds), \
                      watch(call, ivar, 1, nullptr, cmp, val).wait_within(seconds))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_WAIT_TYPES(ANYSHMEM_WAITS)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_WAITS
#undef ANYSHMEM_WATCHES
#undef ANYSHMEM_ON_ALL
#undef ANYSHMEM_ON_SET
