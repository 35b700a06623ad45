// What a PE tells the others of its long waits.
#pragma once

#include <algorithm>
#include <anyshmem/stall.hpp>
#include <array>
#include <chrono>
#include <span>

namespace anyshmem {

inline std::uint32_t ticks_in(std::chrono::nanoseconds time) {
  return std::min<std::int64_t>(time.count() >> Stall::kTickBits, UINT32_MAX);
}

struct Wait {
  Stall stall;
  std::uint64_t place;  // For a symmetric variable or lock, it is the same on every PE.
  std::uint32_t alike;  // How many threads and work-groups were seen in the same wait.

  std::chrono::nanoseconds age() const {
    return std::chrono::nanoseconds(std::int64_t{stall.age} << Stall::kTickBits);
  }
  bool is_for_team() const {
    return stall.awaited.kind >= Awaited::members && stall.awaited.kind <= Awaited::errand;
  }
};

struct Standing {
  // The three after the first are for a PE none of whose waits has begun lately.
  enum State : std::uint8_t {
    running,
    waiting,
    stuck,  // As far as the library can tell, nothing else of the PE's own could end them.
    finalizing,
    exited,
    silent,
    unknown  // It is on another machine, of which there is no news.
  };

  int pe;
  State state = running;
  bool has_more = false;
  std::uint32_t count = 0;
  std::array<Wait, 8> places{};  // The oldest first.

  std::span<const Wait> waits() const { return std::span(places).first(count); }
  bool is_leaving() const { return state == finalizing || state == exited; }
};

}  // namespace anyshmem
