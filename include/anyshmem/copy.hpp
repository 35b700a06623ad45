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

// A *carrier* reads kBytes into registers, and writes them from there.
template <Direction Way, class W>
struct AlignedCarrier {
  static constexpr unsigned kBytes = sizeof(W);

  ANYSHMEM_HD W read(const char* from) const { return read_word<Way, W>(from); }
  ANYSHMEM_HD void write(char* to, W word) const { write_word<Way>(to, word); }
};

// For a source whose data starts `skew` bytes into each word, from 1 to 7, and ends in the next.
template <Direction Way>
struct SkewedCarrier {
  static constexpr unsigned kBytes = 8;

  unsigned skew;

  ANYSHMEM_HD Chunk read(const char* from) const {
    return {read_word<Way, Word<8>>(from), read_word<Way, Word<8>>(from + kBytes)};
  }
  ANYSHMEM_HD void write(char* to, Chunk words) const {
    write_word<Way>(to, words.low >> 8 * skew | words.high << 8 * (kBytes - skew));
  }
};

// Moves `Count` words that lie `Stride` bytes apart, or those that start within `bytes`. Nesting
// puts every load before the first store.
template <unsigned Stride, unsigned Count, class Carrier>
ANYSHMEM_HD void move_column(Carrier carrier, char* to, const char* from, int bytes) {
  const auto word = carrier.read(from);
  if constexpr (Count > 1) {
    if (bytes > int{Stride}) {
      move_column<Stride, Count - 1>(carrier, to + Stride, from + Stride, bytes - int{Stride});
    }
  }
  carrier.write(to, word);
}

// Both addresses and `bytes` are multiples of the carrier's word.
//
// The range is cut into tiles of a batch of rows, with a word in each row for each lane of a wave,
// and a thread takes a column at a time. A wave's accesses thus coalesce, and the distance between
// a thread's words is a constant whatever the group's size, so addresses take no registers.
template <class Group, class Carrier>
ANYSHMEM_HD void copy_words(Group group, Carrier carrier, char* to, const char* from,
                            std::size_t bytes) {
  constexpr unsigned lanes = Group::kLanes;
  constexpr unsigned row = lanes * Carrier::kBytes;
  // A thread alone makes many trips over narrow words, and they take few registers.
  constexpr unsigned rows = lanes == 1 && Carrier::kBytes <= 2 ? 2 * kBatch : kBatch;
  constexpr unsigned tile = rows * row;
  unsigned lane = group.rank() % lanes;
  std::size_t offset = group.rank() / lanes * tile + lane * Carrier::kBytes;
  ANYSHMEM_NO_UNROLL
  while (offset < bytes) {
    const std::size_t left = bytes - offset;
    // The lanes of a wave go the same way, or they would make their trips in turn.
    if (left + lane * Carrier::kBytes >= tile) {
      move_column<row, rows>(carrier, to + offset, from + offset, tile);
    } else {
      move_column<row, rows>(carrier, to + offset, from + offset, static_cast<int>(left));
    }
    // On by group.size() columns, where the end of a row skips the rest of its tile.
    lane += group.size();
    offset += group.size() * Carrier::kBytes + lane / lanes * (tile - row);
    lane %= lanes;
  }
}

// A thread alone has both neighbours of a word, so it need load each only once.
template <Direction Way>
ANYSHMEM_HD void copy_skewed_alone(SkewedCarrier<Way> carrier, char* to, const char* from,
                                   std::size_t bytes) {
  constexpr unsigned count = 2 * kBatch;
  Word<8> words[count + 1] = {read_word<Way, Word<8>>(from)};
  ANYSHMEM_NO_UNROLL
  for (std::size_t at = 0; at < bytes; at += 8 * count, words[0] = words[count]) {
    const auto left = static_cast<unsigned>(lesser(bytes - at, 8 * count));
    ANYSHMEM_UNROLL
    for (unsigned i = 0; i < count; ++i) {
      if (8 * i < left) words[i + 1] = read_word<Way, Word<8>>(from + at + 8 * (i + 1));
    }
    ANYSHMEM_UNROLL
    for (unsigned i = 0; i < count; ++i) {
      if (8 * i < left) carrier.write(to + at + 8 * i, {words[i], words[i + 1]});
    }
  }
}

// Copies the first `head` bytes of a range, and the `tail` after the `body` that follows them.
template <Direction Way, class W, class Group>
ANYSHMEM_HD void copy_around(Group group, char* to, const char* from, unsigned head,
                             std::size_t body, unsigned tail) {
  constexpr unsigned count = Group::kLanes == 1 ? kBatch : 1;
  constexpr unsigned step = count * sizeof(W);
  const auto place = [&](unsigned at) { return at < head ? at : at + body; };
  ANYSHMEM_NO_UNROLL
  for (unsigned first = group.rank() * step; first < head + tail; first += group.size() * step) {
    W words[count] = {};
    ANYSHMEM_UNROLL
    for (unsigned i = 0, at = first; i < count; ++i, at += sizeof(W)) {
      if (at < head + tail) words[i] = read_word<Way, W>(from + place(at));
    }
    ANYSHMEM_UNROLL
    for (unsigned i = 0, at = first; i < count; ++i, at += sizeof(W)) {
      if (at < head + tail) write_word<Way>(to + place(at), words[i]);
    }
  }
}

