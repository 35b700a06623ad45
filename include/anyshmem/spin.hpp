// The one wait loop.
#pragma once

#include <anyshmem/target.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// In place of a description, for a wait that has a deadline or that the library watches otherwise.
struct Unreported {};

class Deadline {
 public:
  // What is not positive has passed already.
  ANYSHMEM_HD explicit Deadline(double seconds)
      : end_(target::nanoseconds() +
             static_cast<std::uint64_t>(seconds > 0 ? lesser(seconds, kLongest) * 1e9 : 0)) {}

  ANYSHMEM_HD bool has_passed() const { return target::nanoseconds() >= end_; }

 private:
  static constexpr double kLongest = 1e9;

  std::uint64_t end_;
};

template <std::size_t Size>
ANYSHMEM_HD void copy_name(char (&to)[Size], const char* name) {
  unsigned length = 0;
  ANYSHMEM_NO_UNROLL
  for (; name[length] != '\0' && length + 1 < Size; ++length) to[length] = name[length];
  to[length] = '\0';
}

ANYSHMEM_HD void name_waiter(Stall& stall, const char* name, std::uint32_t age) {
  stall.age = age;
  stall.waiter = target::in_kernel() ? Stall::kernel : Stall::host;
#if ANYSHMEM_GPU_PASS || defined(ANYSHMEM_CPU_LANES)
  stall.work_group[0] = blockIdx.x;
  stall.work_group[1] = blockIdx.y;
  stall.work_group[2] = blockIdx.z;
#endif
  copy_name(stall.call, name);
}

#if !ANYSHMEM_GPU_PASS
ANYSHMEM_HD_RARE void post_from_cpu(const char* name, std::uint32_t age, Awaited awaited) {
  Stall stall{};
  stall.awaited = awaited;
  name_waiter(stall, name, age);
  library::post_stall(stall);
}
#endif

// `since` starts at zero and belongs to one wait. It is inline, or what `describe` refers to would
// have to be kept in memory.
template <class Describe>
ANYSHMEM_HD void post_if_long(Call call, std::uint32_t& since, Describe describe) {
  const auto now = static_cast<std::uint32_t>(target::nanoseconds() >> Stall::kTickBits) | 1;
  if (since == 0) since = now;
  if (ANYSHMEM_LIKELY(now - since < Stall::kLeastAge)) return;
#if ANYSHMEM_GPU_PASS
  // Anew, or the addresses would be worked out ahead of the loop, and take registers all through
  // it.
  const auto index =
      static_cast<unsigned>(target::anew(blockIdx.x) + address_of(call.name)) % StallSlot::kCount;
  // However many threads wait, one for each slot crosses the bus in a period.
  std::uint32_t* const last = target::view().queue_turns->stall_periods + index;
  const std::uint32_t period = now / Stall::kPeriod;
  if (target::load_relaxed(last) == period ||
      target::fetch_atomic<AtomicOp::swap>(last, period, 0U) == period) {
    return;
  }
  StallSlot& slot = target::view().mailbox->stalls[index];
  target::store_relaxed(&slot.opened, period);
  target::fence_acq_rel();  // `opened` before the stall.
  name_waiter(slot.stall, call.name, now - since);
  slot.stall.awaited = describe();
  target::fence_acq_rel();  // The stall before `closed`.
  target::store_relaxed(&slot.closed, period);
#else
  post_from_cpu(call.name, now - since, describe());
#endif
}

// Calls `poll` until it returns true, and not again after that. In a long wait it calls `chore` now
// and then, and tells the watchdog what `describe` returns: an Awaited.
//
// Lanes in lockstep leave together. That keeps whatever `poll` does inside the loop, where a
// sibling lane that is waiting for it can see it.
template <class Poll, class Describe, class Chore>
ANYSHMEM_HD void spin_until(Call call, Poll poll, [[maybe_unused]] Describe describe, Chore chore) {
  target::Backoff backoff;
  [[maybe_unused]] std::uint32_t since = 0;
  bool done = false;
  const auto now_and_then = [&]() ANYSHMEM_IN_PLACE {
    chore();
    if constexpr (!std::is_same_v<Describe, Unreported>) {
      if (!done) post_if_long(call, since, describe);
    }
  };
  for (;; backoff.pause(call, now_and_then)) {
    if (!done) done = poll();
    if (!target::any_lane(!done)) return;
  }
}

template <class Poll, class Describe>
ANYSHMEM_HD void spin_until(Call call, Poll poll, Describe describe) {
  spin_until(call, poll, describe, [] {});
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
