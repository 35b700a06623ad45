// A team as one of its members sees it: who is in it, and its slot of the pool.
//
// The host and kernels have a pool each, so their collectives may be under way together. A slot is
// the same one on every member, and starts as zeros.
#pragma once

#include <anyshmem/path.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The slots after those of the two constants. The lanes let the blocks of a stream call each work
// on a piece, for the world.
inline constexpr unsigned kActiveSetSlot = 2;
inline constexpr unsigned kFirstLaneSlot = 3;
inline constexpr unsigned kLaneSlots = 64;
inline constexpr unsigned kFirstSplitSlot = kFirstLaneSlot + kLaneSlots;

// The slots below this one take larger messages. Splits take the lowest that is free.
inline constexpr unsigned kFirstSmallSlot = kFirstSplitSlot + 8;

ANYSHMEM_HD TeamPool::Size size_of_slot(const TeamPool& pool, unsigned slot) {
  return slot < kFirstSmallSlot ? pool.large : pool.small;
}

ANYSHMEM_HD std::size_t offset_of_slot(const TeamPool& pool, unsigned slot) {
  const unsigned large = lesser(slot, kFirstSmallSlot);
  return std::size_t{large} * pool.large.bytes + std::size_t{slot - large} * pool.small.bytes;
}

// What a member tells a peer as it enters a collective.
using Note = Chunk;

struct alignas(8) TapePlace {
  std::uint32_t used;  // In packets.
  std::uint32_t lap;
};

// What a timed barrier has left. For a kernel with far members, any value but the first is the
// number of its errand, doubled, plus one.
enum OpenBarrier : std::uint32_t { kNoneOpen, kWaiting, kPassed };

// Parts that peers write lie apart from those that this PE does, in cache lines of their own.
struct SlotLayout {
  static constexpr unsigned kLine = 128;

  struct Header {
    // How far messages have got. While these are zeros, so are the tape and the inboxes.
    TapePlace tape_place;
    std::uint64_t rounds;
    // The host's collectives so far, and a hash of them and their arguments.
    std::uint32_t calls;
    std::uint32_t signature;
    std::uint32_t open_barrier;
    std::uint32_t is_claimed;  // In checked mode.
    // For each step of the barrier among machines, the stamps of the last two that have come.
    std::uint32_t far_arrived[2][Handle::kFieldBits];
  };
  static_assert(sizeof(Header) <= kLine);

  // What each rank has for its barrier flags. For the host's two, see flag_of.
  static constexpr unsigned kKernelFlagBytes = sizeof(std::uint64_t);
  static constexpr unsigned kHostFlagBytes = kLine;

  unsigned ranks;
  unsigned flag_bytes;
  TeamPool::Size size;

  ANYSHMEM_HD unsigned entered() const { return kLine; }
  ANYSHMEM_HD unsigned arrived() const { return entered() + ranks * sizeof(std::uint64_t); }
  ANYSHMEM_HD unsigned inbox(unsigned parity) const {
    return arrived() + ranks * flag_bytes + parity * size.packets * sizeof(Chunk);
  }
  ANYSHMEM_HD unsigned tape() const { return inbox(2); }
  // These come last, and need not start as zeros.
  ANYSHMEM_HD unsigned notes() const { return tape() + size.tape_packets * sizeof(Chunk); }
};

class Team : public Members {
 public:
  ANYSHMEM_HD Team(Handle handle, unsigned slot)
      : Members(handle.members(target::view().n_pes)),
        rank(handle.rank(target::view().my_pe)),
        handle(handle),
        state_(pool().slots + offset_of_slot(pool(), slot)),
        size_(size_of_slot(pool(), slot)) {}
  ANYSHMEM_HD explicit Team(Handle handle) : Team(handle, handle.slot()) {}

  static ANYSHMEM_HD const TeamPool& pool() {
    return target::in_kernel() ? target::view().kernel_teams : target::view().host_teams;
  }

  ANYSHMEM_HD unsigned packets() const { return size_.packets; }
  ANYSHMEM_HD unsigned tape_packets() const { return size_.tape_packets; }

  ANYSHMEM_HD bool has_far_members() const {
    return target::view().has_network && !all_of(is_near(start), is_near(pe(size - 1)));
  }

  // The member `steps` places on, for up to `size` steps. Starting there spreads the traffic.
  ANYSHMEM_HD int after_me(unsigned steps) const {
    const int member = rank + static_cast<int>(steps);
    return member < size ? member : member - size;
  }

  // A near member's copy of something in the slot.
  template <class T>
  ANYSHMEM_HD T* on(int member, T* part) const {
    return reinterpret_cast<T*>(translate(pool().segment, part, pe(member)));
  }

  ANYSHMEM_HD SlotLayout::Header& header() const { return *at<SlotLayout::Header>(0); }

  // For a wait that polls `part` of the slot. A GPU has no registers to spare for more than that.
  ANYSHMEM_HD Awaited awaits(int member, const void* part) const {
    if (ANYSHMEM_GPU_PASS != 0) return {Awaited::members, -1, address_of(part)};
    return {Awaited::members, pe(member), handle.bits};
  }

