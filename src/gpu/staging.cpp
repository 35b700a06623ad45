#include "gpu/staging.hpp"

#include "rows.hpp"

namespace anyshmem {
namespace {

constexpr std::size_t kBufferBytes = 2 * kMiB;

}  // namespace

void Staging::Copy::on_host() const { copy_rows_on_host(to, from, width, rows); }

Staging::Staging(Gpu& gpu, RingWriter& ring, std::chrono::milliseconds timeout,
                 IsPageable is_pageable)
    : gpu_(gpu),
      is_pageable_(std::move(is_pageable)),
      buffer_(gpu.allocate_pinned(kBufferBytes)),
      keeper_(gpu, ring, timeout) {}

void Staging::copy(char* to, const char* from, Axis rows, std::size_t width) {
  merge_dense_rows(width, rows);
  const bool is_to_gpu = is_pageable_(from);
  const bool is_staged = is_to_gpu || is_pageable_(to);
  const std::scoped_lock lock(mutex_);
  for_each_piece(rows.count, width, RingKeeper::kMostInEntry, [&](Piece piece) {
    const Copy part{to + piece.offset(rows.to),
                    from + piece.offset(rows.from),
                    {piece.rows, rows.to, rows.from},
                    piece.run};
    is_staged ? stage(part, is_to_gpu) : post(part);
  });
}

void Staging::post(const Copy& copy) {
  // The steps of a single row would only narrow its words.
  const Axis rows = copy.rows.count == 1 ? Axis{1, 0, 0} : copy.rows;
  const auto run = static_cast<unsigned>(copy.width);
  const unsigned word =
      width_dividing(address_of(copy.to) | address_of(copy.from) | rows.to | rows.from | run);
  keeper_.post({copy.to, copy.from, rows, run, word, {}, nullptr});
}

// Two ends that are aligned alike allow the widest words.
char* Staging::take(std::size_t bytes, const char* aligned_as) {
  const std::size_t skew = address_of(aligned_as) % sizeof(Chunk);
  bytes = round_up(skew + bytes, sizeof(Chunk));
  if (bytes > kBufferBytes - used_) empty_buffer();
  return static_cast<char*>(buffer_.get()) + std::exchange(used_, used_ + bytes) + skew;
}

void Staging::stage(Copy piece, bool is_to_gpu) {
  // An earlier copy may be on its way to this one's source.
  if (is_to_gpu && !outward_.empty()) empty_buffer();
  char* const middle = take(piece.rows.count * piece.width, is_to_gpu ? piece.to : piece.from);
  const auto dense = static_cast<std::ptrdiff_t>(piece.width);
  const Copy in{middle, piece.from, {piece.rows.count, dense, piece.rows.from}, piece.width};
  const Copy out{piece.to, middle, {piece.rows.count, piece.rows.to, dense}, piece.width};
  is_to_gpu ? in.on_host() : outward_.push_back(out);
  post(is_to_gpu ? out : in);
}

void Staging::finish() {
  const std::scoped_lock lock(mutex_);
  empty_buffer();
}

void Staging::empty_buffer() {
  keeper_.finish();
  for (const Copy& copy : outward_) copy.on_host();
  outward_.clear();
  used_ = 0;
}

}  // namespace anyshmem
