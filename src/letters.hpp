// A round of the host's messages among near members. A CPU orders its stores for next to nothing
// and pays for each cache line, so where a kernel sends packets it sends plain bytes and one flag.
//
// The flag ends its sender's part of the inbox, and the bytes lie just before it: a core that polls
// keeps taking the flag's line from the sender, which therefore writes that line last.
#pragma once

#include <anyshmem/messages.hpp>
#include <anyshmem/rma.hpp>
#include <atomic>

#include "sizes.hpp"

namespace anyshmem {

// Every member sends every other one letter as it makes this, and receives one from it. So a member
// that starts a round knows that all have left the one before last. A letter has up to
// `largest_message` bytes.
//
// Do not make one const: GCC then keeps it in memory, which costs a round a quarter of its time.
class Letters {
 public:
  static constexpr int kEveryMember = -1;

  // Member j is sent `round.source + j * round.source_stride`. Only the letters of `writer` have
  // bytes; the others' are a flag alone.
  Letters(Call call, const Team& team, Round round, int writer = kEveryMember)
      : call_(call),
        team_(team),
        bytes_(round.bytes),
        writer_(writer),
        stays_(round.source_stride == 0 && reads_in_place(team)),
        room_(team.packets() >> bits_for(team.size)),
        number_(++team.rounds()),
        flag_(flag_for(team, number_)),
        inbox_(team.inbox(number_)),
        next_inbox_(team.inbox(number_ + 1)) {
    std::uint64_t* const own = flag_in(inbox_, team_.rank);
    if (stays_) {
      send(own, round.source);
      return;
    }
    for (int steps = 1; steps < team_.size; ++steps) {
      const int member = team_.after_me(steps);
      send(team_.on(member, own), round.source + member * round.source_stride);
    }
  }

  // The bytes stay until this PE has sent its next round.
  const char* receive(int member) const {
    std::uint64_t* flag = flag_in(inbox_, member);
    if (stays_) flag = team_.on(member, flag);
    // By value, or the whole team would have to be kept in memory.
    spin_until(
        call_, [flag, wanted = flag_] { return target::load_acquire(flag) == wanted; },
        [awaited = team_.awaits(member, flag)] { return awaited; });
    for (unsigned back = kCacheLine; writes(member) && back <= text_bytes(); back += kCacheLine)
      target::prefetch(reinterpret_cast<char*>(flag) - back);
    if (!stays_) claim_next(member);
    return text_before(flag);
  }

 private:
  // About as much as a core can have on its way in and out. Claims beyond that hold up its reads.
  static constexpr unsigned kMostInFlight = 2 * kKiB;

  void send(std::uint64_t* flag, const char* text) const {
    if (writes(team_.rank)) copy_on_host(text_before(flag), text, bytes_);
    // The bytes, and this PE's reads of earlier rounds, before the flag.
    std::atomic_ref(*flag).store(flag_, std::memory_order_release);
  }

  // The member has left the round before this, so the lines of the next letter to it can start on
  // their way here. That letter is taken to be like this one.
  void claim_next(int member) const {
    const unsigned length = writes(team_.rank) ? text_bytes() : 0;
    if (length * (team_.size - 1) * (writer_ == kEveryMember ? 2 : 1) > kMostInFlight) return;
    const auto* flag = reinterpret_cast<char*>(team_.on(member, flag_in(next_inbox_, team_.rank)));
    for (unsigned back = 0; back <= length; back += kCacheLine)
      target::prefetch_to_write(flag - back);
  }

  bool writes(int member) const { return writer_ == kEveryMember || writer_ == member; }
  unsigned text_bytes() const { return round_up(bytes_, sizeof flag_); }
  char* text_before(std::uint64_t* flag) const {
    return reinterpret_cast<char*>(flag) - text_bytes();
  }
  std::uint64_t* flag_in(Chunk* inbox, int sender) const {
    return &inbox[(sender + 1) * room_ - 1].high;
  }

  Call call_;
  Team team_;
  unsigned bytes_;
  int writer_;
  bool stays_;     // Each member has one letter for all, in its own inbox.
  unsigned room_;  // For each sender, in chunks.
  std::uint32_t number_;
  std::uint64_t flag_;
  Chunk* inbox_;
  Chunk* next_inbox_;
};

}  // namespace anyshmem
