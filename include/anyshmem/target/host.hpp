// The CPU: host threads, and the fibers of the CPU target.
#pragma once

#include <sched.h>

#include <anyshmem/library.hpp>
#include <anyshmem/words.hpp>

#ifdef ANYSHMEM_CPU_LANES
#include <anyshmem/cpu/lanes.hpp>
#endif

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {
namespace target {

ANYSHMEM_HD const HostView& view() { return library::view; }

// Another thread may be growing the heap.
ANYSHMEM_HD std::size_t size_of(const Segment<kMaxNearPes>& segment) {
  return __atomic_load_n(&segment.size, __ATOMIC_RELAXED);
}

#ifdef ANYSHMEM_CPU_LANES
inline bool in_kernel() { return cpu::in_kernel; }
inline void yield_lane() {
  if (in_kernel()) cpu::yield();
}
inline void idle_lane(std::int64_t& since) { cpu::idle(since); }
// All of it is, but this much takes the paths that a GPU's would.
inline bool is_global(const void* address) { return !cpu::is_dynamic_shared(address); }
#else
ANYSHMEM_HD constexpr bool in_kernel() { return false; }
ANYSHMEM_HD void yield_lane() {}
ANYSHMEM_HD void idle_lane(std::int64_t& /*since*/) {}
ANYSHMEM_HD constexpr bool is_global(const void* /*address*/) { return true; }
#endif

ANYSHMEM_HD bool any_lane(bool value) { return value; }

ANYSHMEM_HD void give_way() {
  if (in_kernel()) {
    std::int64_t since = 0;
    idle_lane(since);
    return;
  }
  if (view().has_network) library::lend_a_hand();
  if (view().crowded) sched_yield();
}

ANYSHMEM_HD void pace_reads() {
  constexpr unsigned kReadsPerYield = 1024;
  yield_lane();
  if (ANYSHMEM_UNLIKELY(view().crowded)) {
    static thread_local unsigned reads = 0;
    if (++reads % kReadsPerYield == 0) sched_yield();
  }
}

ANYSHMEM_HD std::uint64_t nanoseconds() { return library::nanoseconds(); }

class Backoff {
 public:
  template <class Chore>
  ANYSHMEM_HD void pause(Call call, Chore chore) {
    ++polls_;
    if (in_kernel()) {
      idle_lane(since_);
    } else if (polls_ <= kEagerPolls && !view().crowded && !view().has_network) {
      if (polls_ <= kHastyPolls) return;
#if defined(__x86_64__)
      asm volatile("pause");
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
      return;
    } else {
      library::idle(call, since_);
    }
    if (polls_ % kSlowPollsBetweenChores == 0) chore();
  }

 private:
  // A pause takes half as long as a line does to change cores.
  static constexpr unsigned kHastyPolls = 512;
  static constexpr unsigned kEagerPolls = 1024;
  // Each can take milliseconds, if thousands of lanes share a core.
  static constexpr unsigned kSlowPollsBetweenChores = 32;

  std::uint64_t polls_ = 0;
  std::int64_t since_ = 0;
};

template <class W>
ANYSHMEM_HD W load_relaxed(const W* from) {
  if constexpr (std::is_same_v<W, Chunk>) {
    return {load_relaxed(&from->low), load_relaxed(&from->high)};
  } else {
    return __atomic_load_n(from, __ATOMIC_ACQUIRE);  // Keeps a get before what follows, as on x86.
  }
}

template <class W>
ANYSHMEM_HD void store_relaxed(W* to, W value) {
  if constexpr (std::is_same_v<W, Chunk>) {
    store_relaxed(&to->low, value.low);
    store_relaxed(&to->high, value.high);
  } else {
    __atomic_store_n(to, value, __ATOMIC_RELAXED);
  }
}

ANYSHMEM_HD Chunk load_halves(const Chunk* from) { return load_relaxed(from); }
ANYSHMEM_HD void store_halves(Chunk* to, Chunk value) { store_relaxed(to, value); }

template <class W>
ANYSHMEM_HD W load_acquire(const W* from) {
  return __atomic_load_n(from, __ATOMIC_ACQUIRE);
}

template <AtomicOp Op, class W>
ANYSHMEM_HD W fetch_atomic(W* at, W operand, [[maybe_unused]] W expected) {
  constexpr int order = __ATOMIC_ACQ_REL;
  if constexpr (Op == AtomicOp::read) return load_acquire(at);
  if constexpr (Op == AtomicOp::swap) return __atomic_exchange_n(at, operand, order);
  if constexpr (Op == AtomicOp::add) return __atomic_fetch_add(at, operand, order);
  if constexpr (Op == AtomicOp::bit_and) return __atomic_fetch_and(at, operand, order);
  if constexpr (Op == AtomicOp::bit_or) return __atomic_fetch_or(at, operand, order);
  if constexpr (Op == AtomicOp::bit_xor) return __atomic_fetch_xor(at, operand, order);
  if constexpr (Op == AtomicOp::compare_swap) {
    __atomic_compare_exchange_n(at, &expected, operand, false, order, __ATOMIC_ACQUIRE);
  }
  return expected;
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_atomic(W* at, W operand) {
  if constexpr (Op == AtomicOp::swap) {
    __atomic_store_n(at, operand, __ATOMIC_RELEASE);
  } else {
    fetch_atomic<Op>(at, operand, W{});
  }
}

ANYSHMEM_HD std::size_t anew(std::size_t number) { return number; }

ANYSHMEM_HD Tickets draw_tickets(std::uint32_t* next) {
  const auto ticket = fetch_atomic<AtomicOp::add, std::uint32_t>(next, 1, 0);
  return {ticket, ticket};
}

// It also hides which objects these are, or g++ warns of wide accesses on paths that cannot run.
ANYSHMEM_HD void untype(char*& to, const char*& from) {
  asm volatile("" : "+r"(to), "+r"(from)::"memory");
}

ANYSHMEM_HD void untype() { asm volatile("" ::: "memory"); }

ANYSHMEM_HD unsigned leading_zeros(unsigned number) { return __builtin_clz(number); }

ANYSHMEM_HD void prefetch(const void* address) { __builtin_prefetch(address); }

// On x86 a compiler emits this only for a named CPU, though every 64-bit one takes it.
ANYSHMEM_HD void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" ::"r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

ANYSHMEM_HD void drain_stores() {}

ANYSHMEM_HD void fence_acquire() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

ANYSHMEM_HD void fence_release() {
#if defined(__x86_64__)
  // Streaming stores too, and those to a GPU's memory, which x86 does not keep in order.
  asm volatile("sfence" ::: "memory");
#endif
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

ANYSHMEM_HD void fence_acq_rel() {
  fence_release();
  fence_acquire();
}

ANYSHMEM_HD void fence_seq_cst() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
