// A barrier that can time out. Its PE has still arrived, so it stays open, and the next call goes
// on waiting for the same one.
#pragma once

#include <anyshmem/barrier.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// These return whether the barrier has been passed.

ANYSHMEM_HD bool try_near_barrier(Call call, const Team& team, Deadline deadline) {
  if (team.header().open_barrier == kNoneOpen) {
    if (uses_network()) finish_far({call.name, 0, kEveryContext});
    arrive(Thread{}, team, barriers_passed(Thread{}, team));
    team.header().open_barrier = kWaiting;
  }
  const std::uint64_t passed = barriers_passed(Thread{}, team) - 1;
  unsigned peers = 0;
  return spin_within(call, deadline, [&] {
    while (peers < peers_in(team) &&
           has_arrived(team, flag_from(team, team.after_me(peers + 1), passed), passed)) {
      ++peers;
    }
    return peers == peers_in(team);
  });
}

// A thread of the library's goes through it, however long that takes.
ANYSHMEM_HD bool try_far_barrier(Call call, const Team& team, Deadline deadline) {
  std::uint32_t& open = team.header().open_barrier;
#if !ANYSHMEM_GPU_PASS
  if (!target::in_kernel()) {
    if (target::load_acquire(&open) == kNoneOpen)
      library::start_barrier_far(call, team.handle.bits);
    return spin_within(call, deadline, [&] { return target::load_acquire(&open) == kPassed; });
  }
#endif
  const auto mark = [](std::uint64_t errand) { return static_cast<std::uint32_t>(2 * errand + 1); };
  if (open == kNoneOpen) {
    open = mark(submit(call, QueueSlot::errand,
                       [&](QueueSlot& slot) { write_barrier(slot, team.handle, true); }));
  }
  return spin_within(call, deadline, [&] { return mark(errands_done(team.handle)) == open; });
}

template <class Group>
ANYSHMEM_HD int meet_within(Call call, Group group, Handle handle, double seconds) {
  require_init(call);
  const TraceSpan span(call);
  check_agreement(call, group, Argument::team, handle.bits);
  if (!is_team(handle)) return rocshmem::ROCSHMEM_ERROR;
  const Team team(handle);
  const TeamClaim claim(call, group, team, true);
  bool is_passed = false;
  group.sync();  // The first member's fence covers the others' stores.
  if (group.rank() == 0) {
    const Deadline deadline(seconds);
    const bool is_new = target::load_acquire(&team.header().open_barrier) == kNoneOpen;
    if (is_new) {
      tally(group, Counter::barrier);
      enter_barrier(call, team);
      finish_pending(call);
    }
    is_passed = team.has_far_members() ? try_far_barrier(call, team, deadline)
                                       : try_near_barrier(call, team, deadline);
    if (is_passed) team.header().open_barrier = kNoneOpen;
    if (target::in_kernel() && is_new != is_passed) {
      target::store_relaxed<std::uint8_t>(target::view().mailbox->open_barriers + handle.slot(),
                                          is_passed ? 0 : 1);
    }
  }
  // Sharing the result passes the acquire on.
  return group.share(is_passed ? 1 : 0) != 0 ? rocshmem::ROCSHMEM_SUCCESS
                                             : rocshmem::ROCSHMEM_TIMED_OUT;
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
