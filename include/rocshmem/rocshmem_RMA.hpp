// Puts and gets by one thread, on the host or in a kernel. Every name has a `ctx_` twin.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/strided.hpp>

// The stems are such as int_put and putmem. `nelems` counts elements of `size` bytes.
#define ANYSHMEM_TRANSFERS(form, where, Group, scope, put_stem, get_stem, T, size)        \
  ANYSHMEM_TRANSFER(form, where, Group, put_stem##scope, put, on_return, T, size)         \
  ANYSHMEM_TRANSFER(form, where, Group, get_stem##scope, get, on_return, T, size)         \
  ANYSHMEM_TRANSFER(form, where, Group, put_stem##_nbi##scope, put, after_quiet, T, size) \
  ANYSHMEM_TRANSFER(form, where, Group, get_stem##_nbi##scope, get, after_quiet, T, size)

#define ANYSHMEM_TRANSFER(form, where, Group, name, direction, done, T, size)                     \
  ANYSHMEM_DEFINE(form, where, void, name,                                                        \
                  (T * dest, const T* source, std::size_t nelems, int pe),                        \
                  transfer<anyshmem::Direction::direction>(call, anyshmem::Group{}, dest, source, \
                                                           anyshmem::bytes_of<size>(nelems), pe,  \
                                                           anyshmem::Done::done))

// Strides count elements, and are at least 1.
#define ANYSHMEM_STRIDED(form, name, direction, T, size)                                          \
  ANYSHMEM_DEFINE(form, HD, void, name,                                                           \
                  (T * dest, const T* source, std::ptrdiff_t dst, std::ptrdiff_t sst,             \
                   std::size_t nelems, int pe),                                                   \
                  transfer_strided<anyshmem::Direction::direction, size>(call, dest, source, dst, \
                                                                         sst, nelems, pe))

#define ANYSHMEM_BLOCKS(form, stem, suffix, T, size)                                    \
  ANYSHMEM_TRANSFERS(form, HD, Thread, , stem##put##suffix, stem##get##suffix, T, size) \
  ANYSHMEM_STRIDED(form, stem##iput##suffix, put, T, size)                              \
  ANYSHMEM_STRIDED(form, stem##iget##suffix, get, T, size)
#define ANYSHMEM_TYPED_BLOCKS(form, TN, T) ANYSHMEM_BLOCKS(form, TN, , T, anyshmem::kSizeOf<T>)
#define ANYSHMEM_SIZED_BLOCKS(bits) ANYSHMEM_BLOCKS(NAMED, , bits, void, bits / 8)

#define ANYSHMEM_VALUES(form, TN, T)                                                     \
  ANYSHMEM_DEFINE(form, HD, void, TN##p, (T * dest, anyshmem::Exactly<T> value, int pe), \
                  put_value(call, dest, value, pe))                                      \
  ANYSHMEM_DEFINE(form, HD, T, TN##g, (const T* source, int pe), get_value(call, source, pe))

// A file without kernels gets these types, if at all, from a header that it may include later.
#define ANYSHMEM_LATE_HD \
  template <class T>     \
  inline
#define ANYSHMEM_LATE_ON_CTX(name) rocshmem_ctx_##name
#define ANYSHMEM_LATE_VALUES(form, TN, Type) ANYSHMEM_VALUES(LATE, TN, T)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_TRANSFERS(NAMED, HD, Thread, , putmem, getmem, void, 1)
ANYSHMEM_SIZES(ANYSHMEM_SIZED_BLOCKS)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_BLOCKS)
ANYSHMEM_WAIT_TYPES(ANYSHMEM_VALUES)
#if ANYSHMEM_HAS_KERNELS
ANYSHMEM_FLOAT16_TYPES(ANYSHMEM_VALUES)
#else
ANYSHMEM_FLOAT16_TYPES(ANYSHMEM_LATE_VALUES)
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_LATE_VALUES
#undef ANYSHMEM_LATE_ON_CTX
#undef ANYSHMEM_LATE_HD
#undef ANYSHMEM_VALUES
#undef ANYSHMEM_SIZED_BLOCKS
#undef ANYSHMEM_TYPED_BLOCKS
#undef ANYSHMEM_BLOCKS
#undef ANYSHMEM_STRIDED
