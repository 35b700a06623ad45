// A group copies bytes between its own memory and a peer's.
//
// A GPU thread stalls at the first use of a load, so time goes in round trips to memory, not in
// bytes. Everything here serves to make few of them: each thread has a batch of loads in flight
// before its first store. An aligned element of up to 8 bytes is stored once, and whole.
#pragma once

#include <anyshmem/group.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

enum class Direction { put, get };

// Eight 16-byte loads take 32 registers, which leaves a 1024-thread kernel the other half.
inline constexpr unsigned kBatch = 8;

// Only the peer's end needs system scope. The local end may be shared memory or the stack.
template <Direction Way, class W>
ANYSHMEM_HD W read_word(const char* from) {
  const W* word = reinterpret_cast<const W*>(from);
  if constexpr (Way == Direction::get) {
    return target::load_relaxed(word);
  } else {
    return *word;
  }
}

template <Direction Way, class W>
ANYSHMEM_HD void write_word(char* to, W value) {
  W* word = reinterpret_cast<W*>(to);
  if constexpr (Way == Direction::put) {
    target::store_relaxed(word, value);
  } else {
    *word = value;
  }
}

// Calls `use` with the word of `width` bytes. Testing bits keeps the compiler from making a jump
// table, which is slow on a GPU.
template <std::size_t Width = sizeof(Chunk), class Use>
ANYSHMEM_HD void with_word(unsigned width, Use use) {
  if constexpr (Width > 1) {
    if ((width & Width) == 0) return with_word<Width / 2>(width, use);
  }
  use(Word<Width>{});
}

// The exponent of the first power of two that is at least `number`.
ANYSHMEM_HD unsigned bits_for(unsigned number) {
  return number <= 1 ? 0 : 32 - target::leading_zeros(number - 1);
}

// The size of the widest word that divides `bits`.
ANYSHMEM_HD unsigned width_dividing(std::uintptr_t bits) {
  const auto low = static_cast<unsigned>(bits | sizeof(Chunk));
  return low & -low;
}

// Moves `Count` words that lie `Stride` bytes apart, or those that start within `bytes`. Nesting
// puts every load before the first store.
template <Direction Way, class W, unsigned Stride, unsigned Count = kBatch>
ANYSHMEM_HD void move_column(char* to, const char* from, int bytes) {
  const W word = read_word<Way, W>(from);
  if constexpr (Count > 1) {
    if (bytes > int{Stride}) {
      move_column<Way, W, Stride, Count - 1>(to + Stride, from + Stride, bytes - int{Stride});
    }
  }
  write_word<Way>(to, word);
}

// Both addresses and `bytes` are multiples of W's size.
//
// The range is cut into tiles of kBatch rows, with a word in each row for each lane of a wave, and
// a thread takes a column at a time. A wave's accesses thus coalesce, and the distance between a
// thread's words is a constant whatever the group's size, so addresses take no registers.
template <Direction Way, class W, class Group>
ANYSHMEM_HD void copy_words(Group group, char* to, const char* from, std::size_t bytes) {
  constexpr unsigned lanes = Group::kLanes;
  constexpr unsigned row = lanes * sizeof(W);
  constexpr unsigned tile = kBatch * row;
  unsigned lane = group.rank() % lanes;
  std::size_t offset = group.rank() / lanes * tile + lane * unsigned{sizeof(W)};
  ANYSHMEM_NO_UNROLL
  while (offset < bytes) {
    const std::size_t left = bytes - offset;
    if (left > tile - row) {
      move_column<Way, W, row>(to + offset, from + offset, tile);
    } else {
      move_column<Way, W, row, kBatch - 1>(to + offset, from + offset, static_cast<int>(left));
    }
    // On by group.size() columns, where the end of a row skips the rest of its tile.
    lane += group.size();
    offset += group.size() * unsigned{sizeof(W)} + lane / lanes * (tile - row);
    lane %= lanes;
  }
}

enum class End { head, tail };

// Up to 15 bytes before or after the whole words, as aligned pieces of 8, 4, 2 and 1 bytes.
template <Direction Way, End Which, unsigned Width = 8>
struct Edge {
  Word<Width> piece;
  Edge<Way, Which, Width / 2> narrower;

  // Pieces grow toward the body.
  static ANYSHMEM_HD unsigned offset(unsigned bytes) {
    return Which == End::head ? bytes % Width : bytes & -(2 * Width);
  }
  ANYSHMEM_HD void read(const char* from, unsigned bytes) {
    if ((bytes & Width) != 0) piece = read_word<Way, Word<Width>>(from + offset(bytes));
    if constexpr (Width > 1) narrower.read(from, bytes);
  }
  ANYSHMEM_HD void write(char* to, unsigned bytes) const {
    if ((bytes & Width) != 0) write_word<Way>(to + offset(bytes), piece);
    if constexpr (Width > 1) narrower.write(to, bytes);
  }
};

template <Direction Way, End Which>
struct Edge<Way, Which, 0> {};

template <Direction Way, class Group>
ANYSHMEM_HD void copy_many(Group group, char* to, const char* from, std::size_t bytes) {
  unsigned width = width_dividing(address_of(to) | address_of(from));
  if (ANYSHMEM_UNLIKELY(width != sizeof(Chunk))) {
    // Two ends that are off by the same amount allow wider words after a head. That costs a round
    // trip, so it is for copies that would take several.
    const unsigned wider = width_dividing(address_of(to) ^ address_of(from));
    const unsigned head = -address_of(to) & (wider - 1);
    if (head != 0 && bytes > group.size() * kBatch * width + head) {
      if (group.rank() == 0) {
        Edge<Way, End::head> edge{};
        edge.read(from, head);
        edge.write(to, head);
      }
      to += head, from += head, bytes -= head, width = wider;
    }
  }
  // The tail shares the body's round trip.
  const std::size_t body = bytes & -std::size_t{width};
  const unsigned tail = group.rank() == 0 ? bytes - body : 0;
  Edge<Way, End::tail> edge{};
  if (ANYSHMEM_UNLIKELY(tail != 0)) edge.read(from + body, tail);
  with_word(width, [&](auto word) { copy_words<Way, decltype(word)>(group, to, from, body); });
  if (ANYSHMEM_UNLIKELY(tail != 0)) edge.write(to + body, tail);
}

// Does not synchronise the group. The ranges are the same or do not overlap.
template <Direction Way, class Group>
ANYSHMEM_HD void copy(Group group, char* to, const char* from, std::size_t bytes) {
  target::untype(to, from);
  const unsigned width = width_dividing(address_of(to) | address_of(from) | bytes);
  // A thread alone has no neighbours to share a few words with.
  constexpr unsigned few = Group::kLanes == 1 ? 2 : 1;
  if (bytes <= group.size() * width * few) {
    // At these sizes instructions cost as much as the round trip, so there are as few as can be.
    if (const unsigned mine = group.rank() * width; mine < static_cast<unsigned>(bytes)) {
      with_word(width, [&](auto word) {
        move_column<Way, decltype(word), sizeof word, few>(to + mine, from + mine,
                                                           static_cast<int>(bytes));
      });
    }
  } else {
    copy_many<Way>(group, to, from, bytes);
  }
  target::untype(to, from);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
