#include "gpu/staging.hpp"

#include <anyshmem/rma.hpp>

#include "sizes.hpp"

namespace anyshmem {
namespace {

constexpr std::size_t kBufferBytes = 2 * kMiB;
constexpr std::size_t kMostToRelay = 256 * kKiB;

}  // namespace

void Staging::Copy::on_host() const {
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(rows.count); ++row) {
    copy_on_host(to + row * rows.to, from + row * rows.from, width);
  }
}

Staging::Staging(Gpu& gpu, IsPageable is_pageable)
    : gpu_(gpu), is_pageable_(std::move(is_pageable)), buffer_(gpu.allocate_pinned(kBufferBytes)) {}

void Staging::enqueue(char* to, const char* from, Axis rows, std::size_t width) {
  const bool is_to_gpu = is_pageable_(from);
  if (!is_to_gpu && !is_pageable_(to)) {
    if (rows.count == 1 && gpu_.is_gpu_memory(to) && gpu_.is_gpu_memory(from) &&
        width <= kMostToRelay) {
      return relay(to, from, width);
    }
    return gpu_.enqueue_any_rows(to, from, rows, width);
  }
  const std::scoped_lock lock(mutex_);
  for_each_piece(rows.count, width, kBufferBytes, [&](Piece piece) {
    stage({to + piece.offset(rows.to),
           from + piece.offset(rows.from),
           {piece.rows, rows.to, rows.from},
           piece.run},
          is_to_gpu);
  });
}

// The driver may copy within a GPU with a kernel, which needs room there. To and from the host it
// uses a copy engine.
void Staging::relay(char* to, const char* from, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  char* const middle = take(bytes);
  gpu_.enqueue_copy(middle, from, bytes);
  gpu_.enqueue_copy(to, middle, bytes);
}

char* Staging::take(std::size_t bytes) {
  bytes = round_up(bytes, sizeof(Chunk));
  if (bytes > kBufferBytes - used_) empty_buffer();
  return static_cast<char*>(buffer_.get()) + std::exchange(used_, used_ + bytes);
}

void Staging::stage(Copy piece, bool is_to_gpu) {
  // An earlier copy may be on its way to this one's source.
  if (is_to_gpu && !outward_.empty()) empty_buffer();
  char* const middle = take(piece.rows.count * piece.width);
  const auto dense = static_cast<std::ptrdiff_t>(piece.width);
  const Copy in{middle, piece.from, {piece.rows.count, dense, piece.rows.from}, piece.width};
  const Copy out{piece.to, middle, {piece.rows.count, piece.rows.to, dense}, piece.width};
  is_to_gpu ? in.on_host() : outward_.push_back(out);
  const Copy& by_gpu = is_to_gpu ? out : in;
  gpu_.enqueue_any_rows(by_gpu.to, by_gpu.from, by_gpu.rows, by_gpu.width);
}

void Staging::finish() {
  const std::scoped_lock lock(mutex_);
  empty_buffer();
}

void Staging::empty_buffer() {
  gpu_.wait_for_stream();
  for (const Copy& copy : outward_) copy.on_host();
  outward_.clear();
  used_ = 0;
}

}  // namespace anyshmem
