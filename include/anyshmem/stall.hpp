// What a wait that has grown long tells its PE's watchdog.
#pragma once

#include <anyshmem/standard.hpp>

namespace anyshmem {

struct Awaited {
  enum Kind : std::uint8_t {
    variable,
    lock,
    members,  // Every member of a team. From a GPU, `subject` is an address in the team's slot.
    root,     // One member of a team.
    errand,   // The host, which is running a kernel's collective.
    network,
    gpu  // The library's own kernel.
  };
  enum Format : std::uint8_t { natural, integer, real };  // Each widened to 64 bits.

  Kind kind;
  int pe = -1;                // One that has not been heard from, if any is known.
  std::uint64_t subject = 0;  // The address of a variable or lock, or a team's handle.
  std::uint64_t seen = 0;
  std::uint64_t wanted = 0;
  std::uint8_t cmp = 0;
  Format format = natural;
};

struct Stall {
  enum Waiter : std::uint8_t { host, kernel, errand_runner };

  // Times are in ticks of about a millisecond.
  static constexpr unsigned kTickBits = 20;
  static constexpr std::uint32_t kLeastAge = 190;
  static constexpr std::uint32_t kPeriod = 64;  // A wait posts again this often.

  Awaited awaited;
  std::uint32_t age;
  std::uint32_t work_group[3];
  Waiter waiter;
  char call[63];
};

// A GPU writes `opened` before the stall and `closed` after it, so the host can tell a whole one.
struct alignas(128) StallSlot {
  static constexpr unsigned kCount = 64;

  Stall stall;
  std::uint32_t opened;
  std::uint32_t closed;
};

}  // namespace anyshmem
