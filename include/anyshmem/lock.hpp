// Locks, first come first served. PE 0's copy of the word holds two counters: the tickets that have
// been drawn, and the one whose turn it is.
#pragma once

#include <anyshmem/atomics.hpp>
#include <anyshmem/order.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

class Lock {
 public:
  ANYSHMEM_HD Lock(Call call, long* word)
      : span_(call),
        call_(call),
        drawn_(reinterpret_cast<std::uint32_t*>(word)),
        served_(drawn_ + 1) {}

  ANYSHMEM_HD void set() const {
    const Draw drawn = draw();
    if (drawn.is_served) return;
    const std::uint32_t ticket = drawn.ticket;
    std::uint32_t seen = 0;
    spin_until(
        call_, [&] { return (seen = turn()) == ticket; },
        [&] { return Awaited{Awaited::lock, -1, address_of(drawn_), seen, ticket}; });
  }

  // 0 if the lock is now the caller's.
  ANYSHMEM_HD int test() const {
    const std::uint32_t free = turn();
    return fetch_word<AtomicOp::compare_swap>(call_, drawn_, kHome, free + 1, free) == free ? 0 : 1;
  }

  ANYSHMEM_HD void clear() const {
    quiet(call_);  // The holder's accesses before the next turn.
    post_word<AtomicOp::add>(call_, served_, kHome, 1U);
  }

 private:
  static constexpr int kHome = 0;

  struct Draw {
    std::uint32_t ticket;
    bool is_served;  // As far as is known.
  };

  // Over the network, a first look at the turn shares the trip. Its reply comes after the ticket,
  // which the network's stand-in does not promise.
  ANYSHMEM_HD Draw draw() const {
#if !ANYSHMEM_GPU_PASS
    const Gathering in_one_message(call_);
    if (std::uint32_t ticket = 0;
        !reorders() && starts_far<AtomicOp::add>(call_, &ticket, drawn_, kHome, 1U, 0U)) {
      const std::uint32_t seen = turn();
      return {ticket, seen == ticket};
    }
#endif
    return {fetch_word<AtomicOp::add>(call_, drawn_, kHome, 1U, 0U), false};
  }

  // Acquires what the last holder released.
  ANYSHMEM_HD std::uint32_t turn() const {
    return fetch_word<AtomicOp::read>(call_, served_, kHome, 0U, 0U);
  }

  TraceSpan span_;
  Call call_;
  std::uint32_t* drawn_;
  std::uint32_t* served_;
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
