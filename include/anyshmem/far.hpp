// Puts and gets whose remote end is a far address.
//
// The service thread copies a large one itself, from where it is. A small one, or one that it
// cannot reach, travels in the queue's slots: each thread of the group carries pieces of it.
#pragma once

#include <anyshmem/copy.hpp>
#include <anyshmem/path.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// `run` and both addresses are multiples of `width`, which is 1 or 8.
ANYSHMEM_HD void copy_piece(char* to, const char* from, unsigned run, Axis rows, unsigned width) {
  target::untype(to, from);
  ANYSHMEM_NO_UNROLL
  for (auto left = static_cast<unsigned>(rows.count); left != 0; --left) {
    ANYSHMEM_NO_UNROLL
    for (unsigned at = 0; at < run; at += width) {
      if (width == 1) {
        to[at] = from[at];
      } else {
        *reinterpret_cast<Word<8>*>(to + at) = *reinterpret_cast<const Word<8>*>(from + at);
      }
    }
    to += rows.to;
    from += rows.from;
  }
  target::untype(to, from);
}

// One request. With `carries`, the rows fit in a slot, and go there.
template <Direction Way>
ANYSHMEM_HD void queue_transfer(Call call, FarTransfer piece, Done done, bool carries) {
  constexpr bool is_put = Way == Direction::put;
  const auto run = static_cast<unsigned>(piece.run);
  const Axis rows = piece.rows;
  const std::uintptr_t local_bits =
      is_put ? address_of(piece.from) | rows.from : address_of(piece.to) | rows.to;
  const unsigned width = (local_bits | run) % 8 == 0 ? 8 : 1;
  submit(
      call, is_put ? QueueSlot::put : QueueSlot::get,
      [&](QueueSlot& slot) {
        slot.done = done;
        slot.transfer = {carries && !is_put ? nullptr : piece.to,
                         carries && is_put ? nullptr : piece.from, piece.run, rows, piece.team};
        if (is_put && carries) {
          copy_piece(slot.data, piece.from, run, {rows.count, run, rows.from}, width);
        }
      },
      [&](QueueSlot& slot) {
        if (!is_put && carries)
          copy_piece(piece.to, slot.data, run, {rows.count, rows.to, run}, width);
      });
}

// Neither `run` nor the count of rows is zero. Does not synchronise the group.
template <Direction Way, class Group>
ANYSHMEM_HD_RARE void transfer_far(Call call, Group group, FarTransfer whole, Done done) {
#if !ANYSHMEM_GPU_PASS
  if (calls_network_itself()) {
    if (group.rank() != 0) return;
    return Way == Direction::put ? library::put_far(call, whole, done)
                                 : library::get_far(call, whole, done);
  }
#endif
  constexpr unsigned room = QueueSlot::kDataBytes;
  // A copy by the service thread takes as long as a few requests, one after another.
  const unsigned most_to_carry = group.size() == 1 ? 4 * room : 32 * room;
  const bool carries = whole.run * whole.rows.count <= most_to_carry ||
                       !target::is_global(Way == Direction::put ? whole.from : whole.to);
  // A piece is part of one row, or some whole rows. Its index has the part in the low bits.
  const auto run = static_cast<unsigned>(whole.run);
  const auto rows = static_cast<unsigned>(whole.rows.count);
  const unsigned part_bits = bits_for((run + room - 1) / room);
  const unsigned row_bits = run < room ? bits_for(room) - bits_for(run) : 0;
  const unsigned pieces = carries ? (((rows - 1) >> row_bits) + 1) << part_bits : 1;
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank(); i < pieces; i += group.size()) {
    FarTransfer piece = whole;
    if (carries) {
      const unsigned row = i >> part_bits << row_bits;
      const unsigned at = (i & ((1U << part_bits) - 1)) * room;
      if (at >= run) continue;
      piece.to += row * whole.rows.to + at;
      piece.from += row * whole.rows.from + at;
      piece.run = lesser(run - at, room);
      piece.rows.count = lesser(rows - row, 1U << row_bits);
    }
    queue_transfer<Way>(call, piece, done, carries);
  }
}

// These two keep a kernel's word in registers.
template <class W>
ANYSHMEM_HD_RARE void put_far_word(Call call, char* to, W word) {
#if !ANYSHMEM_GPU_PASS
  if (calls_network_itself()) {
    return library::put_far(call, {to, reinterpret_cast<const char*>(&word), sizeof word},
                            Done::on_return);
  }
#endif
  submit(call, QueueSlot::put, [&](QueueSlot& slot) {
    slot.transfer = {to, nullptr, sizeof word};
    target::store_relaxed(reinterpret_cast<W*>(slot.data), word);
  });
}

template <class W>
ANYSHMEM_HD_RARE W get_far_word(Call call, const char* from) {
  W word{};
#if !ANYSHMEM_GPU_PASS
  if (calls_network_itself()) {
    library::get_far(call, {reinterpret_cast<char*>(&word), from, sizeof word}, Done::on_return);
    return word;
  }
#endif
  submit(
      call, QueueSlot::get, [&](QueueSlot& slot) { slot.transfer = {nullptr, from, sizeof word}; },
      [&](QueueSlot& slot) { word = target::load_relaxed(reinterpret_cast<const W*>(slot.data)); });
  return word;
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
