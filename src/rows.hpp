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

// A row that is an aligned word at `to` is stored whole, though a message's need not be aligned.
inline void copy_rows_on_host(char* to, const char* from, std::size_t run, Axis rows) {
  const auto are_aligned = [&](const char* first, std::ptrdiff_t stride) {
    return ((address_of(first) | (rows.count > 1 ? stride : 0)) & (run - 1)) == 0;
  };
  if (run > sizeof(Word<8>) || !std::has_single_bit(run) || !are_aligned(to, rows.to)) {
    return for_each_row(to, from, rows,
                        [run](char* to, const char* from) { copy_on_host(to, from, run); });
  }
  with_word<sizeof(Word<8>)>(run, [&]<class W>(W /*word*/) {
    for_each_row(to, from, rows,
                 [is_whole = are_aligned(from, rows.from)](char* to, const char* from) {
                   W word{};
                   if (is_whole) {
                     word = read_word<Direction::get, W>(from);
                   } else {
                     std::memcpy(&word, from, sizeof word);
                   }
                   write_word<Direction::put>(to, word);
                 });
  });
}

// Makes one row of those that have no gaps at either end.
inline void merge_dense_rows(std::size_t& run, Axis& rows) {
  if (rows.to == rows.from && rows.to == static_cast<std::ptrdiff_t>(run))
    run *= std::exchange(rows, {1, 0, 0}).count;
}

}  // namespace anyshmem
