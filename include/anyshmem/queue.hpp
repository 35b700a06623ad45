// The kernels' end of the queue to the service thread.
//
// A caller draws a ticket, which names a slot and a lap. It waits until the slot's earlier laps
// are over, which is the back-pressure; then it writes its request, waits for the answer and hands
// the slot on. The service thread answers in ticket order. A ticket waits only for earlier ones,
// and their holders are already running, so a grid of any size makes progress.
#pragma once

#include <anyshmem/spin.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// `write(slot)` fills in the request. It is complete on return, so fences need not watch the queue.
template <class Write>
ANYSHMEM_HD std::uint64_t submit(Call call, Write write) {
  QueueTurns& turns = *target::view().queue_turns;
  const auto ticket =
      target::fetch_atomic<AtomicOp::add>(&turns.next_ticket, std::uint64_t{1}, std::uint64_t{0});
  QueueSlot& slot = target::view().mailbox->slots[ticket % kQueueSlots];
  std::uint64_t& laps = turns.laps[ticket % kQueueSlots];

  bool sent = false;
  std::uint64_t reply = 0;
  // All steps share one loop, since a lane may be waiting for the slot of a lane in lockstep.
  spin_until(call, [&] {
    if (!sent) {
      if (target::load_acquire(&laps) != ticket / kQueueSlots) return false;
      write(slot);
      target::fence_acq_rel();  // The request, and the caller's earlier puts, before `sent`.
      target::store_relaxed(&slot.sent, ticket + 1);
      sent = true;
    }
    if (target::load_acquire(&slot.answered) != ticket + 1) return false;
    reply = target::load_relaxed(&slot.reply);
    target::fence_acq_rel();  // The reply is read before the next lap can overwrite it.
    target::store_relaxed(&laps, ticket / kQueueSlots + 1);
    return true;
  });
  return reply;
}

ANYSHMEM_HD std::uint64_t queue_atomic(Call call, AtomicRequest request) {
  return submit(call, [&](QueueSlot& slot) {
    slot.kind = QueueSlot::atomic;
    slot.request = request;
  });
}

// The service thread prints the report and ends the job.
ANYSHMEM_HD void queue_report(Call call, Misuse misuse) {
  submit(call, [&](QueueSlot& slot) {
    slot.kind = QueueSlot::report;
    slot.misuse = misuse;
    slot.team = call.team;
    std::size_t length = 0;
    ANYSHMEM_NO_UNROLL
    for (; call.name[length] != '\0' && length + 1 < sizeof slot.call; ++length) {
      slot.call[length] = call.name[length];
    }
    slot.call[length] = '\0';
  });
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
