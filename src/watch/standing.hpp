// What a PE tells the others of its long waits.
#pragma once

#include <anyshmem/stall.hpp>
#include <anyshmem/view.hpp>
#include <array>
#include <chrono>
#include <span>

namespace anyshmem {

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
  enum State : std::uint8_t {
    running,
    kernel_waits,  // For a variable, which its own host or kernels might yet set.
    stuck,         // It cannot go on without another PE.
    finalizing,
    exited,
    silent,
    unknown  // It is on another machine, and PE 0 is silent.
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
