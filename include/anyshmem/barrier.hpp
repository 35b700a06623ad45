// A team's barrier: one fence, then a flag to every peer, so it takes one trip whatever the number
// of PEs. Epochs only grow and live in memory, so nothing is reset between barriers and a kernel
// can be replayed.
#pragma once

#include <anyshmem/copy.hpp>
#include <anyshmem/errand.hpp>
#include <anyshmem/order.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// A PE that is alone meets itself.
ANYSHMEM_HD unsigned peers_in(const Team& team) { return team.size > 1 ? team.size - 1 : 1; }

// On the host a flag has the team's signature below its epoch, so members that disagree never hear
// each other. Their long wait then finds out why (ledger.hpp), and agreeing costs nothing.
ANYSHMEM_HD std::uint64_t flag_for(const Team& team, std::uint64_t epoch) {
  return target::in_kernel() ? epoch : epoch << 32 | team.header().signature;
}

// A member's flag for the barrier after `passed` others. Cores fight over a cache line that several
// write, so on the host a member has two to itself. They take turns, so that one that is ahead does
// not take away a line that is being polled.
ANYSHMEM_HD std::uint64_t* flag_of(const Team& team, int member, std::uint64_t passed) {
  constexpr unsigned line = SlotLayout::kHostFlagBytes / 2 / sizeof(std::uint64_t);
  return team.arrived() + (target::in_kernel() ? member : (2 * member + passed % 2) * line);
}

// Where the caller polls that flag.
ANYSHMEM_HD const std::uint64_t* flag_from(const Team& team, int member, std::uint64_t passed) {
  std::uint64_t* const flag = flag_of(team, member, passed);
  return reads_in_place(team) ? team.on(member, flag) : flag;
}

ANYSHMEM_HD bool has_arrived(const Team& team, const std::uint64_t* flag, std::uint64_t passed) {
  const std::uint64_t seen = target::load_acquire(flag);
  return target::in_kernel() ? seen > passed : seen == flag_for(team, passed + 1);
}

// The next three are the parts of a barrier among near PEs, for a group that has synchronised. Its
// first members each deal with some of the peers, and only they need `passed`: the number of
// barriers that the team has been through.

// Each member reads a copy of the number that only it will advance, which saves a group sync.
template <class Group>
ANYSHMEM_HD std::uint64_t barriers_passed(Group group, const Team& team) {
  return group.rank() < peers_in(team) ? target::load_relaxed(team.entered() + group.rank()) : 0;
}

ANYSHMEM_HD unsigned flags_to_write(const Team& team) {
  return reads_in_place(team) ? 1 : peers_in(team);
}

// Where the i-th of them goes, or null.
ANYSHMEM_HD std::uint64_t* flag_to(const Team& team, unsigned i, std::uint64_t passed) {
  std::uint64_t* const own = flag_of(team, team.rank, passed);
  if (reads_in_place(team)) return own;
  // Idle lanes all look up one peer, since a GPU looks up different ones in turn.
  std::uint64_t* const flag = team.on(team.after_me(lesser(i + 1, peers_in(team))), own);
  return target::anew(i < peers_in(team) ? flag : nullptr);
}

// `flag` is the caller's first. Finding it ahead of the fence overlaps that with other waits.
template <class Group>
ANYSHMEM_HD void arrive(Group group, const Team& team, std::uint64_t passed, std::uint64_t* flag) {
  if (flag == nullptr) return;
  target::fence_release();  // The whole group's earlier accesses before the flags.
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank();; flag = flag_to(team, target::anew(i), passed)) {
    target::store_relaxed(flag, flag_for(team, passed + 1));
    // The host's group has one member.
    if (target::in_kernel() || i == 0) target::store_relaxed(team.entered() + i, passed + 1);
    i += group.size();
    if (i >= flags_to_write(team)) return;
  }
}

template <class Group>
ANYSHMEM_HD void arrive(Group group, const Team& team, std::uint64_t passed) {
  arrive(group, team, passed, flag_to(team, group.rank(), passed));
}

// An acquiring load holds up the next, so a kernel's lone thread loads a batch of flags and then
// acquires them all.
ANYSHMEM_HD void await_peers_alone(Call call, const Team& team, std::uint64_t passed) {
  ANYSHMEM_NO_UNROLL
  for (unsigned first = 1; first <= peers_in(team); first += kBatch) {
    const auto member = [&](unsigned i) {
      return team.after_me(lesser(first + i, peers_in(team)));
    };
    const auto has_come = [&](unsigned i) {
      return target::load_relaxed(team.arrived() + member(i)) > passed;
    };
    spin_and_serve(
        call,
        [&] {
          bool all = true;
          ANYSHMEM_UNROLL
          for (unsigned i = 0; i < kBatch; ++i) all &= has_come(i);
          return all;
        },
        [&] {
          unsigned i = 0;
          while (ANYSHMEM_GPU_PASS == 0 && i + 1 < kBatch && has_come(i)) ++i;
          return team.awaits(member(i), team.arrived());
        });
  }
  target::fence_acquire();  // The flags before whatever follows the barrier.
}

