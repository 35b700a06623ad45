// Small collectives are messages, which need no fence and no barrier.
//
// In a kernel's exchange, packets are stamped with the number of the round, and rounds take turns
// between two inboxes. Every member hears from every other in each round, so one that starts a
// round knows that all have left the one before last.
#pragma once

#include <anyshmem/barrier.hpp>
#include <anyshmem/packets.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Member j is sent `source + j * source_stride`, and what it sends goes to `dest + j *
// dest_stride`, or is combined into `dest`.
struct Round {
  char* dest;
  const char* source;
  std::size_t dest_stride;
  std::size_t source_stride;
  unsigned bytes;
};

struct NoCombiner {};

// At least 8, and a power of two.
ANYSHMEM_HD unsigned largest_message(unsigned packets, int members) {
  return (packets >> bits_for(members)) * kPacketData;
}

template <class Group>
ANYSHMEM_HD void restamp(Group group, Packet* packets, unsigned count, std::uint32_t stamp) {
  ANYSHMEM_NO_UNROLL
  for (unsigned i = group.rank(); i < count; i += group.size()) {
    target::store_halves(packets + i, pack(0, stamp));
  }
}

// A stamp has 32 bits for the number of its round. Twice in half their range a member stamps the
// whole inbox that it has just read, so no packet keeps a number until that comes round again.
template <class Group>
ANYSHMEM_HD void refresh_inbox(Group group, const Team& team, std::uint32_t number) {
  constexpr std::uint32_t period = (1U << 31) - 2;
  if (ANYSHMEM_LIKELY((number & period) != period)) return;
  group.sync();
  restamp(group, team.inbox(number), team.packets(), number);
  target::fence_acq_rel();  // These before the round that lets peers write here again.
}

// Writes each member's message at its copy of `place`, or with `keeps_one` a single message at the
// caller's. The caller's own goes to `own` instead, unless that is null.
template <class Group>
ANYSHMEM_HD void send_messages(Group group, const Team& team, Round round, Packet* place,
                               std::uint32_t stamp, char* own, bool keeps_one = false) {
  const unsigned messages = keeps_one ? 2 : team.size;
  Columns<Group>::for_each(group, messages, round.bytes, [&](unsigned message, unsigned offset) {
    const int member = keeps_one ? team.rank : team.after_me(message + 1);
    const auto from =
        Payload<const char>{round.source + member * round.source_stride, round.bytes}.after(offset);
    if (own != nullptr && message + 1 == messages) return Columns<Group>::keep(own + offset, from);
    Columns<Group>::send(team.on(member, place + offset / kPacketData), from, stamp);
  });
}

// Waits for each message at `place(message)`, and writes its data to `dest(message)`.
template <class Group, class Place, class Dest, class Describe>
ANYSHMEM_HD void receive_messages(Call call, Group group, unsigned messages, unsigned bytes,
                                  std::uint32_t stamp, Place place, Dest dest, Describe describe) {
  Columns<Group>::for_each(group, messages, bytes, [&](unsigned message, unsigned offset) {
    const auto to = Payload<char>{dest(message), bytes}.after(offset);
    const Packet* from = place(message) + offset / kPacketData;
    spin_and_serve(
        call, [&] { return Columns<Group>::receive(to, from, stamp); },
        [&] { return describe(message, from); });
  });
}

// A round's messages, as the terms of a reduction. Their packets may not have come yet.
struct Inbox {
  const Packet* packets;
  unsigned room;
  int count;
  std::uint32_t stamp;

  template <class W>
  ANYSHMEM_HD Packet load(int member, std::size_t offset) const {
    return target::load_halves(packets + member * room + offset / kPacketData);
  }
  ANYSHMEM_HD bool has_come(Packet packet) const { return has_stamp(packet, stamp); }
  static ANYSHMEM_HD std::uint64_t term(Packet packet) { return unpack(packet); }

  ANYSHMEM_HD int first_missing() const {
    int member = 0;
    ANYSHMEM_NO_UNROLL
    while (member + 1 < count && has_come(load<std::uint64_t>(member, 0))) ++member;
    return member;
  }
};

