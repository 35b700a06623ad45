// What PEs send in checked operations, and what each collective makes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

template <class T, class Make>
std::vector<T> generate(std::size_t count, Make make) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(make(i));
  return values;
}

// Element `i` of `pe`'s source. It is never zero, fits a char, and sums exactly as a float.
inline int input(int pe, std::size_t i) {
  const auto hash = static_cast<std::uint32_t>((i + 1) * 0x9e3779b97f4a7c15 >> 40);
  return static_cast<int>((hash + 7 * pe) % 127 + 1);
}

template <class T>
std::vector<T> inputs(int pe, std::size_t count) {
  return generate<T>(count, [pe](std::size_t i) { return input(pe, i); });
}

enum class Collective { broadcast, fcollect, alltoall, reduce, reduce_scatter };

// `calls` collectives over all PEs, each on `count` elements, with their buffers end to end.
struct Layout {
  Collective kind;
  int pes;
  std::size_t count;
  std::size_t calls = 1;

  // Not PE 0, which reports: a root may return before the data has arrived.
  int root() const { return pes - 1; }

  std::size_t source_count() const {
    return kind == Collective::alltoall || kind == Collective::reduce_scatter ? pes * count : count;
  }
  std::size_t dest_count() const {
    return kind == Collective::alltoall || kind == Collective::fcollect ? pes * count : count;
  }

  template <class T>
  std::vector<T> sources(int me) const {
    return inputs<T>(me, calls * source_count());
  }

  template <class T>
  std::vector<T> results(int me) const {
    const std::size_t own_block = source_count() == count ? 0 : me * count;
    return generate<T>(calls * dest_count(), [&](std::size_t i) {
      const std::size_t origin = i / dest_count() * source_count() + own_block + i % count;
      if (kind == Collective::broadcast) return input(root(), origin);
      if (kind == Collective::fcollect || kind == Collective::alltoall) {
        return input(static_cast<int>(i / count % pes), origin);
      }
      int sum = 0;
      for (int pe = 0; pe < pes; ++pe) sum += input(pe, origin);
      return sum;
    });
  }
};

}  // namespace bench
