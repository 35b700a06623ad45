// Small collectives are messages, which need no fence and no barrier.
//
// In an exchange, cells are stamped with the number of the round, and rounds take turns between two
// inboxes. Every member hears from every other in each round, so one that starts a round knows that
// all have left the one before last.
#pragma once

#include <anyshmem/barrier.hpp>
#include <anyshmem/cells.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Member j is sent `source + j * source_stride`, and what it sends goes to `dest + j *
// dest_stride`. The two ends may overlap.
struct Round {
  char* dest;
  const char* source;
  std::size_t dest_stride;
  std::size_t source_stride;
  unsigned bytes;
};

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
  const Cells cells(round.bytes);
  const auto member = [&](unsigned i) { return team.after_me(cells.message(i)); };

  group.sync();  // The source, and the count of rounds, may be another member's work.
  target::untype(round.dest, round.source);
  const std::uint64_t number = team.rounds() + 1;
  const unsigned room = cells_per_member(Team::pool(), team.size);
  std::uint64_t* const inbox = team.inbox(number);

  cells.for_each(
      group, team.size,
      [&](unsigned i) {
        return cells.payload(i, round.source + member(i) * round.source_stride).read();
      },
      [&](unsigned i, std::uint32_t data) {
        target::store_relaxed(team.on(member(i), inbox + team.rank * room + cells.cell(i)),
                              number << 32 | data);
      });
  group.sync();  // The source has been read before `dest` is written, and so has the count.
  if (group.rank() == 0) team.rounds() = number;

  cells.receive(
      call, group, team.size, static_cast<std::uint32_t>(number),
      [&](unsigned i) { return inbox + member(i) * room; },
      [&](unsigned i) { return round.dest + member(i) * round.dest_stride; });
  target::untype(round.dest, round.source);
  refresh_inbox(group, team, number);
  group.sync();  // Any member may read `dest`, or send the round that frees this inbox.
}

// A broadcast of at most largest_message. The root appends it to every other member's tape, and
// waits for nobody. When the tapes are full, all wipe their own and meet.
//
// Synchronises the group on entry and on exit.
template <class Group>
ANYSHMEM_HD void announce(Call call, Group group, const Team& team, Round round, int root) {
  constexpr std::uint64_t written = 1;
  const Cells cells(round.bytes);
  const unsigned length = Team::layout().tape_cells();

  group.sync();  // The source, and the place on the tape, may be another member's work.
  target::untype(round.dest, round.source);
  unsigned place = team.tape_used();
  if (ANYSHMEM_UNLIKELY(place + cells.count() > length)) {
    ANYSHMEM_NO_UNROLL
    for (unsigned i = group.rank(); i < length; i += group.size())
      target::store_relaxed(team.tape() + i, std::uint64_t{0});
    sync(call, group, team);
    place = 0;
  }
  std::uint64_t* const entry = team.tape() + place;

  if (team.rank == root) {
    cells.for_each(
        group, team.size, [&](unsigned i) { return cells.payload(i, round.source).read(); },
        [&](unsigned i, std::uint32_t data) {
          if (cells.message(i) != 0) {
            target::store_relaxed(team.on(team.after_me(cells.message(i)), entry + cells.cell(i)),
                                  written << 32 | data);
          } else if (round.dest != round.source) {
            cells.payload(i, round.dest).write(data);
          }
        });
  } else {
    cells.receive(
        call, group, 1, written, [&](unsigned) { return entry; },
        [&](unsigned) { return round.dest; });
  }
  target::untype(round.dest, round.source);
  group.sync();  // Every member has read the place.
  if (group.rank() == 0) team.tape_used() = place + cells.count();
  group.sync();  // Any member may read `dest`, or hand the team on.
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