// Synchronises the group on entry and on exit.
template <class Group, class Combiner>
ANYSHMEM_HD void exchange(Call call, Group group, const Team& team, Round round,
                          [[maybe_unused]] Combiner combiner) {
  constexpr bool combines = !std::is_same_v<Combiner, NoCombiner>;
  group.sync();  // The source, and the count of rounds, may be another member's work.
  target::untype(round.dest, round.source);
  const std::uint64_t rounds = team.rounds() + 1;
  const auto stamp = static_cast<std::uint32_t>(rounds);
  const unsigned room = team.packets() >> bits_for(team.size);
  Packet* const inbox = team.inbox(stamp);

  send_messages(group, team, round, inbox + team.rank * room, stamp,
                combines ? nullptr : round.dest + team.rank * round.dest_stride);
  group.sync();  // The source has been read before `dest` is written, and so has the count.
  if (group.rank() == 0) team.rounds() = rounds;

  if constexpr (combines) {
    const Inbox messages{inbox, room, team.size, stamp};
    combiner.combine_messages(call, group, messages, Payload<char>{round.dest, round.bytes},
                              [&] { return team.awaits(messages.first_missing(), inbox); });
  } else {
    receive_messages(
        call, group, team.size - 1, round.bytes, stamp,
        [&](unsigned message) { return inbox + team.after_me(message + 1) * room; },
        [&](unsigned message) {
          return round.dest + team.after_me(message + 1) * round.dest_stride;
        },
        [&](unsigned message, const Packet* from) {
          return team.awaits(team.after_me(message + 1), from);
        });
  }
  target::untype(round.dest, round.source);
  refresh_inbox(group, team, stamp);
  group.sync();  // Any member may read `dest`, or send the round that frees this inbox.
}

ANYSHMEM_HD unsigned largest_announcement(const Team& team, unsigned tape_packets) {
  return largest_message(tape_packets, lasts(team) ? 2 : team.size);
}

// A kernel's broadcast that fits on the tape. The root appends it to every other member's tape, and
// waits for nobody; or to its own for them to read, if that spares it many stores. When the tapes
// are full, all meet and start another lap.
//
// Synchronises the group on entry and on exit.
template <class Group>
ANYSHMEM_HD void announce(Call call, Group group, const Team& team, Round round, int root) {
  constexpr std::uint32_t laps_between_wipes = 64;
  group.sync();  // The source, and the place on the tape, may be another member's work.
  target::untype(round.dest, round.source);
  TapePlace place = team.tape_place();
  if (ANYSHMEM_UNLIKELY(place.used + packets_in(round.bytes) > team.tape_packets())) {
    place = {0, (place.lap + 1) % laps_between_wipes};
    // Twice around a wipe, since peers may still be reading.
    ANYSHMEM_NO_UNROLL
    for (bool wipes = place.lap == 0;; wipes = false) {
      sync_by_stores(call, group, team);
      if (!wipes) break;
      restamp(group, team.tape(), team.tape_packets(), 0);
    }
  }
  Packet* const entry = team.tape() + place.used;
  const std::uint32_t stamp = place.lap + 1;
  const unsigned most_stores = team.tape_packets() / (std::is_same_v<Group, Wave> ? 32 : 2);
  const bool stays_at_root =
      all_of(lasts(team), team.size > 2, round.bytes > largest_message(most_stores, team.size));

  if (team.rank == root) {
    send_messages(group, team, round, entry, stamp, round.dest, stays_at_root);
  } else {
    const Packet* const from = stays_at_root ? team.on(root, entry) : entry;
    receive_messages(
        call, group, 1, round.bytes, stamp, [&](unsigned) { return from; },
        [&](unsigned) { return round.dest; },
        [&](unsigned, const Packet*) {
          return Awaited{Awaited::root, team.pe(root), team.handle.bits};
        });
  }
  target::untype(round.dest, round.source);
  group.sync();  // Every member has read the place.
  if (group.rank() == 0) team.tape_place() = {place.used + packets_in(round.bytes), place.lap};
  group.sync();  // Any member may read `dest`, or hand the team on.
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
