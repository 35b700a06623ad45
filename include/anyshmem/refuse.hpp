// Bad arguments end the job with one line, from the host or from a kernel.
#pragma once

#include <anyshmem/queue.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

[[noreturn]] ANYSHMEM_HD void refuse(Call call, Misuse misuse) {
  // Before init a GPU has no queue, and can only trap.
  if (target::in_kernel() && target::view().kernels_on_gpu) queue_report(call, misuse);
#if ANYSHMEM_GPU_PASS
  target::trap();
#else
  library::refuse(call, misuse);
#endif
}

[[noreturn]] ANYSHMEM_HD void refuse_value(Call call, Misuse::Kind kind, int value) {
  refuse(call, {kind, 0, static_cast<std::uint64_t>(value), 0});
}

ANYSHMEM_HD void require_init(Call call) {
  if (!ANYSHMEM_UNLIKELY(target::view().n_pes == 0)) return;
#if ANYSHMEM_GPU_PASS
  static_cast<void>(call);
  target::trap();
#else
  library::refuse(call, {Misuse::unreachable, 0, 0, 0});
#endif
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
