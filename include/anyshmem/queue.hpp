// The kernels' end of the queue to the service thread.
//
// A caller draws a ticket, which names a slot and a lap. It waits until the slot's earlier laps
// are over, which is the back-pressure; then it writes its request, waits for the answer and hands
// the slot on. The service thread takes requests in ticket order, and no answer waits for a kernel.
// A ticket waits only for earlier ones, and their holders are already running, so a grid of any
// size makes progress. Lanes in lockstep wait as one, and so they draw consecutive tickets.
#pragma once

#include <anyshmem/execute.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_HD QueueSlot& slot_of(std::uint32_t ticket) {
  return target::view().mailbox->slots[ticket % kQueueSlots];
}

ANYSHMEM_HD std::uint32_t& turn_of(std::uint32_t ticket) {
  return target::view().queue_turns->turns[ticket % kQueueSlots];
}

// The first ticket of its lap.
ANYSHMEM_HD std::uint32_t lap_of(std::uint32_t ticket) { return ticket - ticket % kQueueSlots; }

ANYSHMEM_HD bool is_answered(std::uint32_t ticket) {
  return target::load_acquire(&slot_of(ticket).answered) == ticket + 1;
}

// `write(slot)` fills in the request. Returns its ticket.
template <class Write>
ANYSHMEM_HD std::uint32_t send_request(Call call, QueueSlot::Kind kind, Write write) {
  const Tickets tickets = target::draw_tickets(&target::view().queue_turns->next_ticket);
  spin_until(
      call, [&] { return target::load_acquire(&turn_of(tickets.mine)) == lap_of(tickets.mine); },
      Unreported{});
  QueueSlot& slot = slot_of(tickets.mine);
  slot.context = call.context;
  slot.burst = tickets.first;
  slot.kind = kind;
  write(slot);
  target::fence_acq_rel();  // The request, and the caller's earlier stores, before `sent`.
  target::store_relaxed(&slot.sent, tickets.mine + 1);
  return tickets.mine;
}

// `read(slot)` takes the answer. By then the service thread has the request in its place among the
// context's, so fences need not watch the queue.
template <class Write, class Read>
ANYSHMEM_HD void submit(Call call, QueueSlot::Kind kind, Write write, Read read) {
  std::uint32_t ticket = send_request(call, kind, write);
  // Anew, or the addresses that follow from it would take registers all through the wait.
  spin_and_serve(call, [&] { return is_answered(target::anew(ticket)); }, Unreported{});
  ticket = target::anew(ticket);
  read(slot_of(ticket));
  target::fence_acq_rel();  // The answer is read before the next lap can overwrite it.
  target::store_relaxed(&turn_of(ticket), lap_of(ticket) + kQueueSlots);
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

ANYSHMEM_HD void write_report(QueueSlot& slot, Call call, Misuse misuse) {
  slot.what_failed = {misuse, call.team};
  copy_name(slot.data, call.name);
}

// The service thread prints the report and ends the job.
ANYSHMEM_HD void queue_report(Call call, Misuse misuse) {
  const std::uint32_t ticket = send_request(
      call, QueueSlot::report, [&](QueueSlot& slot) { write_report(slot, call, misuse); });
  spin_until(call, [&] { return is_answered(ticket); }, Unreported{});
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