// `restore` is as for spin_and_serve.
template <class Group, class Restore = Nothing>
ANYSHMEM_HD void await_peers(Call call, Group group, const Team& team, std::uint64_t passed,
                             Restore restore = {}) {
  if (Group::kLanes == 1 && target::in_kernel() && team.size > 2) {
    return await_peers_alone(call, team, passed);
  }
  // A wave's idle lanes wait too. Otherwise they may stay apart from the others for good, and each
  // part then makes its trips to memory in turn.
  constexpr bool is_wave = std::is_same_v<Group, Wave>;
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank(); i - (is_wave ? group.rank() : 0) < peers_in(team);
       i += group.size()) {
    const int member = team.after_me(is_wave ? lesser(i + 1, peers_in(team)) : i + 1);
    const std::uint64_t* theirs = flag_from(team, member, passed);
    const auto poll = [&] {
      if constexpr (is_wave) {
        return group.in_step(i >= peers_in(team) || has_arrived(team, theirs, passed));
      } else {
        return has_arrived(team, theirs, passed);
      }
    };
    spin_and_serve(call, poll, [&] { return team.awaits(member, theirs); }, restore);
  }
#if !ANYSHMEM_GPU_PASS
  // The peers have left the lines of the next flags. Fetching those now halves that barrier.
  for (unsigned i = 0; !target::in_kernel() && !reads_in_place(team) && i < peers_in(team); ++i) {
    target::prefetch_to_write(team.on(team.after_me(i + 1), flag_of(team, team.rank, passed + 1)));
  }
#endif
  group.sync();  // Passes each member's acquire on to the others.
}

template <class Group>
ANYSHMEM_HD void sync_by_stores(Call call, Group group, const Team& team) {
  group.sync();
  const std::uint64_t passed = barriers_passed(group, team);
  arrive(group, team, passed);
  await_peers(call, group, team, passed);
}

// A wave's part in that barrier, if it has a lane for each peer and its own atomics on the flags.
// The peers may use either way.
//
// A fence would wait for the load of `passed`, so it adds to the flags and learns that meanwhile.
// Lanes that parted in the wait would be slow to meet again, so idle ones watch the last peer.
template <class Lanes>
ANYSHMEM_HD void meet_in_step(Call call, Lanes wave, const Team& team) {
  constexpr std::uint64_t one = 1;
  const unsigned i = lesser(wave.rank(), peers_in(team) - 1);
  const int member = team.after_me(i + 1);
  std::uint64_t* const flag = team.on(member, flag_of(team, team.rank, 0));
  const std::uint64_t* const theirs = flag_from(team, member, 0);
  target::fence_release();  // The whole group's earlier accesses before the flags.
  std::uint64_t passed = 0;
  if (wave.rank() < peers_in(team)) {
    target::post_atomic<AtomicOp::add>(flag, one);
    passed = target::fetch_atomic<AtomicOp::add>(team.entered() + i, one, one);
  }
  passed = wave.share(passed);
  spin_and_serve(
      call, [&] { return wave.in_step(has_arrived(team, theirs, passed)); },
      [&] { return team.awaits(member, theirs); });
}

template <class Group>
ANYSHMEM_HD void sync(Call call, Group group, const Team& team) {
#if ANYSHMEM_HAS_KERNELS
  if constexpr (Group::kLanes > 1 && target::kAtomicsAreCheap) {
    const bool has_atomics = choose_path(Access::atomic, Team::pool().segment) == Path::direct;
    if (ANYSHMEM_LIKELY(
            all_of(has_atomics, peers_in(team) <= lesser(group.size(), Group::kLanes)))) {
      group.sync();
      if (is_in_first_wave(group)) meet_in_step(call, FirstWave<Group>{}, team);
      return group.sync();  // Passes each lane's acquire on to the others.
    }
  }
#endif
  sync_by_stores(call, group, team);
}

enum class Meeting { sync, barrier };

// For any team. Among far PEs a sync is a barrier too.
template <Meeting Kind = Meeting::barrier, class Group>
ANYSHMEM_HD void barrier(Call call, Group group, const Team& team) {
  if (Kind == Meeting::barrier) finish_pending(call);
  if (uses_network()) {
    if (Kind == Meeting::barrier || team.has_far_members()) barrier_far(call, group, team.handle);
    if (team.has_far_members()) return;
  }
  sync(call, group, team);
}

ANYSHMEM_HD void enter_barrier([[maybe_unused]] Call call, [[maybe_unused]] const Team& team) {
#if !ANYSHMEM_GPU_PASS
  if (!target::in_kernel()) library::enter_barrier(call.name, team.handle.bits);
#endif
}

// The public calls, which do nothing for ROCSHMEM_TEAM_INVALID.
template <Meeting Kind, class Group>
ANYSHMEM_HD void meet(Call call, Group group, Handle handle) {
  if (handle.bits == 0) return require_init(call);
  const TraceSpan span(call);
  check_agreement(call, group, Argument::team, handle.bits);
  const Team team = require_team(call, handle);
  tally(group, Counter::barrier);
  const TeamClaim claim(call, group, team);
  enter_barrier(call, team);
  barrier<Kind>(call, group, team);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