  // The rounds of messages that this PE has finished.
  ANYSHMEM_HD std::uint64_t& rounds() const { return header().rounds; }
  // For each peer, the last barrier that this PE has told it of.
  ANYSHMEM_HD std::uint64_t* entered() const { return at<std::uint64_t>(layout().entered()); }
  // By rank, the flag of the last barrier that each member has entered, and its note.
  ANYSHMEM_HD std::uint64_t* arrived() const { return at<std::uint64_t>(layout().arrived()); }
  ANYSHMEM_HD Note* notes() const { return at<Note>(layout().notes()); }
  ANYSHMEM_HD Chunk* inbox(std::uint32_t round) const {
    return at<Chunk>(layout().inbox(round % 2));
  }
  // Small broadcasts, one after another.
  ANYSHMEM_HD Chunk* tape() const { return at<Chunk>(layout().tape()); }
  ANYSHMEM_HD TapePlace& tape_place() const { return header().tape_place; }

  // The host needs no place on the tape, and keeps these two counts there.
  std::uint32_t& bulletins() const { return tape_place().used; }
  std::uint32_t& far_barriers() const { return tape_place().lap; }
  char* end_of_slot() const { return state_ + size_.bytes; }

  int rank;
  Handle handle;

 private:
  ANYSHMEM_HD SlotLayout layout() const {
    return {pool().ranks,
            target::in_kernel() ? SlotLayout::kKernelFlagBytes : SlotLayout::kHostFlagBytes, size_};
  }
  template <class T>
  ANYSHMEM_HD T* at(unsigned offset) const {
    return reinterpret_cast<T*>(state_ + offset);
  }

  char* state_;
  TeamPool::Size size_;
};

// Peers may read such a team's slot without its PE waiting for them, since it is never cleared.
ANYSHMEM_HD bool lasts(const Team& team) { return team.handle.slot() <= kSharedSlot; }

// Whether what a member tells all the others stays in its own slot. Many cores can read a line at
// once, but one would write theirs in turn.
ANYSHMEM_HD bool reads_in_place(const Team& team) {
  return !target::in_kernel() && team.size > 4 && lasts(team);
}

ANYSHMEM_HD Handle world() { return {Handle::kWorld}; }

// A GPU cannot tell a destroyed team from a live one.
ANYSHMEM_HD bool is_team(Handle handle) {
  if (handle.slot() >= Handle::kMaxSlots) return false;
  if (handle.slot() < kActiveSetSlot) {
    return handle.bits == Handle::kWorld || handle.bits == target::view().shared_team;
  }
  if (ANYSHMEM_GPU_PASS != 0) return !handle.is_everyone() || target::view().n_pes == kMaxPes;
  return target::view().n_pes != 0 &&
         target::load_acquire(target::view().live_teams + handle.slot()) == handle.bits;
}

ANYSHMEM_HD Team require_team(Call call, Handle handle) {
  require_init(call);
  if (ANYSHMEM_UNLIKELY(!is_team(handle))) refuse(call, {Misuse::bad_team, 0, handle.bits, 0});
  return Team(handle);
}

// One thread says that a collective of the team is under way, or ends the job if one was.
ANYSHMEM_HD void claim_team(Call call, const Team& team) {
  if (target::fetch_atomic<AtomicOp::swap>(&team.header().is_claimed, 1U, 0U) != 0) {
    refuse(call, {Misuse::team_in_use, 0, team.handle.bits, 0});
  }
}

ANYSHMEM_HD void release_team(const Team& team) {
  target::fetch_atomic<AtomicOp::swap>(&team.header().is_claimed, 0U, 0U);
}

// Lasts for a collective. It does nothing outside checked mode.
template <class Group>
class TeamClaim {
 public:
  ANYSHMEM_HD TeamClaim(Call call, Group group, const Team& team, bool resumes_barrier = false)
      : group_(group), team_(team) {
    if (!is_checked() || group.rank() != 0) return;
    claim_team(call, team);
    if (!resumes_barrier && team.header().open_barrier != kNoneOpen) {
      refuse(call, {Misuse::open_barrier, 0, team.handle.bits, 0});
    }
  }
  TeamClaim(const TeamClaim&) = delete;
  TeamClaim& operator=(const TeamClaim&) = delete;
  ANYSHMEM_HD ~TeamClaim() {
    if (!is_checked()) return;
    if (group_.rank() == 0) release_team(team_);
    group_.sync();  // Any member may now hand the team on.
  }

 private:
  Group group_;
  const Team& team_;
};

// These three give -1 for what is no team, and for a PE that is not in it.

ANYSHMEM_HD int rank_in(Call call, Handle handle) {
  require_init(call);
  return is_team(handle) ? Team(handle).rank : -1;
}

ANYSHMEM_HD int size_of(Call call, Handle handle) {
  require_init(call);
  return is_team(handle) ? Team(handle).size : -1;
}

ANYSHMEM_HD int translate_rank(Call call, Handle from, int rank, Handle to) {
  require_init(call);
  if (!is_team(from) || !is_team(to) || !Team(from).has_rank(rank)) return -1;
  return Team(to).rank_of(Team(from).pe(rank));
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
