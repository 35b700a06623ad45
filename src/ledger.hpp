// Each member keeps a ledger of the host's last collectives on a team, and a signature of them all
// that its flags and tapes carry. Members that disagree therefore wait, and a wait that has grown
// long compares the ledgers and shows both calls.
#pragma once

#include <anyshmem/team.hpp>
#include <array>

#include "sizes.hpp"

namespace anyshmem {

// What the members of a collective must agree in.
struct Intent {
  enum Kind : std::uint8_t {
    barrier,
    split,
    moves,  // A Collective.
    scan,
    allocate,
    reallocate,
    release,
    release_null,
    register_buffer,
    unregister_buffer,
    finalize
  };

  Kind kind;
  std::uint8_t variant = 0;  // A Collective's kind, a segment, or 1 for an inclusive scan.
  std::uint8_t type = 0;     // A reduction's, or 1 for a block that is zeroed.
  std::uint8_t op = 0;
  std::uint32_t root = 0;
  std::uint64_t bytes = 0;
  std::uint64_t detail = 0;  // An alignment, or the offset of a block.

  // Sizes that give the same block agree.
  std::uint64_t hash() const {
    const std::uint64_t head =
        kind | variant << 8 | type << 16 | std::uint64_t{op} << 24 | std::uint64_t{root} << 32;
    const bool is_rounded = kind == allocate || kind == reallocate;
    return head * 0xbf58476d1ce4e5b9 +
           (is_rounded ? whole_blocks(bytes) : bytes) * 0x94d049bb133111eb + detail;
  }

  static std::uint64_t mix(std::uint64_t bits) {
    bits *= 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
  }
};

// It ends a slot of the host's pool, and starts as zeros.
struct Ledger {
  struct Entry {
    std::uint32_t number;
    std::uint32_t seal;  // Fails for one that is being written, or is another team's.
    Intent intent;
  };

  static Ledger& of(const Team& team) {
    return *reinterpret_cast<Ledger*>(team.end_of_slot() - sizeof(Ledger));
  }

  static std::uint32_t seal(const Team& team, std::uint32_t number, std::uint64_t hash) {
    const std::uint64_t members =
        (team.start * std::uint64_t{kMaxPes} + team.stride) * kMaxPes + team.size;
    return Intent::mix(hash + (members << 27) + number);
  }

  // More than a root can get ahead by.
  std::array<Entry, 256> entries;
};

// Comes first in each of the host's collectives.
[[gnu::always_inline]] inline void enter(Call call, const Team& team, const Intent& intent) {
  SlotLayout::Header& header = team.header();
  if (ANYSHMEM_UNLIKELY(target::load_relaxed(&header.open_barrier) != kNoneOpen)) {
    refuse(call, {Misuse::open_barrier, 0, team.handle.bits, 0});
  }
  const std::uint64_t hash = intent.hash();
  const std::uint32_t number = ++header.calls;
  auto& entries = Ledger::of(team).entries;
  entries[number % entries.size()] = {number, Ledger::seal(team, number, hash), intent};
  header.signature = Intent::mix(hash ^ header.signature);
}

// A barrier that no member passes unless all have the same intent.
void meet(Call call, Handle handle, const Intent& intent);

// Throws Error if that member has made a different call, as far as both ledgers reach.
void compare_ledgers(Call call, const Team& team, int pe);

// For a team that will have no more collectives. Throws Error if its last ones, which need not have
// waited for every member, differ from a near member's. Ends the job if a barrier is open.
void close_ledger(Call call, const Team& team);

}  // namespace anyshmem
