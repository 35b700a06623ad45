// Fence and quiet.
#pragma once

#include <anyshmem/path.hpp>
#include <anyshmem/statistics.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// What the host has left in flight on the path through the GPU.
ANYSHMEM_HD void finish_pending([[maybe_unused]] Call call) {
#if !ANYSHMEM_GPU_PASS
  require_init(call);
  if (target::view().has_gpu && !target::in_kernel()) library::quiet_gpu(call);
#endif
}

// What the call's context has in flight on the network.
ANYSHMEM_HD_RARE void finish_far(Call call) {
#if !ANYSHMEM_GPU_PASS
  if (calls_network_itself()) return library::quiet_far(call);
#endif
  submit(call, QueueSlot::quiet, [](QueueSlot& /*slot*/) {});
}

// The network keeps a context's operations on each PE in order by itself, but its stand-in does
// not.
ANYSHMEM_HD void fence_postponed([[maybe_unused]] Call call,
                                 [[maybe_unused]] const void* dest = nullptr) {
#if !ANYSHMEM_GPU_PASS
  if (reorders()) library::fence_postponed(call, dest);
#endif
}

ANYSHMEM_HD void fence(Call call) {
  tally(Thread{}, Counter::fence);
  finish_pending(call);
  fence_postponed(call);
  target::fence_acq_rel();  // Earlier puts and atomics before later ones.
  target::yield_lane();
}

ANYSHMEM_HD void quiet(Call call) {
  tally(Thread{}, Counter::quiet);
  finish_pending(call);
  if (uses_network()) finish_far(call);
  target::fence_seq_cst();  // Earlier puts and atomics before everything later, gets included.
  target::yield_lane();
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
