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
  std::uint64_t* const arrival = &state.arrived[view.my_pe];
  // A PE that is alone meets itself. Each starts with its successor, which spreads the traffic.
  const unsigned peers = view.n_pes > 1 ? view.n_pes - 1 : 1;
  const auto peer = [&](unsigned i) {
    const int pe = view.my_pe + 1 + static_cast<int>(i);
    return pe < view.n_pes ? pe : pe - view.n_pes;
  };

  group.sync();
  if (unsigned i = group.rank(); i < peers) {
    // Each member reads a copy of the epoch that only it will advance, which saves a group sync.
    const std::uint64_t epoch = target::load_relaxed(&state.entered[i]) + 1;
    char* flag = locate(arrival, sizeof epoch, peer(i)).address;
    target::fence_acq_rel();  // The whole group's earlier accesses before the flags.
    ANYSHMEM_NO_UNROLL
    while (true) {
      target::store_relaxed(reinterpret_cast<std::uint64_t*>(flag), epoch);
      target::store_relaxed(&state.entered[i], epoch);
      i += group.size();
      if (i >= peers) break;
      flag = locate(arrival, sizeof epoch, peer(i)).address;
    }
    ANYSHMEM_NO_UNROLL
    for (i = group.rank(); i < peers; i += group.size()) {
      const std::uint64_t* theirs = &state.arrived[peer(i)];
      spin_until(call, [&] { return target::load_acquire(theirs) >= epoch; });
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
