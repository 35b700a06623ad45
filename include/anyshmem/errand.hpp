// A kernel hands a barrier or collective with far members to the host, whose algorithms know how
// PEs lie on machines. That keeps them out of every kernel that never needs them.
#pragma once

#include <anyshmem/far.hpp>
#include <anyshmem/team.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Where a put goes that holds the source of a team's next errand.
inline constexpr unsigned kUploadSegment = kSegmentCount;
inline constexpr unsigned kUploadBits = 32;

ANYSHMEM_HD char* upload_address(Handle team) {
  return FarAddress{0, kUploadSegment, std::size_t{team.slot()} << kUploadBits}.pointer();
}

ANYSHMEM_HD std::uint64_t errands_done(Handle team) {
  return target::load_acquire(target::view().mailbox->errands_done + team.slot());
}

ANYSHMEM_HD void write_barrier(QueueSlot& slot, Handle team, bool is_timed) {
  slot.errand_request.request.team = team.team();
  slot.errand_request.is_barrier = true;
  slot.errand_request.is_uploaded = false;
  slot.errand_request.is_timed = is_timed;
}

// Synchronises the group on entry and on exit. The errand waits for other PEs' kernels, so it holds
// no slot of the queue meanwhile.
template <class Group, class Write>
ANYSHMEM_HD void hand_over(Call call, Group group, Handle team, Write write) {
  group.sync();
  if (group.rank() == 0) {
    const std::uint64_t number = submit(call, QueueSlot::errand, write);
    spin_and_serve(
        call, [&] { return errands_done(team) == number; },
        [&] { return Awaited{Awaited::errand, -1, team.bits}; });
  }
  group.sync();  // Passes the acquire on.
}

template <class Group>
ANYSHMEM_HD void run_errand(Call call, Group group, const Errand& errand) {
  hand_over(call, group, Handle::of(errand.request.team),
            [&](QueueSlot& slot) { slot.errand_request = errand; });
}

// Completes every context on the network. If the team has far members it then meets them all.
template <class Group>
ANYSHMEM_HD_RARE void barrier_far(Call call, Group group, Handle team) {
#if !ANYSHMEM_GPU_PASS
  if (calls_network_itself()) {
    group.sync();  // Every member has issued its operations.
    if (group.rank() == 0) library::barrier_far(call, team.bits);
    return;
  }
#endif
  hand_over(call, group, team, [&](QueueSlot& slot) { write_barrier(slot, team, false); });
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
