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

#if !ANYSHMEM_GPU_PASS
// The small far operations that a host thread starts during its life share a message, which goes
// when the thread waits for one of them or it ends.
class Gathering {
 public:
  ANYSHMEM_HD explicit Gathering(Call call) : call_(call) { turn(true); }
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ANYSHMEM_HD ~Gathering() { turn(false); }

 private:
  ANYSHMEM_HD void turn(bool on) const {
    if (uses_network() && !target::in_kernel()) library::gather_far(call_, on);
  }

  Call call_;
};
#endif

// Calls `finish` unless the host knows that every operation is a load or a store.
template <class Finish>
ANYSHMEM_HD void unless_plain(Call call, Finish finish) {
  if (ANYSHMEM_GPU_PASS == 0 && ANYSHMEM_LIKELY(target::view().is_plain)) return;
  rarely([=]() ANYSHMEM_IN_PLACE {
    const TraceSpan span(call);
    finish_pending(call);
    finish();
  });
}

ANYSHMEM_HD void fence(Call call) {
  tally(Thread{}, Counter::fence);
  unless_plain(call, [=]() ANYSHMEM_IN_PLACE { fence_postponed(call); });
  target::fence_acq_rel();  // Earlier puts and atomics before later ones.
  target::yield_lane();
}

ANYSHMEM_HD void quiet(Call call) {
  tally(Thread{}, Counter::quiet);
  unless_plain(call, [=]() ANYSHMEM_IN_PLACE {
    if (uses_network()) finish_far(call);
  });
  target::fence_seq_cst();  // Earlier puts and atomics before everything later, gets included.
  target::yield_lane();
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
