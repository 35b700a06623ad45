// Rows of `run` bytes, as the host copies them.
#pragma once

#include <anyshmem/rma.hpp>
#include <utility>

namespace anyshmem {

inline void copy_rows_on_host(char* to, const char* from, std::size_t run, Axis rows) {
  for (std::size_t row = 0; row < rows.count; ++row, to += rows.to, from += rows.from)
    copy_on_host(to, from, run);
}

// Makes one row of those that have no gaps at either end.
inline void merge_dense_rows(std::size_t& run, Axis& rows) {
  if (rows.to == rows.from && rows.to == static_cast<std::ptrdiff_t>(run))
    run *= std::exchange(rows, {1, 0, 0}).count;
}

}  // namespace anyshmem
