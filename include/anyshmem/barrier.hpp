// A team's barrier: one fence, then a flag to every peer, so it takes one trip whatever the number
// of PEs. Epochs only grow and live in memory, so nothing is reset between barriers and a kernel
// can be replayed.
#pragma once

#include <anyshmem/errand.hpp>
#include <anyshmem/order.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// A PE that is alone meets itself.
ANYSHMEM_HD unsigned peers_in(const Team& team) { return team.size > 1 ? team.size - 1 : 1; }

// The next three are the parts of a barrier among near PEs, for a group that has synchronised. Its
// first members each deal with some of the peers, and only they need `passed`: the number of
// barriers that the team has been through.

// Each member reads a copy of the number that only it will advance, which saves a group sync.
template <class Group>
ANYSHMEM_HD std::uint64_t barriers_passed(Group group, const Team& team) {
  return group.rank() < peers_in(team) ? target::load_relaxed(team.entered() + group.rank()) : 0;
}

template <class Group>
ANYSHMEM_HD void arrive(Group group, const Team& team, std::uint64_t passed) {
  std::uint64_t* const arrival = team.arrived() + team.rank;
  unsigned i = group.rank();
  if (i >= peers_in(team)) return;
  std::uint64_t* flag = team.on(team.after_me(i + 1), arrival);
  target::fence_acq_rel();  // The whole group's earlier accesses before the flags.
  // `passed` may still be loading, so the fence must not have to wait for this sum.
  const std::uint64_t epoch = target::anew(passed) + 1;
  ANYSHMEM_NO_UNROLL
  while (true) {
    target::store_relaxed(flag, epoch);
    target::store_relaxed(team.entered() + i, epoch);
    i += group.size();
    if (i >= peers_in(team)) break;
    flag = team.on(team.after_me(i + 1), arrival);
  }
}

template <class Group>
ANYSHMEM_HD void await_peers(Call call, Group group, const Team& team, std::uint64_t passed) {
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank(); i < peers_in(team); i += group.size()) {
    const std::uint64_t* theirs = team.arrived() + team.after_me(i + 1);
    spin_and_serve(call, [&] { return target::load_acquire(theirs) > passed; });
  }
  group.sync();  // Passes each member's acquire on to the others.
}

template <class Group>
ANYSHMEM_HD void sync(Call call, Group group, const Team& team) {
  group.sync();
  const std::uint64_t passed = barriers_passed(group, team);
  arrive(group, team, passed);
  await_peers(call, group, team, passed);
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
