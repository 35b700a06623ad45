// The host's smallest broadcasts among near members, in which the root waits for nobody. Each takes
// the next cache line of the team's tape, for plain bytes and a flag. When the tape is full, all
// meet and start it again.
#pragma once

#include <anyshmem/messages.hpp>
#include <anyshmem/rma.hpp>
#include <atomic>

#include "sizes.hpp"

namespace anyshmem {

struct alignas(kCacheLine) Bulletin {
  static constexpr unsigned kMostBytes = 32;

  char text[kMostBytes];
  std::uint64_t flag;
};

// Out of line, or its caller would keep the team in memory.
[[gnu::noinline]] inline void meet_at_end_of_tape(Call call, Handle team) {
  sync(call, Thread{}, Team(team));
}

// A root's `dest` may be null.
inline void post_bulletin(Call call, const Team& team, Round round, int root) {
  // The root claims lines this far ahead, where no member is polling yet.
  constexpr unsigned kLead = 4;
  const unsigned count = team.tape_packets() * sizeof(Packet) / sizeof(Bulletin);  // A power of 2.
  const std::uint32_t number = ++team.bulletins();
  const unsigned index = number & (count - 1);
  if (index == 0) [[unlikely]]
    meet_at_end_of_tape(call, team.handle);
  Bulletin* const own = reinterpret_cast<Bulletin*>(team.tape()) + index;
  const std::uint64_t flag = flag_for(team, number);
  const bool stays_at_root = reads_in_place(team);

  if (team.rank != root) {
    const Bulletin* const from = stays_at_root ? team.on(root, own) : own;
    spin_until(
        call, [from, flag] { return target::load_acquire(&from->flag) == flag; },
        [awaited = Awaited{Awaited::root, team.pe(root), team.handle.bits}] { return awaited; });
    return copy_on_host(round.dest, from->text, round.bytes);
  }
  // Two roots would not wait for each other, but the later finds the other's bulletin here, unless
  // that stays at its root. The team's next meeting finds the rest.
  if (target::load_relaxed(&own->flag) >> 32 == flag >> 32) [[unlikely]]
    library::compare_ledgers(call, team.handle.bits);
  for (int steps = 1; steps < (stays_at_root ? 2 : team.size); ++steps) {
    Bulletin* const to = stays_at_root ? own : team.on(team.after_me(steps), own);
    copy_on_host(to->text, round.source, round.bytes);
    std::atomic_ref(to->flag).store(flag, std::memory_order_release);  // The bytes before the flag.
    if (index + kLead < count) target::prefetch_to_write(to + kLead);
  }
  if (round.dest != nullptr) copy_on_host(round.dest, round.source, round.bytes);
}

}  // namespace anyshmem
