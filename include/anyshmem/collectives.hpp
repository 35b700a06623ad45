// The collectives that move data. Each has two forms, and `run` chooses between them by size.
//
//   by_messages(group)  Rounds of messages, between buffers in any memory.
//   move(movers)        Loads and stores on the peers' buffers, between two barriers.
//
// Before the first barrier come prepare(group), and note_for(member) for each member; during it,
// get_ahead(group), and in a long wait restore(). After it, can_move() says from the notes, alike
// on every member, whether the second form will do. During the second barrier comes
// catch_up(group).
//
// A team with far members has the host's algorithms instead (errand.hpp), unless the algorithm
// here says that it reaches them.
//
// The host's group has overloads of copy, copy_elements, fan_out, exchange and announce that reach
// GPU memory, and its own suits_messages.
#pragma once

#include <anyshmem/barrier.hpp>
#include <anyshmem/messages.hpp>
#include <anyshmem/reduction.hpp>
#include <anyshmem/strided.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS
// Calls `use(threads, job, offset, length)` so as to cover `bytes` of each job.
//
// Jobs too small for all the threads go to different waves, so that their round trips overlap.
// Large ones take turns piece by piece, which keeps a source that they share in the cache.
template <class Use>
ANYSHMEM_D void fan_out(Threads all, unsigned jobs, std::size_t bytes, Use use) {
  constexpr unsigned least_piece = 32 << 10;
  const unsigned one_batch = all.size() * kBatch * sizeof(Chunk);
  // Shifts throughout: a division takes a GPU a fifth as long as a trip to memory.
  const unsigned piece = one_batch << bits_for(least_piece >> bits_for(one_batch));
  unsigned parts = 1;
  unsigned first = 0;
  Threads part = all;
  if (all.size() >= 2 * Threads::kLanes && bytes <= one_batch / 2) {
    const unsigned all_bits = bits_for(all.size() + 1) - 1;
    const unsigned job_bits = lesser(bits_for(jobs), all_bits - bits_for(Threads::kLanes));
    parts = 1U << job_bits;
    part.count = 1U << (all_bits - job_bits);
    part.my_rank = all.rank() & (part.count - 1);
    first = all.rank() >> (all_bits - job_bits);
    if (first >= lesser(parts, jobs)) return;
  }
  unsigned job = first;
  ANYSHMEM_NO_UNROLL
  for (std::size_t offset = 0; offset < bytes;) {
    use(anew(part), job, offset, static_cast<unsigned>(lesser(bytes - offset, piece)));
    job += parts;
    if (job >= jobs) {
      job = first;
      offset += piece;
    }
  }
}
#endif

// Says where an address is in terms that hold on every PE: its segment and offset, in one word.
struct Whereabouts {
  static constexpr unsigned kOffsetBits = FarAddress::kOffsetBits;

  static ANYSHMEM_HD Note nowhere() { return {std::uint64_t{kSegmentCount} << kOffsetBits, 0}; }
  static ANYSHMEM_HD bool is_known(Note note) { return note.low < nowhere().low; }

  // Whether all name copies of one symmetric address.
  static ANYSHMEM_HD bool are_one(const Note* notes, int count) {
    const Note first{notes[0].low, 0};
    std::uint64_t differences = 0;
    int start = 1;
    // A batch of loads at a time, with no branch between them or after the first.
    ANYSHMEM_NO_UNROLL
    do {
      ANYSHMEM_UNROLL
      for (int i = 0; i < int{kBatch}; ++i) {
        differences |= notes[lesser(start + i, count - 1)].low ^ first.low;
      }
      start += kBatch;
    } while (start < count);
    return all_of(differences == 0, is_known(first));
  }

  static ANYSHMEM_HD Note in(SegmentId id, const void* address) {
    return {static_cast<std::uint64_t>(id) << kOffsetBits |
                (address_of(address) - target::view().segments[id].base),
            0};
  }
  static ANYSHMEM_HD Note of(const void* address, std::size_t bytes) {
    const Place place = locate(address, bytes, target::view().my_pe);
    return place.is_mapped ? in(place.segment, address) : nowhere();
  }

