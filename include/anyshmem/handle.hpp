// A team's handle spells out its members, so using a team reads no table, and making one writes
// nothing to the GPU.
#pragma once

#include <anyshmem/target.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Rank i is PE start + i * stride. Only <shmem.h> makes teams whose stride is negative, so a GPU
// never has one.
struct Members {
  int start;
  int stride;
  int size;

  ANYSHMEM_HD int pe(int rank) const { return start + rank * stride; }
  ANYSHMEM_HD bool has_rank(int rank) const {
    return static_cast<unsigned>(rank) < static_cast<unsigned>(size);
  }
  // -1 for a PE that is not a member.
  ANYSHMEM_HD int rank_of(int pe) const {
    const int rank = (pe - start) / stride;
    return has_rank(rank) && this->pe(rank) == pe ? rank : -1;
  }
};

inline constexpr unsigned kWorldSlot = 0;
inline constexpr unsigned kSharedSlot = 1;

// Bit 0 is the stride's sign. From bit 3: slot + 1, start, |stride| - 1, size, and the holder's
// rank. A size of 0 stands for all PEs. ROCSHMEM_TEAM_WORLD and ROCSHMEM_TEAM_SHARED are constants,
// so they have only the slot, and the view has the second's whole handle.
struct Handle {
  static constexpr unsigned kMaxSlots = kMaxTeamSlots;
  static constexpr unsigned kFieldBits = 12;
  static constexpr std::uint64_t kWorld = (kWorldSlot + 1) << 3;
  static constexpr std::uint64_t kShared = (kSharedSlot + 1) << 3;
  static_assert(kMaxPes == 1 << kFieldBits, "only a team of all PEs has a size that does not fit");

  std::uint64_t bits;

  static ANYSHMEM_HD Handle of(const void* team) {
    return {address_of(team) == kShared ? target::view().shared_team : address_of(team)};
  }
  static ANYSHMEM_HD Handle make(unsigned slot, Members members, int rank) {
    std::uint64_t bits = rank;
    bits = bits << kFieldBits | members.size % kMaxPes;
    bits = bits << kFieldBits | ((members.stride < 0 ? -members.stride : members.stride) - 1);
    bits = bits << kFieldBits | members.start;
    return {bits << 16 | (slot + 1) << 3 | (members.stride < 0 ? 1 : 0)};
  }

  ANYSHMEM_HD rocshmem::rocshmem_team_t team() const {
    return reinterpret_cast<rocshmem::rocshmem_team_t>(slot() == kSharedSlot ? kShared : bits);
  }
  ANYSHMEM_HD unsigned slot() const { return (bits >> 3 & kMaxSlots) - 1; }
  ANYSHMEM_HD bool is_everyone() const { return field(2) == 0; }
  ANYSHMEM_HD Members members(int n_pes) const {
    return {field(0), descends() ? -field(1) - 1 : field(1) + 1, is_everyone() ? n_pes : field(2)};
  }
  ANYSHMEM_HD int rank(int my_pe) const { return is_everyone() && !descends() ? my_pe : field(3); }

  // Some number that is no PE, if the team has no such rank.
  ANYSHMEM_HD int pe(int rank) const {
    if (is_everyone()) return descends() ? kMaxPes - 1 - rank : rank;
    return members(0).has_rank(rank) ? members(0).pe(rank) : -1;
  }

 private:
  ANYSHMEM_HD bool descends() const { return ANYSHMEM_GPU_PASS == 0 && (bits & 1) != 0; }
  ANYSHMEM_HD int field(unsigned index) const {
    return static_cast<int>(bits >> (16 + index * kFieldBits) & ((1U << kFieldBits) - 1));
  }
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
