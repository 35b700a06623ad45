// Counts of calls, kept by files that are compiled with ROCSHMEM_PROFILE.
#pragma once

#include <anyshmem/group.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class Group>
ANYSHMEM_HD void tally([[maybe_unused]] Group group, [[maybe_unused]] Counter::Kind kind,
                       [[maybe_unused]] std::uint64_t bytes = 0) {
#ifdef ROCSHMEM_PROFILE
  const auto& view = target::view();
  if (group.rank() != 0 || view.n_pes == 0) return;
  Counter& counter = (target::in_kernel() ? view.kernel_counters : view.host_counters)[kind];
  target::post_atomic<AtomicOp::add>(&counter.calls, std::uint64_t{1});
  if (bytes != 0) target::post_atomic<AtomicOp::add>(&counter.bytes, bytes);
#endif
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