  static ANYSHMEM_HD SegmentId segment(Note note) {
    return static_cast<SegmentId>(note.low >> kOffsetBits);
  }
  static ANYSHMEM_HD const char* here(Note note) {
    return reinterpret_cast<const char*>(target::view().segments[segment(note)].base +
                                         note.low % (std::uint64_t{1} << kOffsetBits));
  }
  static ANYSHMEM_HD char* on(int pe, Note note) {
    return translate(segment(note), here(note), pe);
  }
};

// The steps that most collectives leave as they are.
struct PlainSteps {
  template <class Group>
  ANYSHMEM_HD void prepare(Group /*group*/) {}
  template <class Group>
  ANYSHMEM_HD void get_ahead(Group /*group*/) {}
  ANYSHMEM_HD void restore() {}
  template <class Group>
  ANYSHMEM_HD void catch_up(Group /*group*/) {}
  ANYSHMEM_HD bool can_move() const { return true; }
};

struct Operands : PlainSteps {
  static constexpr bool kHasMessages = true;
  static constexpr bool kHasNotes = true;
  static constexpr bool kReachesFar = false;

  Call call;
  Team team;
  char* dest;  // Symmetric.
  const char* source;
  std::size_t bytes;   // For each member.
  std::size_t stride;  // From one member's block to the next.

  ANYSHMEM_HD unsigned most_by_messages() const {
    return largest_message(team.packets(), team.size);
  }

  // A wave takes many trips over as many packets as a work-group handles in one.
  ANYSHMEM_HD bool suits_a_wave() const { return bytes * team.size <= 8 << 10; }

  ANYSHMEM_HD SegmentId dest_segment() const { return locate(dest, 0, 0).segment; }

  // Peers can read only symmetric memory, so any other source goes to `dest` first.
  template <class Group>
  ANYSHMEM_HD void stage_source(Group group) {
    if (ANYSHMEM_LIKELY(is_symmetric(source, bytes))) return;
    copy<Direction::put>(group, dest, source, bytes);
    source = dest;
  }
};

// Each member reads from the root, so the root's threads are no bottleneck.
struct Broadcast : Operands {
  int root;

  ANYSHMEM_HD unsigned most_by_messages() const {
    return largest_announcement(team, team.tape_packets());
  }
  ANYSHMEM_HD bool suits_a_wave() const { return bytes <= 8 << 10; }

  template <class Group>
  ANYSHMEM_HD void by_messages(Group group) const {
    announce(call, group, team, {dest, source, 0, 0, static_cast<unsigned>(bytes)}, root);
  }

  template <class Group>
  ANYSHMEM_HD void prepare(Group group) {
    if (team.rank == root) stage_source(group);
  }
  ANYSHMEM_HD Note note_for(int /*member*/) const { return Whereabouts::of(source, bytes); }

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    const char* from = Whereabouts::on(team.pe(root), team.notes()[root]);
    if (from != dest) copy<Direction::get>(movers, dest, from, bytes);
  }
};

// Each member writes to the others: the same block to all for fcollect, one each for alltoall.
struct Spread : Operands {
  static constexpr bool kHasNotes = false;

  std::size_t source_stride;

  // A wave sends and receives one member's message at a time, unless they are very short.
  ANYSHMEM_HD bool suits_a_wave() const {
    return Operands::suits_a_wave() && (team.size <= 4 || bytes <= 256);
  }

  template <class Group>
  ANYSHMEM_HD void by_messages(Group group) const {
    exchange(call, group, team, {dest, source, stride, source_stride, static_cast<unsigned>(bytes)},
             NoCombiner{});
  }

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    send(movers, team.rank * stride);
  }

  template <class Movers>
  ANYSHMEM_HD void send(Movers movers, std::size_t place) const {
    const SegmentId segment = dest_segment();
    fan_out(movers, team.size, bytes,
            [&](auto threads, unsigned job, std::size_t offset, std::size_t length) {
              const int member = team.after_me(job + 1);
              char* to = translate(segment, dest + place + offset, team.pe(member));
              const char* from = source + member * source_stride + offset;
              if (to != from) copy<Direction::put>(threads, to, from, length);
            });
  }
};

