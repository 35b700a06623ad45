// Puts and gets by a whole wave or work-group, whose threads pass the same arguments and make one
// transfer. The group synchronises on entry and on exit.
#pragma once

#include <rocshmem/rocshmem_RMA.hpp>

#if ANYSHMEM_HAS_KERNELS

#define ANYSHMEM_GROUP_RMA(put_stem, get_stem, T, size)                    \
  ANYSHMEM_TRANSFERS(ANYSHMEM_D, Wave, _wave, put_stem, get_stem, T, size) \
  ANYSHMEM_TRANSFERS(ANYSHMEM_D, WorkGroup, _wg, put_stem, get_stem, T, size)
#define ANYSHMEM_TYPED_GROUP_RMA(TN, T) ANYSHMEM_GROUP_RMA(TN##_put, TN##_get, T, sizeof(T))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_GROUP_RMA(putmem, getmem, void, 1)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_GROUP_RMA)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_TYPED_GROUP_RMA
#undef ANYSHMEM_GROUP_RMA
#endif
