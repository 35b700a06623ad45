// Fence and quiet.
#pragma once

#include <anyshmem/refuse.hpp>
#include <anyshmem/statistics.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Only the path through the GPU leaves work in flight once a call has returned.
ANYSHMEM_HD void finish_pending([[maybe_unused]] Call call) {
#if !ANYSHMEM_GPU_PASS
  require_init(call);
  if (target::view().has_gpu && !target::in_kernel()) library::quiet_gpu(call);
#endif
}

ANYSHMEM_HD void fence(Call call) {
  tally(Thread{}, Counter::fence);
  finish_pending(call);
  target::fence_acq_rel();  // Earlier puts and atomics before later ones.
  target::yield_lane();
}

ANYSHMEM_HD void quiet(Call call) {
  tally(Thread{}, Counter::quiet);
  finish_pending(call);
  target::fence_seq_cst();  // Earlier puts and atomics before everything later, gets included.
  target::yield_lane();
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
