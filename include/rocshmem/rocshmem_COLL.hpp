// Collectives over the world. Each PE takes part with one thread, wave or work-group at a time.
// The host and kernels have separate barriers, which may be under way together.
#pragma once

#include <anyshmem/barrier.hpp>

#define ANYSHMEM_WORLD_SYNC(where, name, function, Group)                     \
  where void rocshmem_##name() {                                              \
    anyshmem::function(anyshmem::Call{"rocshmem_" #name}, anyshmem::Group{}); \
  }

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

// A sync makes earlier stores visible to every PE. A barrier first completes earlier operations.
ANYSHMEM_WORLD_SYNC(ANYSHMEM_HD, barrier_all, barrier, Thread)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_HD, sync_all, sync, Thread)

#if ANYSHMEM_HAS_KERNELS
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, barrier_all_wave, barrier, Wave)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, barrier_all_wg, barrier, WorkGroup)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, sync_all_wave, sync, Wave)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, sync_all_wg, sync, WorkGroup)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, barrier, barrier, Thread)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, barrier_wave, barrier, Wave)
ANYSHMEM_WORLD_SYNC(ANYSHMEM_D, barrier_wg, barrier, WorkGroup)
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_WORLD_SYNC
