// Signals: a put followed by an atomic that its receiver cannot see first.
#pragma once

#include <anyshmem/atomics.hpp>
#include <anyshmem/order.hpp>
#include <anyshmem/rma.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_HD void check_signal_op(Call call, int op) {
  if (op != rocshmem::ROCSHMEM_SIGNAL_SET && op != rocshmem::ROCSHMEM_SIGNAL_ADD) {
    refuse_value(call, Misuse::bad_signal_op, op);
  }
}

// These two follow whatever stores the caller has made, or has synchronised with.
ANYSHMEM_HD void send_signal(Call call, Signal signal, Route remote) {
  target::fence_acq_rel();  // The data before the signal.
  if (signal.op == rocshmem::ROCSHMEM_SIGNAL_SET) {
    post_word<AtomicOp::swap>(call, remote, signal.value);
  } else {
    post_word<AtomicOp::add>(call, remote, signal.value);
  }
}

ANYSHMEM_HD void send_signal(Call call, Signal signal, int pe) {
  check_signal_op(call, signal.op);
  // The route is found while the data is on its way.
  with_route(call, Access::atomic, signal.address, sizeof signal.value, pe,
             [=](Route remote) ANYSHMEM_IN_PLACE { send_signal(call, signal, remote); });
}

template <class Group>
ANYSHMEM_D void put_signal(Call call, Group group, void* dest, const void* source,
                           std::size_t bytes, Signal signal, int pe, Done done) {
  transfer<Direction::put>(call, group, dest, source, bytes, pe, done);
  check_agreement(call, group, Argument::signal, signal.address);
  check_agreement(call, group, Argument::signal, signal.value);
  check_agreement(call, group, Argument::signal, signal.op);
  if (group.rank() == 0) {
    if (bytes != 0) fence_postponed(call, dest);
    send_signal(call, signal, pe);
  }
  group.sync();  // Any member's fence or quiet now covers the signal too.
}

template <class Group>
ANYSHMEM_D std::uint64_t fetch_signal(Group group, const std::uint64_t* address) {
  target::yield_lane();
  // Rank 0 acquires, and sharing the value passes that on.
  return group.share(group.rank() == 0 ? target::load_acquire(address) : 0);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
