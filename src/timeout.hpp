// Durations as the system takes them.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace anyshmem {

// A time that has passed already is none: the system would refuse a negative one.
inline timespec to_timespec(std::chrono::nanoseconds time) {
  using namespace std::chrono_literals;
  time = std::max(time, 0ns);
  return {time / 1s, (time % 1s).count()};
}

}  // namespace anyshmem
