// Small collectives are one round of messages, which needs no fence and no barrier.
//
// A message is cut into cells: 64-bit words that hold four bytes of data beside the number of the
// round, so a receiver that sees the number has the data. Rounds take turns between two inboxes.
// Every member hears from every other in each round, if only by an empty cell, so one that starts a
// round knows that all have left the one before last.
#pragma once

#include <anyshmem/group.hpp>
#include <anyshmem/team.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Member j is sent `source + j * source_stride`, and what it sends goes to `dest + j *
// dest_stride`. The two ends may overlap.
struct Round {
  static constexpr int kEveryone = -1;

  char* dest;
  const char* source;
  std::size_t dest_stride;
  std::size_t source_stride;
  unsigned bytes;
  int speaker = kEveryone;  // The one member whose messages are not empty.

  ANYSHMEM_HD unsigned bytes_from(int member) const {
    return speaker == kEveryone || speaker == member ? bytes : 0;
  }
};

// The exponent of the first power of two that is at least `number`.
ANYSHMEM_HD unsigned bits_for(unsigned number) {
  return number <= 1 ? 0 : 32 - target::leading_zeros(number - 1);
}

ANYSHMEM_HD unsigned cells_per_member(const TeamPool& pool, int members) {
  return pool.cells >> bits_for(members);
}

// At least 8, and a power of two.
ANYSHMEM_HD unsigned largest_message(const TeamPool& pool, int members) {
  return cells_per_member(pool, members) * SlotLayout::kCellPayload;
}
ANYSHMEM_HD unsigned largest_message(const Team& team) {
  return largest_message(Team::pool(), team.size);
}

// Whether one round costs less than two barriers. A core that polls one cache line of a message
// keeps taking it from the sender, so on the host a message has only one.
ANYSHMEM_HD bool suits_messages(const Team& team, std::size_t bytes) {
  constexpr unsigned one_line = 64 / sizeof(std::uint64_t) * SlotLayout::kCellPayload;
  return bytes <= largest_message(team) && (target::in_kernel() || bytes <= one_line);
}

// The part of a message that one cell holds.
template <class Byte>
struct Payload {
  Byte* start;
  int bytes;  // To the end of the message.

  ANYSHMEM_HD bool is_word() const {
    return all_of(bytes >= int{SlotLayout::kCellPayload},
                  address_of(start) % SlotLayout::kCellPayload == 0);
  }
  ANYSHMEM_HD std::uint32_t read() const {
    if (ANYSHMEM_LIKELY(is_word())) return *reinterpret_cast<const std::uint32_t*>(start);
    std::uint32_t data = 0;
    ANYSHMEM_NO_UNROLL
    for (int i = 0; i < lesser(bytes, SlotLayout::kCellPayload); ++i) {
      data |= std::uint32_t{static_cast<std::uint8_t>(start[i])} << 8 * i;
    }
    return data;
  }
  ANYSHMEM_HD void write(std::uint32_t data) const {
    if (ANYSHMEM_LIKELY(is_word())) {
      *reinterpret_cast<std::uint32_t*>(start) = data;
      return;
    }
    ANYSHMEM_NO_UNROLL
    for (int i = 0; i < lesser(bytes, SlotLayout::kCellPayload); ++i) {
      start[i] = static_cast<char>(data >> 8 * i);
    }
  }
};

// Calls `use(i, load(i))` for `Count` indices, `step` apart, or for those below `end`. Nesting puts
// every load before the first use.
template <unsigned Count, class Load, class Use>
ANYSHMEM_HD void load_then_use(unsigned i, unsigned step, unsigned end, Load load, Use use) {
  const auto value = load(i);
  if constexpr (Count > 1) {
    if (i + step < end) load_then_use<Count - 1>(i + step, step, end, load, use);
  }
  use(i, value);
}

// A cell has 32 bits for the number of its round. Twice in every 2^31 rounds a member stamps the
// whole inbox that it has just read, so no cell keeps a number until that comes round again.
template <class Group>
ANYSHMEM_HD void refresh_inbox(Group group, const Team& team, std::uint64_t number) {
  constexpr std::uint32_t period = 0x7ffffffe;
  if (ANYSHMEM_LIKELY((number & period) != period)) return;
  group.sync();
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank(); i < Team::pool().cells; i += group.size()) {
    target::store_relaxed(team.inbox(number) + i, number << 32);
  }
  target::fence_acq_rel();  // These before the round that lets peers write here again.
}

// Synchronises the group on entry and on exit.
template <class Group>
ANYSHMEM_HD void exchange(Call call, Group group, const Team& team, Round round) {
  constexpr unsigned in_flight = ANYSHMEM_GPU_PASS != 0 ? 4 : 1;
  constexpr unsigned payload = SlotLayout::kCellPayload;

  // Index i is a member in its high bits and a cell in its low ones.
  const unsigned cell_bits = bits_for((round.bytes + payload - 1) / payload);
  const auto for_each_cell = [&](auto load, auto use) {
    const unsigned end = team.size << cell_bits;
    ANYSHMEM_NO_UNROLL
    for (unsigned i = group.rank(); i < end; i += in_flight * group.size()) {
      load_then_use<in_flight>(i, group.size(), end, load, use);
    }
  };
  const auto member = [&](unsigned i) { return team.after_me(i >> cell_bits); };
  const auto cell = [&](unsigned i) { return i & ((1U << cell_bits) - 1); };
  const auto bytes_left = [&](int sender, unsigned i) {
    return static_cast<int>(round.bytes_from(sender) - cell(i) * payload);
  };
  const auto is_sent = [&](int sender, unsigned i) {
    return bytes_left(sender, i) > 0 || cell(i) == 0;
  };

  group.sync();  // The source, and the count of rounds, may be another member's work.
  target::untype(round.dest, round.source);
  const std::uint64_t number = team.rounds() + 1;
  const auto stamp = static_cast<std::uint32_t>(number);
  const unsigned room = cells_per_member(Team::pool(), team.size);
  std::uint64_t* const inbox = team.inbox(number);

  for_each_cell(
      [&](unsigned i) {
        const char* from = round.source + member(i) * round.source_stride + cell(i) * payload;
        return Payload<const char>{from, bytes_left(team.rank, i)}.read();
      },
      [&](unsigned i, std::uint32_t data) {
        if (!is_sent(team.rank, i)) return;
        target::store_relaxed(team.on(member(i), inbox + team.rank * room + cell(i)),
                              number << 32 | data);
      });
  group.sync();  // The source has been read before `dest` is written, and so has the count.
  if (group.rank() == 0) team.rounds() = number;

  const auto poll = [&](unsigned i) {
    return target::load_relaxed(inbox + member(i) * room + cell(i));
  };
  for_each_cell(poll, [&](unsigned i, std::uint64_t word) {
    if (!is_sent(member(i), i)) return;
    if (word >> 32 != stamp) spin_until(call, [&] { return (word = poll(i)) >> 32 == stamp; });
    char* to = round.dest + member(i) * round.dest_stride + cell(i) * payload;
    Payload<char>{to, bytes_left(member(i), i)}.write(static_cast<std::uint32_t>(word));
  });
  target::untype(round.dest, round.source);
  refresh_inbox(group, team, number);
  group.sync();  // Any member may read `dest`, or send the round that frees this inbox.
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
