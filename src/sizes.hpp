// Byte counts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace anyshmem {

inline constexpr std::size_t kKiB = std::size_t{1} << 10;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr std::size_t kGiB = std::size_t{1} << 30;
inline constexpr unsigned kCacheLine = 64;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Some whole rows of a copy, or part of one.
struct Piece {
  std::size_t first_row;
  std::size_t rows;
  std::size_t start;  // Within each of them.
  std::size_t run;

  std::ptrdiff_t offset(std::ptrdiff_t stride) const {
    return static_cast<std::ptrdiff_t>(first_row * stride + start);
  }
};

// Cuts rows of `run` bytes, which is not zero, into pieces of at most `most`.
template <class Use>
void for_each_piece(std::size_t rows, std::size_t run, std::size_t most, Use use) {
  const std::size_t rows_in_piece = std::max<std::size_t>(most / run, 1);
  for (std::size_t row = 0; row < rows; row += rows_in_piece) {
    for (std::size_t start = 0; start < run; start += most) {
      use(Piece{row, std::min(rows - row, rows_in_piece), start, std::min(run - start, most)});
    }
  }
}

// Of the symmetric heaps' blocks.
inline constexpr std::size_t kBlockAlignment = 128;

constexpr std::size_t whole_blocks(std::size_t bytes) {
  return round_up(std::min(bytes, SIZE_MAX / 2), kBlockAlignment);
}

}  // namespace anyshmem
