// The kernels' end of the queue to the service thread.
//
// A caller draws a ticket, which names a slot and a lap. It waits until the slot's earlier laps
// are over, which is the back-pressure; then it writes its request, waits for the answer and hands
// the slot on. The service thread takes requests in ticket order, and no answer waits for a kernel.
// A ticket waits only for earlier ones, and their holders are already running, so a grid of any
// size makes progress.
#pragma once

#include <anyshmem/spin.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// `write(slot)` fills in the request, and `read(slot)` takes the answer. By then the service thread
// has the request in its place among the context's, so fences need not watch the queue.
template <class Write, class Read>
ANYSHMEM_HD void submit(Call call, QueueSlot::Kind kind, Write write, Read read) {
  QueueTurns& turns = *target::view().queue_turns;
  const Tickets tickets = target::draw_tickets(&turns.next_ticket);
  const std::uint64_t ticket = tickets.mine;
  QueueSlot& slot = target::view().mailbox->slots[ticket % kQueueSlots];
  std::uint64_t& laps = turns.laps[ticket % kQueueSlots];

  bool sent = false;
  // All steps share one loop, since a lane may be waiting for the slot of a lane in lockstep.
  spin_until(call, [&] {
    if (!sent) {
      if (target::load_acquire(&laps) != ticket / kQueueSlots) return false;
      slot.context = call.context;
      slot.burst = tickets.first;
      slot.kind = kind;
      write(slot);
      target::fence_acq_rel();  // The request, and the caller's earlier stores, before `sent`.
      target::store_relaxed(&slot.sent, ticket + 1);
      sent = true;
    }
    if (target::load_acquire(&slot.answered) != ticket + 1) return false;
    read(slot);
    target::fence_acq_rel();  // The answer is read before the next lap can overwrite it.
    target::store_relaxed(&laps, ticket / kQueueSlots + 1);
    return true;
  });
}

// Returns the slot's `reply`.
template <class Write>
ANYSHMEM_HD std::uint64_t submit(Call call, QueueSlot::Kind kind, Write write) {
  std::uint64_t reply = 0;
  submit(call, kind, write, [&](QueueSlot& slot) { reply = target::load_relaxed(&slot.reply); });
  return reply;
}

ANYSHMEM_HD std::uint64_t queue_atomic(Call call, AtomicRequest request, Done done) {
  return submit(call, QueueSlot::atomic, [&](QueueSlot& slot) {
    slot.done = done;
    slot.atomic_request = request;
  });
}

// The service thread prints the report and ends the job.
ANYSHMEM_HD void queue_report(Call call, Misuse misuse) {
  submit(call, QueueSlot::report, [&](QueueSlot& slot) {
    slot.what_failed = {misuse, call.team};
    std::size_t length = 0;
    ANYSHMEM_NO_UNROLL
    for (; call.name[length] != '\0' && length + 1 < sizeof slot.data; ++length) {
      slot.data[length] = call.name[length];
    }
    slot.data[length] = '\0';
  });
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
