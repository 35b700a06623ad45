// The world's barrier: one fence, then a flag to every peer, so it takes one trip whatever the
// number of PEs. Epochs only grow and live in memory, so nothing is reset between barriers and a
// kernel can be replayed.
#pragma once

#include <anyshmem/group.hpp>
#include <anyshmem/order.hpp>
#include <anyshmem/path.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class Group>
ANYSHMEM_HD void sync(Call call, Group group) {
  require_init(call);
  const auto& view = target::view();
  SyncState& state = *(target::in_kernel() ? view.kernel_sync : view.host_sync);
  const auto n_pes = static_cast<unsigned>(view.n_pes);
  const auto me = static_cast<unsigned>(view.my_pe);

  group.sync();
  if (group.rank() < n_pes) {
    // Each member reads a copy of the epoch that only it will advance, which saves a group sync.
    const std::uint64_t epoch = target::load_relaxed(&state.entered[group.rank()]) + 1;
    target::fence_release();  // The whole group's earlier accesses before the flags.
    for (unsigned pe = group.rank(); pe < n_pes; pe += group.size()) {
      char* flag = locate(&state.arrived[me], sizeof epoch, static_cast<int>(pe)).address;
      if (pe != me) target::store_relaxed(reinterpret_cast<std::uint64_t*>(flag), epoch);
      target::store_relaxed(&state.entered[pe], epoch);
    }
    for (unsigned pe = group.rank(); pe < n_pes; pe += group.size()) {
      if (pe != me) spin_until(call, [&] { return target::load_acquire(&state.arrived[pe]) >= epoch; });
    }
  }
  group.sync();  // Passes each member's acquire on to the others.
}

template <class Group>
ANYSHMEM_HD void barrier(Call call, Group group) {
  finish_pending(call);
  sync(call, group);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