// For more than 24 bytes whose ends are out of step. It reads nothing outside the source, so the
// words that are only partly in it go in the elements' own size.
template <Direction Way, class Group>
ANYSHMEM_HD void copy_skewed(Group group, char* to, const char* from, std::size_t bytes) {
  const SkewedCarrier<Way> carrier{static_cast<unsigned>(address_of(from) - address_of(to)) % 8};
  const unsigned head = -address_of(from) % 8 + carrier.skew;
  const unsigned tail = (address_of(from) + bytes) % 8 + 8 - carrier.skew;
  const std::size_t body = bytes - head - tail;
  const unsigned width = width_dividing(address_of(to) | address_of(from) | bytes);
  // A lone thread's next two trips then find their words in the cache.
  ANYSHMEM_UNROLL
  for (unsigned at = 64; Group::kLanes == 1 && at < 256; at += 64)
    target::prefetch(from + lesser(bytes - 1, at));
  with_word<Group::kLanes == 1 ? 4 : 2>(width, [&](auto word) {
    copy_around<Way, decltype(word)>(group, to, from, head, body, tail);
  });
  if constexpr (Group::kLanes == 1) {
    copy_skewed_alone(carrier, to + head, from + head - carrier.skew, body);
  } else {
    copy_words(group, carrier, to + head, from + head - carrier.skew, body);
  }
  target::untype(to, from);
}

// A `word` is alone. A `head` or `tail` is up to 15 bytes before or after the whole words, and its
// pieces grow toward those.
enum class Part { word, head, tail };

// An aligned piece for each bit of a number of bytes. Each width has an access of its own, which is
// switched off in place of a branch.
template <Direction Way, Part Which, unsigned Width = Which == Part::word ? sizeof(Chunk) : 8>
struct Pieces {
  Word<Width> piece;
  Pieces<Way, Which, Width / 2> narrower;