// In a collect, from the sizes that the members have noted. Ends the job if the block does not fit.
ANYSHMEM_HD std::size_t place_of_block(Call call, const Note* notes, int rank, const char* dest,
                                       std::size_t bytes) {
  std::size_t place = 0;
  for (int member = 0; member < rank; ++member) place += notes[member].low;
  if (ANYSHMEM_UNLIKELY(bytes != 0 && !is_symmetric(dest, place + bytes))) {
    refuse(call, {Misuse::unreachable, 0, address_of(dest), place + bytes});
  }
  if (bytes != 0) check_block(call, dest, place + bytes);
  return place;
}

// fcollect with blocks of different sizes, which the notes give.
struct Collect : Spread {
  static constexpr bool kHasMessages = false;
  static constexpr bool kHasNotes = true;

  ANYSHMEM_HD Note note_for(int /*member*/) const { return {bytes, 0}; }

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    const std::size_t place = place_of_block(call, team.notes(), team.rank, dest, bytes);
    if (bytes != 0) send(movers, place);
  }
};

// alltoall of elements that lie apart.
struct AlltoallStrided : Operands {
  static constexpr bool kHasMessages = false;
  static constexpr bool kHasNotes = false;

  Axis elements;
  unsigned element_bytes;

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    const SegmentId segment = dest_segment();
    ANYSHMEM_NO_UNROLL
    for (int steps = 1; steps <= team.size; ++steps) {
      const int member = team.after_me(steps);
      char* to =
          translate(segment, dest + team.rank * elements.count * elements.to, team.pe(member));
      copy_elements<Direction::put>(movers, to, source + member * elements.count * elements.from,
                                    elements, element_bytes);
    }
  }
};

// Each member tells each other where to write, and how much there is room for.
struct AlltoallVaried : Operands {
  static constexpr bool kHasMessages = false;
  static constexpr bool kReachesFar = true;

  // In elements, by rank.
  struct Blocks {
    const std::size_t* counts;
    const std::size_t* places;
  };

  Blocks received;
  Blocks sent;
  unsigned element_bytes;

  ANYSHMEM_HD Note note_for(int member) const {
    return {received.counts[member] * element_bytes, received.places[member] * element_bytes};
  }

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    const Place place = locate(dest, 0, target::view().my_pe);
    std::size_t longest = 0;
    ANYSHMEM_NO_UNROLL
    for (int member = 0; member < team.size; ++member) {
      const std::size_t length = sent.counts[member] * element_bytes;
      if (length == 0) continue;
      const std::size_t room = team.notes()[member].low;
      Misuse misuse{Misuse::none, member, room, length};
      if (length > room) misuse.kind = Misuse::too_much_sent;
      if (source == nullptr) misuse.kind = Misuse::null_source;
      if (!place.is_mapped) misuse = {Misuse::unreachable, 0, address_of(dest), length};
      if (ANYSHMEM_UNLIKELY(misuse.kind != Misuse::none)) refuse(call, misuse);
      if (movers.rank() == 0) check_block(call, dest, team.notes()[member].high + length);
      if (ANYSHMEM_UNLIKELY(!is_near(team.pe(member)))) {
        transfer_far<Direction::put>(
            call, movers,
            {far_address(place.segment, dest + team.notes()[member].high, team.pe(member)),
             source + sent.places[member] * element_bytes, length},
            Done::after_quiet);
      } else if (length > longest) {
        longest = length;
      }
    }
    fan_out(movers, team.size, longest,
            [&](auto threads, unsigned job, std::size_t offset, std::size_t length) {
              const int member = team.after_me(job + 1);
              const std::size_t whole = sent.counts[member] * element_bytes;
              if (offset >= whole || !is_near(team.pe(member))) return;
              char* to =
                  translate(place.segment, dest + team.notes()[member].high, team.pe(member));
              copy<Direction::put>(threads, to + offset,
                                   source + sent.places[member] * element_bytes + offset,
                                   lesser(whole - offset, length));
            });
  }
};

