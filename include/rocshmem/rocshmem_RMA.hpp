// Puts and gets by one thread, on the host or in a kernel. Every name has a `ctx_` twin.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/rma.hpp>

// The stems are such as int_put and putmem. `nelems` counts elements of `size` bytes.
#define ANYSHMEM_TRANSFERS(where, Group, scope, put_stem, get_stem, T, size)        \
  ANYSHMEM_TRANSFER(where, Group, put_stem##scope, put, on_return, T, size)         \
  ANYSHMEM_TRANSFER(where, Group, get_stem##scope, get, on_return, T, size)         \
  ANYSHMEM_TRANSFER(where, Group, put_stem##_nbi##scope, put, after_quiet, T, size) \
  ANYSHMEM_TRANSFER(where, Group, get_stem##_nbi##scope, get, after_quiet, T, size)

#define ANYSHMEM_TRANSFER(where, Group, name, direction, done, T, size)                           \
  ANYSHMEM_DEFINE(where, void, name, (T * dest, const T* source, std::size_t nelems, int pe),     \
                  transfer<anyshmem::Direction::direction>(call, anyshmem::Group{}, dest, source, \
                                                           anyshmem::bytes_of<size>(nelems), pe,  \
                                                           anyshmem::Done::done))

#define ANYSHMEM_TYPED_RMA(TN, T)                                             \
  ANYSHMEM_TRANSFERS(ANYSHMEM_HD, Thread, , TN##_put, TN##_get, T, sizeof(T)) \
  ANYSHMEM_DEFINE(ANYSHMEM_HD, void, TN##_p, (T * dest, T value, int pe),     \
                  put_value(call, dest, value, pe))                           \
  ANYSHMEM_DEFINE(ANYSHMEM_HD, T, TN##_g, (const T* source, int pe), get_value(call, source, pe))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_TRANSFERS(ANYSHMEM_HD, Thread, , putmem, getmem, void, 1)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_RMA)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_TYPED_RMA
