// A kernel's fcollect or alltoall of whole 16-byte words.
//
// It is bound by the stores of one multiprocessor, so it keeps them going. Each wave holds its next
// tile in registers, the first from before the barrier, and reloads one half while it stores the
// other. The own block needs no peer's leave, so as much of it as can goes during the barriers.
#pragma once

#include <anyshmem/collectives.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS
// A *job* is a block of the source. An alltoall's job j is for the member j places on. A
// work-group's fcollect has one, whose tiles are each loaded once for all members.
template <class Group, bool HasOneJob>
class Conveyor : public Spread {
 public:
  ANYSHMEM_D explicit Conveyor(const Spread& spread) : Spread(spread) {}

  ANYSHMEM_D void get_ahead(Group group) {
    applies_ = all_of(group.size() % kLanes == 0, bytes <= kMostBytes,
                      (address_of(dest) | address_of(source) | bytes) % sizeof(Chunk) == 0);
    if (!applies_) return;
    target::untype();
    // The first wave is busy with the barrier, so it takes the last tile and stores nothing yet.
    spot_ = after({}, (group.size() - 1 - group.rank()) / kLanes * kTile);
    load<0, kBatch>(spot_);
    const bool is_idle = group.rank() >= kLanes;
    if constexpr (HasOneJob) {
      owes_own_ = exists(spot_) && !is_in_place();
      if (is_idle) store_own();
    } else {
      constexpr unsigned tiles_in_a_barrier = 2;
      ANYSHMEM_NO_UNROLL
      for (unsigned i = 0; all_of(is_idle, i < tiles_in_a_barrier, spot_.job == 0); ++i) step(0, 0);
    }
  }

  ANYSHMEM_D void move(Threads movers) {
    if (ANYSHMEM_UNLIKELY(!applies_)) {
      Spread::move(movers);
      // Setting these afresh frees their registers for that.
      owes_own_ = false;
      spot_ = {};
      for (Chunk& word : held_) word = {};
      return;
    }
    ANYSHMEM_NO_UNROLL
    while (exists(spot_)) {
      if constexpr (HasOneJob) {
        const bool is_last = !exists(next());
        step(owes_own_ && !is_last ? 0 : 1, team.size - 1);
        if (!is_last) owes_own_ = !is_in_place();
      } else {
        step(spot_.job, spot_.job);
      }
    }
    target::untype();
  }

  ANYSHMEM_D void catch_up(Group group) {
    if constexpr (HasOneJob) {
      // Loading the tile again lets the first wave's fence go ahead of these stores.
      if (all_of(owes_own_, group.rank() >= kLanes)) load<0, kBatch>({0, spot_.tile});
      store_own();
    }
  }

 private:
  static constexpr unsigned kLanes = Group::kLanes;
  static constexpr int kRow = kLanes * sizeof(Chunk);
  static constexpr unsigned kTile = kBatch * kRow;
  // Beyond its limit, a lone wave does better with whole batches of loads.
  static constexpr unsigned kMostBytes = std::is_same_v<Group, Wave> ? 16 << 10 : 1 << 30;

  struct Spot {
    int job = 0;
    unsigned tile = 0;  // Its offset in the block.
  };

  ANYSHMEM_D bool is_in_place() const { return dest + team.rank * stride == source; }
  ANYSHMEM_D bool exists(Spot spot) const { return spot.job < (HasOneJob ? 1 : team.size); }
  ANYSHMEM_D Spot next() const { return after(spot_, Group{}.size() / kLanes * kTile); }

  ANYSHMEM_D Spot after(Spot spot, unsigned distance) const {
    const unsigned block = (static_cast<unsigned>(bytes) + kTile - 1) / kTile * kTile;
    if constexpr (HasOneJob) {
      return spot.tile + distance < block ? Spot{0, spot.tile + distance} : Spot{1, spot.tile};
    } else {
      ANYSHMEM_NO_UNROLL
      for (spot.tile += distance; spot.tile >= block; spot.tile -= block) ++spot.job;
      return spot;
    }
  }

  static ANYSHMEM_D unsigned column(Spot spot) {
    return spot.tile + Group{}.rank() % kLanes * unsigned{sizeof(Chunk)};
  }
  ANYSHMEM_D bool has_row(Spot spot, int row) const {
    return row * kRow < static_cast<int>(bytes - column(spot));
  }

  template <int First, int End>
  ANYSHMEM_D void load(Spot spot) {
    if (!exists(spot)) return;
    const char* from = source + team.after_me(spot.job) * source_stride + column(spot);
    ANYSHMEM_UNROLL
    for (int row = First; row < End; ++row) {
      if (has_row(spot, row)) held_[row] = read_word<Direction::put, Chunk>(from + row * kRow);
    }
  }

  // To the members from `nearest` to `farthest` places on.
  template <int First, int End>
  ANYSHMEM_D void store(int nearest, int farthest) const {
    const SegmentId segment = dest_segment();
    ANYSHMEM_NO_UNROLL
    for (int steps = nearest; steps <= farthest; ++steps) {
      char* to = translate(segment, dest + team.rank * stride + column(spot_),
                           team.pe(team.after_me(steps)));
      ANYSHMEM_UNROLL
      for (int row = First; row < End; ++row) {
        if (has_row(spot_, row)) write_word<Direction::put>(to + row * kRow, held_[row]);
      }
    }
  }

  ANYSHMEM_D void store_own() {
    if (!owes_own_) return;
    store<0, kBatch>(0, 0);
    owes_own_ = false;
    target::untype();
  }

  ANYSHMEM_D void step(int nearest, int farthest) {
    constexpr int half = kBatch / 2;
    const Spot following = next();
    store<0, half>(nearest, farthest);
    load<0, half>(following);
    store<half, kBatch>(nearest, farthest);
    load<half, kBatch>(following);
    spot_ = following;
  }

  bool applies_ = false;
  bool owes_own_ = false;  // The tile that is held has yet to go to the caller's own `dest`.
  Spot spot_;              // Past an fcollect's last tile, it keeps that one's offset.
  Chunk held_[kBatch] = {};
};

template <Collective::Kind Kind, class Group, class Algorithm>
ANYSHMEM_D auto suited_to(Group /*group*/, const Algorithm& algorithm) {
  if constexpr (std::is_same_v<Algorithm, Spread>) {
    // With one job, a wave's fcollect would take over 80 registers.
    constexpr bool has_one_job = Kind == Collective::fcollect && std::is_same_v<Group, WorkGroup>;
    return Conveyor<Group, has_one_job>(algorithm);
  } else {
    return algorithm;
  }
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
