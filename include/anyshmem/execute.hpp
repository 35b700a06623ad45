// Atomics that one agent executes for another: the CPU for kernels, and the GPU for the host.
//
// The host leaves its own in the mailbox, and launches the library's kernel. A grid may fill the
// GPU and be waiting for those very atomics, so a thread that has waited long executes them too.
#pragma once

#include <anyshmem/spin.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class W>
ANYSHMEM_HD W execute_on_word(const AtomicRequest& request) {
  W* at = static_cast<W*>(request.address);
  const auto operand = static_cast<W>(request.operand);
  const auto expected = static_cast<W>(request.expected);
  switch (request.op) {
    case AtomicOp::swap:
      return target::fetch_atomic<AtomicOp::swap>(at, operand, expected);
    case AtomicOp::compare_swap:
      return target::fetch_atomic<AtomicOp::compare_swap>(at, operand, expected);
    case AtomicOp::add:
      return target::fetch_atomic<AtomicOp::add>(at, operand, expected);
    case AtomicOp::bit_and:
      return target::fetch_atomic<AtomicOp::bit_and>(at, operand, expected);
    case AtomicOp::bit_or:
      return target::fetch_atomic<AtomicOp::bit_or>(at, operand, expected);
    case AtomicOp::bit_xor:
      return target::fetch_atomic<AtomicOp::bit_xor>(at, operand, expected);
    case AtomicOp::read:
      break;
  }
  return target::fetch_atomic<AtomicOp::read>(at, operand, expected);
}

// Returns the earlier value.
ANYSHMEM_HD std::uint64_t execute(const AtomicRequest& request) {
  return request.bytes == sizeof(std::uint64_t) ? execute_on_word<std::uint64_t>(request)
                                                : execute_on_word<std::uint32_t>(request);
}

// Executes all that the host has posted, in order. Returns false if another thread is doing so.
ANYSHMEM_HD bool serve_host(HostAtomics& atomics, std::uint32_t& lock) {
  if (target::fetch_atomic<AtomicOp::swap>(&lock, 1U, 0U) != 0) return false;
  target::fence_acq_rel();  // The last holder's atomics and count before these.
  ANYSHMEM_NO_UNROLL
  for (std::uint64_t next = target::load_relaxed(&atomics.done);
       next != target::load_acquire(&atomics.posted);) {
    const HostAtomics::Entry& entry = atomics.entries[next % HostAtomics::kEntries];
    const std::uint64_t old = execute(entry.request);
    if (entry.reply != nullptr) target::store_relaxed(entry.reply, old);
    target::fence_acq_rel();  // The atomic and its reply before the count, and before the next.
    target::store_relaxed(&atomics.done, ++next);
  }
  target::fence_acq_rel();  // The count before the lock is free.
  target::store_relaxed(&lock, 0U);
  return true;
}

// The library's kernel. It takes in whatever was posted before the host saw that it had begun.
ANYSHMEM_HD void serve_host_for_launch(HostAtomics& atomics, std::uint32_t& lock,
                                       std::uint64_t launch) {
  target::store_relaxed(&atomics.begun, launch);
  target::fence_seq_cst();  // That store before the load of `posted`; the host does the reverse.
  while (!serve_host(atomics, lock)) {
  }
}

// A wait that may depend on such an atomic, here or on another PE.
template <class Poll>
ANYSHMEM_HD void spin_and_serve(Call call, Poll poll) {
  constexpr unsigned polls_between_looks = 256;
  unsigned polls = 0;
  spin_until(call, [&] {
    if (poll()) return true;
    if (target::in_kernel() && ANYSHMEM_UNLIKELY(++polls % polls_between_looks == 0) &&
        target::view().has_gpu) {
      serve_host(target::view().mailbox->host_atomics,
                 target::view().queue_turns->host_atomics_lock);
    }
    return false;
  });
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
