// The memory behind one heap: a window of addresses for each near PE, filled chunk by chunk.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <optional>
#include <string>

#include "error.hpp"
#include "sizes.hpp"

namespace anyshmem {

inline constexpr std::size_t kMaxAlignment = kGiB;

class Backing {
 public:
  // The same on every PE.
  struct Shape {
    std::size_t capacity;  // The size of a window.
    std::size_t granule;   // Chunks are multiples of this.
    bool seams;            // A block must lie within one chunk.
  };

  Backing() = default;
  Backing(const Backing&) = delete;
  Backing& operator=(const Backing&) = delete;
  virtual ~Backing() = default;

  virtual Shape shape() const = 0;

  // Where this process sees the heap of the near PE of that rank. Fixed once the first chunk is
  // there.
  virtual char* window(int rank) const = 0;

  // Collective. Adds a chunk after the last one on every PE, or on none and says why.
  virtual std::optional<std::string> push_chunk(std::size_t offset, std::size_t bytes) = 0;

  // Gives back the last chunk, which no PE is using.
  virtual void pop_chunk() = 0;
};

// Calls `reserve(window, alignment)` with ever smaller windows until the address space has room,
// as it may not under a sanitizer or `ulimit -v`. Returns the window's size.
template <class Reserve>
std::size_t reserve_windows(std::size_t wanted, Reserve reserve) {
  for (; wanted >= 2 * kMiB; wanted /= 2) {
    const std::size_t alignment = std::min(kMaxAlignment, std::bit_floor(wanted));
    const std::size_t window = round_up(wanted, alignment);
    if (reserve(window, alignment)) return window;
  }
  throw Error(
      "no address space is left for the heap; raise ulimit -v, which refuses even 2 MiB a PE");
}

}  // namespace anyshmem
