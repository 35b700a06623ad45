// Work that one agent executes for another: the CPU for kernels, and the GPU for the host.
//
// The host leaves its own in the ring, and launches the library's kernel. That may find no room on
// the GPU, or the driver may hold it back until the program's kernel has ended, which may be
// waiting for that very work. So a thread that has waited long empties the ring too.
#pragma once

#include <anyshmem/copy.hpp>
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

// A word at a time, which is slow but takes few registers. The group's size is a power of two.
template <class Group>
ANYSHMEM_HD void copy_plainly(Group group, const Ring::Entry& entry) {
  const unsigned width = entry.width;
  const unsigned row_bits = lesser(bits_for(group.size()), bits_for(entry.run) - bits_for(width));
  const unsigned step = width << row_bits;
  const unsigned first = group.rank() % (1U << row_bits) * width;
  ANYSHMEM_NO_UNROLL
  for (unsigned row = group.rank() >> row_bits; row < entry.rows.count;
       row += group.size() >> row_bits) {
    char* to = entry.to + row * entry.rows.to + first;
    const char* from = entry.from + row * entry.rows.from + first;
    ANYSHMEM_NO_UNROLL
    for (auto left = static_cast<int>(entry.run - first); left > 0;
         left -= static_cast<int>(step), to += step, from += step) {
      with_word(width, [&](auto word) {
        write_word<Direction::put>(to, read_word<Direction::get, decltype(word)>(from));
      });
    }
  }
}

// The ring's lock among the GPU's threads.
enum RingLock : std::uint32_t { kHeldByWaiter = 1, kWantedByLibrary = 2 };

// Executes what has been posted, until `copy(entry)` declines one. The caller holds the lock.
// Returns false if the host is doing so.
template <class Group, class Copy>
ANYSHMEM_HD bool serve_ring(Group group, Ring& ring, Copy copy) {
  const bool leads = group.rank() == 0;
  std::uint32_t next = 0;
  std::uint32_t end = 0;
  bool is_free = true;
  if (leads) {
    // The last holder's work before this, and a launch's beginning before the load of `posted`.
    target::fence_seq_cst();
    if (target::view().has_network) {
      target::store_relaxed(&ring.gpu_serves, 1U);
      target::fence_seq_cst();  // That store before this load; the host does the reverse.
      is_free = target::load_acquire(&ring.host_serves) == 0;
    }
    next = target::load_relaxed(&ring.done);
    end = is_free ? target::load_acquire(&ring.posted) : next;
  }
  next = group.share(next);
  end = group.share(end);
  ANYSHMEM_NO_UNROLL
  while (next != end) {
    const Ring::Entry& entry = ring.entries[next % Ring::kEntries];
    if (entry.run != 0) {
      if (!copy(entry)) break;
      target::drain_stores();
    } else if (leads) {
      const std::uint64_t old = execute(entry.request);
      if (entry.reply != nullptr) target::store_relaxed(entry.reply, old);
    }
    ++next;
    group.sync();
    if (leads) {
      target::fence_acq_rel();  // The entry's work before the count, and before the next.
      target::store_relaxed(&ring.done, next);
    }
    group.sync();
  }
  if (leads && target::view().has_network) {
    target::fence_acq_rel();  // The count before the host may serve.
    target::store_relaxed(&ring.gpu_serves, 0U);
  }
  if (leads) target::fence_acq_rel();  // All of this before the lock is free.
  return group.share(is_free ? 1 : 0) != 0;
}

// For a thread of the program's kernel. It leaves copies to the library's unless that is overdue.
ANYSHMEM_HD void help_with_ring(Ring& ring, std::uint32_t& lock) {
  if (target::fetch_atomic<AtomicOp::compare_swap, std::uint32_t>(&lock, kHeldByWaiter, 0) != 0) {
    return;
  }
  const auto copy_if_overdue = [&](const Ring::Entry& entry) ANYSHMEM_IN_PLACE {
    if (target::load_relaxed(&ring.overdue) != target::load_relaxed(&ring.begun) + 1) return false;
    copy_plainly(Thread{}, entry);
    return true;
  };
  if (target::load_relaxed(&ring.done) != target::load_relaxed(&ring.posted)) {
    serve_ring(Thread{}, ring, copy_if_overdue);
  }
  target::post_atomic<AtomicOp::bit_and, std::uint32_t>(&lock, kWantedByLibrary);
}

struct Nothing {
  ANYSHMEM_HD void operator()() const {}
};

// A wait that may depend on the ring, here or on another PE. Serving that takes many registers, and
// may have those of whatever `restore` sets afresh.
template <class Poll, class Describe, class Restore = Nothing>
ANYSHMEM_HD void spin_and_serve(Call call, Poll poll, Describe describe, Restore restore = {}) {
  spin_until(call, poll, describe, [&]() ANYSHMEM_IN_PLACE {
    if (target::in_kernel() && target::view().kernels_on_gpu) {
      help_with_ring(target::view().mailbox->ring, target::view().queue_turns->ring_lock);
      restore();
    }
  });
}

// Returns whether `poll` came true, which has one more chance once the deadline has passed.
template <class Poll>
ANYSHMEM_HD bool spin_within(Call call, Deadline deadline, Poll poll) {
  bool is_true = false;
  const auto poll_or_give_up = [&] {
    const bool is_last = deadline.has_passed();
    is_true = poll();
    return is_true || is_last;
  };
  spin_and_serve(call, poll_or_give_up, Unreported{});
  return is_true;
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
