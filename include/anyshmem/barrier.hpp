// A team's barrier: one fence, then a flag to every peer, so it takes one trip whatever the number
// of PEs. Epochs only grow and live in memory, so nothing is reset between barriers and a kernel
// can be replayed.
#pragma once

#include <anyshmem/errand.hpp>
#include <anyshmem/order.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// For a team of near PEs. Each member of the group calls `meanwhile` once its own part, if it has
// one, is over.
template <class Group, class Meanwhile>
ANYSHMEM_HD void sync(Call call, Group group, const Team& team, Meanwhile meanwhile) {
  std::uint64_t* const arrival = team.arrived() + team.rank;
  // A PE that is alone meets itself.
  const unsigned peers = team.size > 1 ? team.size - 1 : 1;

  group.sync();
  if (unsigned i = group.rank(); i < peers) {
    // Each member reads a copy of the epoch that only it will advance, which saves a group sync.
    const std::uint64_t epoch = target::load_relaxed(team.entered() + i) + 1;
    std::uint64_t* flag = team.on(team.after_me(i + 1), arrival);
    target::fence_acq_rel();  // The whole group's earlier accesses before the flags.
    ANYSHMEM_NO_UNROLL
    while (true) {
      target::store_relaxed(flag, epoch);
      target::store_relaxed(team.entered() + i, epoch);
      i += group.size();
      if (i >= peers) break;
      flag = team.on(team.after_me(i + 1), arrival);
    }
    ANYSHMEM_NO_UNROLL
    for (i = group.rank(); i < peers; i += group.size()) {
      const std::uint64_t* theirs = team.arrived() + team.after_me(i + 1);
      spin_until(call, [&] { return target::load_acquire(theirs) >= epoch; });
    }
  }
  meanwhile();
  group.sync();  // Passes each member's acquire on to the others.
}

template <class Group>
ANYSHMEM_HD void sync(Call call, Group group, const Team& team) {
  sync(call, group, team, [] {});
}

enum class Meeting { sync, barrier };

// For any team. Among far PEs a sync is a barrier too.
template <Meeting Kind = Meeting::barrier, class Group>
ANYSHMEM_HD void barrier(Call call, Group group, const Team& team) {
  if (Kind == Meeting::barrier) finish_pending(call);
  if (ANYSHMEM_UNLIKELY(target::view().has_network)) {
    if (Kind == Meeting::barrier || team.has_far_members()) barrier_far(call, group, team.handle);
    if (team.has_far_members()) return;
  }
  sync(call, group, team);
}

// The public calls, which do nothing for ROCSHMEM_TEAM_INVALID.
template <Meeting Kind, class Group>
ANYSHMEM_HD void meet(Call call, Group group, Handle handle) {
  if (handle.bits == 0) return require_init(call);
  const Team team = require_team(call, handle);
  tally(group, Counter::barrier);
  barrier<Kind>(call, group, team);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
