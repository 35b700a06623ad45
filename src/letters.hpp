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

// Every member sends every other one letter and receives one from it, so a member that starts a
// round knows that all have left the one before last. A letter has up to `largest_message` bytes.
class Letters {
 public:
  Letters(Call call, const Team& team, unsigned bytes)
      : call_(call),
        team_(team),
        bytes_(bytes),
        number_(++team.rounds()),
        flag_(flag_for(team, number_)) {}

  // With null `data` it sends the flag alone.
  void send(int member, const char* data) const {
    std::uint64_t* const flag = team_.on(member, flag_of(team_.rank));
    if (data != nullptr) copy_on_host(text_before(flag), data, bytes_);
    // The bytes, and this PE's reads of earlier rounds, before the flag.
    std::atomic_ref(*flag).store(flag_, std::memory_order_release);
  }

  // The bytes stay until this PE has sent its next round.
  const char* receive(int member) const {
    std::uint64_t* const flag = flag_of(member);
    spin_until(
        call_, [&] { return target::load_acquire(flag) == flag_; },
        [&] { return team_.awaits(member, flag); });
    return text_before(flag);
  }

 private:
  std::uint64_t* flag_of(int member) const {
    const unsigned room = team_.packets() >> bits_for(team_.size);
    return &team_.inbox(number_)[(member + 1) * room - 1].high;
  }

  char* text_before(std::uint64_t* flag) const {
    return reinterpret_cast<char*>(flag) - round_up(bytes_, sizeof *flag);
  }

  Call call_;
  const Team& team_;
  unsigned bytes_;
  std::uint32_t number_;
  std::uint64_t flag_;
};

}  // namespace anyshmem
