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

// Synchronises the group on entry and on exit. The errand waits for other PEs' kernels, so it holds
// no slot of the queue meanwhile.
template <class Group>
ANYSHMEM_HD void run_errand(Call call, Group group, const Errand& errand) {
  group.sync();
  if (group.rank() == 0) {
    const std::uint64_t number =
        submit(call, QueueSlot::errand, [&](QueueSlot& slot) { slot.errand_request = errand; });
    const std::uint64_t* done =
        target::view().mailbox->errands_done + Handle::of(errand.request.team).slot();
    spin_and_serve(call, [&] { return target::load_acquire(done) == number; });
  }
  group.sync();  // Passes the acquire on.
}

// Completes every context on the network. If the team has far members it then meets them all.
template <class Group>
ANYSHMEM_HD_RARE void barrier_far(Call call, Group group, Handle team) {
#if !ANYSHMEM_GPU_PASS
  if (!target::in_kernel()) return library::barrier_far(call, team.bits);
#endif
  Errand errand{};
  errand.request.team = team.team();
  errand.is_barrier = true;
  run_errand(call, group, errand);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