// Each member combines one slice of all the sources. For a reduce it writes that to every member;
// for a reduce-scatter, whose `stride` is not zero, the slice is its own block.
//
// Only its owner touches a slice, and it reads a word before it writes it, so it works in place.
template <class Combiner>
struct Reduce : Operands {
  Combiner combiner;

  ANYSHMEM_HD bool scatters() const { return stride != 0; }

  // Packets are combined two at a time, so beyond this they take longer than the barriers.
  ANYSHMEM_HD unsigned most_by_messages() const {
    return lesser(Operands::most_by_messages(), 8U << 10);
  }
  ANYSHMEM_HD bool suits_a_wave() const { return bytes * team.size <= 4 << 10; }

  template <class Group>
  ANYSHMEM_HD void by_messages(Group group) const {
    by_messages(group, 0, [] {});
  }

  // Unless `slice` is zero, a reduce starts with that many bytes for each member to combine and
  // hand out. That takes two rounds, with a call of `between`, but far fewer packets.
  template <class Group, class Between>
  ANYSHMEM_HD void by_messages(Group group, unsigned slice, Between between) const {
    const unsigned room = most_by_messages();
    ANYSHMEM_NO_UNROLL
    for (std::size_t offset = 0; offset < bytes; slice = 0) {
      Round round{dest + offset, source + offset, 0, stride,
                  static_cast<unsigned>(lesser(bytes - offset, room))};
      if (slice != 0) round = {dest + team.rank * slice, source, 0, slice, slice};
      exchange(call, group, team, round, combiner);
      offset += slice != 0 ? team.size * slice : round.bytes;
      if (slice == 0) continue;
      between();
      exchange(call, group, team, {dest, round.dest, slice, 0, slice}, NoCombiner{});
    }
  }

  template <class Group>
  ANYSHMEM_HD void prepare(Group group) {
    if (!scatters()) stage_source(group);
  }

  // A reduce-scatter must not write over a block that a peer is reading.
  ANYSHMEM_HD Note note_for(int /*member*/) const {
    const std::size_t all = scatters() ? team.size * stride : bytes;
    const bool spoils =
        address_of(dest) - address_of(source) < all && dest != source + team.rank * stride;
    return spoils ? Whereabouts::nowhere() : Whereabouts::of(source, all);
  }

  // The sources must be copies of one symmetric range.
  ANYSHMEM_HD bool can_move() const { return Whereabouts::are_one(team.notes(), team.size); }

  struct Slice {
    const char* from;
    char* to;
    std::size_t length;
    SegmentId from_segment;
    SegmentId to_segment;
  };

  ANYSHMEM_HD Slice own_slice() const {
    Slice slice{source + team.rank * stride, dest, bytes, locate(source, 0, 0).segment,
                dest_segment()};
    if (!scatters()) {
      constexpr unsigned line = SlotLayout::kLine;
      const std::size_t each = ((bytes - 1) / line / team.size + 1) * line;
      const std::size_t start = lesser(team.rank * each, bytes);
      slice.from += start, slice.to += start, slice.length = lesser(bytes - start, each);
    }
    return slice;
  }

  template <class Movers>
  ANYSHMEM_HD void move(Movers movers) const {
    const Slice slice = own_slice();
    const bool is_aligned = (address_of(slice.from) | address_of(slice.to)) % sizeof(Chunk) == 0;
    combiner.combine(
        movers,
        places(
            team.size,
            [&](int member) { return translate(slice.from_segment, slice.from, team.pe(member)); }),
        places(scatters() ? 1 : team.size,
               [&](int k) {
                 return translate(slice.to_segment, slice.to, team.pe(team.after_me(k)));
               }),
        slice.length, is_aligned ? slice.length & -sizeof(Chunk) : 0);
  }
};