  static ANYSHMEM_HD unsigned offset(unsigned bytes) {
    return Which == Part::word ? 0 : Which == Part::head ? bytes % Width : bytes & -(2 * Width);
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

template <Direction Way, Part Which>
struct Pieces<Way, Which, 0> {};

// Shifting takes code and registers, which collectives and tiles have better uses for.
enum class Skews { narrow_words, shifted_words };

template <Direction Way, Skews How = Skews::narrow_words, class Group>
ANYSHMEM_HD void copy_many(Group group, char* to, const char* from, std::size_t bytes) {
  target::untype(to, from);
  unsigned width = width_dividing(address_of(to) | address_of(from));
  if (ANYSHMEM_UNLIKELY(width != sizeof(Chunk))) {
    // A head allows wider words after it: shifted ones, or plain ones if both ends are off by the
    // same amount. It costs a round trip, so it is for copies that would take several.
    const unsigned wider = width_dividing(address_of(to) ^ address_of(from));
    if constexpr (How == Skews::shifted_words) {
      if (all_of(wider < (Group::kLanes == 1 ? 8 : 4),
                 bytes > 2 * group.size() * kBatch * wider + 48)) {
        return copy_skewed<Way>(group, to, from, bytes);
      }
    }
    const unsigned head = -address_of(to) & (wider - 1);
    if (head != 0 && bytes > group.size() * kBatch * width + head) {
      if (group.rank() == 0) {
        Pieces<Way, Part::head> edge{};
        edge.read(from, head);
        edge.write(to, head);
      }
      to += head, from += head, bytes -= head, width = wider;
    }
  }
  // The tail shares the body's round trip.
  const std::size_t body = bytes & -std::size_t{width};
  const unsigned tail = group.rank() == 0 ? bytes - body : 0;
  Pieces<Way, Part::tail> edge{};
  if (ANYSHMEM_UNLIKELY(tail != 0)) edge.read(from + body, tail);
  // A short last trip then finds its words in the cache.
  if (const unsigned back = (group.rank() + 1) * width;
      How == Skews::shifted_words && Group::kLanes > 1 && body > group.size() * kBatch * width) {
    target::prefetch(from + body - back);
  }
  with_word(width, [&](auto word) {
    copy_words(group, AlignedCarrier<Way, decltype(word)>{}, to, from, body);
  });
  if (ANYSHMEM_UNLIKELY(tail != 0)) edge.write(to + body, tail);
  target::untype(to, from);
}

// A word of `width` bytes, or none if that is 0, between its load and its store.
template <Direction Way>
class MovingWord {
 public:
  MovingWord() = default;
  // Anew, or the compiler would see that only one width is taken, and branch to it.
  ANYSHMEM_HD MovingWord(const char* from, unsigned width) : width_(target::anew(width)) {
    word_.read(from, width_);
  }

  ANYSHMEM_HD void land(char* to) const { word_.write(to, target::anew(width_)); }

 private:
  unsigned width_ = 0;
  Pieces<Way, Part::word> word_{};
};

// Both ends of a copy, as this process sees them, and whether loads and stores will do for it.
struct Ends {
  char* to;
  const char* from;
  bool are_direct = true;
};

// These two copy a range that takes one round trip and no loop, if its ends are direct, and call
// `otherwise(ends)` for any other. `find()` gives the ends. The peer's is aligned like the address
// that stands for it, and the caller's own is as given.
//
// At such sizes instructions cost as much as the trip, so as many as can lie between the first
// word's load and its store. Clearing that word frees its registers for `otherwise`.

// Up to two words for each member, and a tail.
template <Direction Way, class Group, class Find, class Otherwise>
ANYSHMEM_HD void copy_few_or(Group group, const void* dest, const void* source, std::size_t bytes,
                             Find find, Otherwise otherwise) {
  // A put loads from its own end first.
  Ends ends = Way == Direction::get ? find() : Ends{nullptr, static_cast<const char*>(source)};
  target::untype(ends.to, ends.from);
  const auto length = static_cast<unsigned>(bytes);
  // Narrower words are better than a tail, while one each will do. The two widths are worked out
  // side by side, since each step that waits for another delays the load.
  const std::uintptr_t bits = address_of(dest) | address_of(source);
  const unsigned narrow = width_dividing(bits | length);
  const unsigned wide = width_dividing(bits | (group.size() < 4 ? length : 0));
  const bool are_few = bytes <= 2 * group.size() * wide;
  const unsigned width = length <= group.size() * narrow ? narrow : wide;
  const unsigned row = group.size() * width;
  const unsigned body = length & -width;
  const unsigned mine = group.rank() * width;
  MovingWord<Way> first(ends.from + mine,
                        all_of(ends.are_direct, are_few, mine < body) ? width : 0);
  if (Way == Direction::put) {
    ends = find();
    target::untype(ends.to, ends.from);
  }
  char* const place = target::anew(ends.to + mine);
  if (!all_of(ends.are_direct, are_few)) {
    otherwise(ends);
    first = {};
  } else if (length > lesser(row, body)) {
    const unsigned next = mine + row;
    const MovingWord<Way> second(ends.from + next, next < body ? width : 0);
    if (length != body) {
      // The last four members take a piece each.
      const unsigned from_last = group.size() - 1 - group.rank();
      const unsigned piece = from_last < 4 ? (length - body) & 1U << from_last : 0;
      const unsigned at = length & -(2 * piece);
      MovingWord<Way>(ends.from + at, piece).land(ends.to + at);
    }
    second.land(ends.to + next);
  }
  first.land(place);
  target::untype();
}

// A thread alone has no neighbours to share a few words with.
ANYSHMEM_HD constexpr unsigned few_bytes(unsigned width) { return width == 1 ? 32 : 64; }

template <Direction Way, class Find, class Otherwise>
ANYSHMEM_HD void copy_few_or(Thread /*alone*/, const void* dest, const void* source,
                             std::size_t bytes, Find find, Otherwise otherwise) {
  Ends ends = find();
  target::untype(ends.to, ends.from);
  const unsigned width = width_dividing(address_of(dest) | address_of(source) | bytes);
  const bool is_word = all_of(ends.are_direct, bytes == width);
  MovingWord<Way> only(ends.from, is_word ? width : 0);
  if (!is_word) {
    if (!all_of(ends.are_direct, bytes <= few_bytes(width))) {
      otherwise(ends);
    } else if (bytes != 0) {
      with_word(width, [&](auto word) {
        constexpr unsigned count = few_bytes(sizeof word) / sizeof word;
        move_column<sizeof word, count>(AlignedCarrier<Way, decltype(word)>{}, ends.to, ends.from,
                                        static_cast<int>(bytes));
      });
    }
    only = {};
  }
  only.land(ends.to);
  target::untype();
}

// Does not synchronise the group. The ranges are the same or do not overlap.
template <Direction Way, Skews How = Skews::narrow_words, class Group>
ANYSHMEM_HD void copy(Group group, char* to, const char* from, std::size_t bytes) {
  bool are_many = false;  // Copying them from within would cost a collective more registers.
  copy_few_or<Way>(
      group, to, from, bytes, [&] { return Ends{to, from}; }, [&](Ends) { are_many = true; });
  if (are_many) copy_many<Way, How>(group, to, from, bytes);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
