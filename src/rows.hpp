// Rows of `run` bytes, as the host copies them.
#pragma once

#include <anyshmem/rma.hpp>
#include <bit>
#include <cstring>
#include <utility>

namespace anyshmem {

// By value, or each store would have the addresses loaded again.
template <class Copy>
void for_each_row(char* to, const char* from, Axis rows, Copy copy) {
  target::untype(to, from);
  for (std::size_t row = 0; row < rows.count; ++row, to += rows.to, from += rows.from)
    copy(to, from);
  target::untype();
}

// Each end is one access if it is aligned, whatever the other is. A message's need not be.
template <class W>
void copy_word_on_host(char* to, const char* from) {
  W word{};
  if (address_of(from) % sizeof word == 0) {
    word = read_word<Direction::get, W>(from);
  } else {
    std::memcpy(&word, from, sizeof word);
  }
  if (address_of(to) % sizeof word == 0) return write_word<Direction::put>(to, word);
  std::memcpy(to, &word, sizeof word);
}

inline void copy_rows_on_host(char* to, const char* from, std::size_t run, Axis rows) {
  if (run > sizeof(Word<8>) || !std::has_single_bit(run)) {
    return for_each_row(to, from, rows,
                        [run](char* to, const char* from) { copy_on_host(to, from, run); });
  }
  with_word<sizeof(Word<8>)>(run, [&]<class W>(W /*word*/) {
    for_each_row(to, from, rows,
                 [](char* to, const char* from) { copy_word_on_host<W>(to, from); });
  });
}

// Makes one row of those that have no gaps at either end.
inline void merge_dense_rows(std::size_t& run, Axis& rows) {
  if (rows.to == rows.from && rows.to == static_cast<std::ptrdiff_t>(run))
    run *= std::exchange(rows, {1, 0, 0}).count;
}

}  // namespace anyshmem
