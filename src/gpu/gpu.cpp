#include "gpu/gpu.hpp"

#include "rows.hpp"

namespace anyshmem {

void Gpu::enqueue_any_rows(char* to, const char* from, Axis rows, std::size_t width) {
  merge_dense_rows(width, rows);
  const auto fits = [&](std::size_t step) { return step >= width && step <= INT32_MAX; };
  if (rows.count > 1 && fits(rows.to) && fits(rows.from))
    return enqueue_rows(to, from, rows, width);
  Gpu::enqueue_rows(to, from, rows, width);
}

}  // namespace anyshmem