template <class Algorithm>
ANYSHMEM_HD void send_note(const Algorithm& algorithm, int member) {
  const Team& team = algorithm.team;
  const Note note = algorithm.note_for(member);
  if (Algorithm::kReachesFar && ANYSHMEM_UNLIKELY(!is_near(team.pe(member)))) {
    return put_far_word(
        algorithm.call,
        far_address(Team::pool().segment, team.notes() + team.rank, team.pe(member)), note);
  }
  target::store_relaxed(team.on(member, team.notes() + team.rank), note);
}

// Goes through a whole barrier if there are far members, and otherwise gets ready for one that does
// not wait for the network.
template <class Group, class Algorithm>
ANYSHMEM_HD bool meets_far(Group group, const Algorithm& algorithm) {
  if (Algorithm::kReachesFar && ANYSHMEM_UNLIKELY(algorithm.team.has_far_members())) {
    barrier_far(algorithm.call, group, algorithm.team.handle);
    return true;
  }
  finish_pending(algorithm.call);
  group.sync();
  return false;
}

// Whether they cost less than two barriers.
template <class Group, class Algorithm>
ANYSHMEM_HD bool suits_messages(Group /*group*/, const Algorithm& algorithm) {
  return algorithm.bytes <= algorithm.most_by_messages();
}

template <class Group, class Algorithm>
ANYSHMEM_HD bool goes_by_messages([[maybe_unused]] Group group,
                                  [[maybe_unused]] const Algorithm& algorithm,
                                  [[maybe_unused]] unsigned steps) {
  if constexpr (Algorithm::kHasMessages) {
    if (std::is_same_v<Group, Wave> && !algorithm.suits_a_wave()) return false;
    return steps == kAllSteps && suits_messages(group, algorithm);
  } else {
    return false;
  }
}

// The first barrier, after which every source is ready and every `dest` is free. Returns
// `barriers_passed`, unless there are far members.
template <class Group, class Algorithm>
ANYSHMEM_HD std::uint64_t pass_first_barrier(Group group, Algorithm& algorithm) {
  const Team& team = algorithm.team;
  if constexpr (Algorithm::kHasNotes) {
    group.sync();  // The source, and what the notes are made from, may be another's work.
    algorithm.prepare(group);
    ANYSHMEM_NO_UNROLL
    for (int member = group.rank(); member < team.size; member += group.size()) {
      send_note(algorithm, member);
    }
  }
  if (meets_far(group, algorithm)) return 0;
  const std::uint64_t passed = barriers_passed(group, team);
  arrive(group, team, passed);
  algorithm.get_ahead(group);
  await_peers(algorithm.call, group, team, passed,
              [&]() ANYSHMEM_IN_PLACE { algorithm.restore(); });
  return passed + 1;
}

// Synchronises the group on entry and on exit.
template <class Group, class Movers, class Algorithm>
ANYSHMEM_HD void run(Group group, Movers movers, Algorithm& algorithm, unsigned steps = kAllSteps) {
  const Team& team = algorithm.team;
  bool by_messages = goes_by_messages(group, algorithm, steps);
  if (!by_messages) {
    // Kept, because a fence would wait for a second load.
    std::uint64_t passed = (steps & kEnter) != 0 ? pass_first_barrier(group, algorithm) : 0;
    const bool moves = (steps & kNotesAgree) != 0 || algorithm.can_move();
    if ((steps & kMove) != 0 && moves) algorithm.move(movers);
    if ((steps & kLeave) != 0) {
      // After this the caller's `dest` is whole, and sources and notes are free.
      if ((steps & kEnter) == 0) passed = barriers_passed(group, team);
      // Found ahead of the group's sync, so that the fence comes before catch_up's stores.
      std::uint64_t* const flag = flag_to(team, group.rank(), passed);
      if (!meets_far(group, algorithm)) {
        arrive(group, team, passed, flag);
        algorithm.catch_up(group);
        await_peers(algorithm.call, group, team, passed);
      }
      by_messages = !moves;
    }
  }
  if constexpr (Algorithm::kHasMessages) {
    if (by_messages) algorithm.by_messages(group);
  }
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
