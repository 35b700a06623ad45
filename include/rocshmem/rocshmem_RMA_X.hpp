// Puts and gets by a whole wave or work-group, whose threads pass the same arguments and make one
// transfer. The group synchronises on entry and on exit.
#pragma once

#include <rocshmem/rocshmem_RMA.hpp>

#if ANYSHMEM_HAS_KERNELS

#define ANYSHMEM_GROUP_RMA(form, put_stem, get_stem, T)                                 \
  ANYSHMEM_TRANSFERS(form, D, Wave, _wave, put_stem, get_stem, T, anyshmem::kSizeOf<T>) \
  ANYSHMEM_TRANSFERS(form, D, WorkGroup, _wg, put_stem, get_stem, T, anyshmem::kSizeOf<T>)
#define ANYSHMEM_TYPED_GROUP_RMA(form, TN, T) ANYSHMEM_GROUP_RMA(form, TN##put, TN##get, T)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_GROUP_RMA(NAMED, putmem, getmem, void)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_GROUP_RMA)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_TYPED_GROUP_RMA
#undef ANYSHMEM_GROUP_RMA
#endif
