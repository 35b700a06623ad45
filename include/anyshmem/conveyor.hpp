// A work-group's fcollect or alltoall of whole 16-byte words.
//
// It is bound by the stores of one multiprocessor, so it keeps them going. Each wave holds its next
// tile in registers, the first from before the barrier, and an fcollect loads a tile once for all
// the peers. The own block needs no peer's leave, and starts during the barrier.
#pragma once

#include <anyshmem/collectives.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class Group, class Algorithm>
ANYSHMEM_HD Algorithm suited_to(Group /*group*/, Algorithm algorithm) {
  return algorithm;
}

#if ANYSHMEM_HAS_KERNELS
class Conveyor : public Spread {
 public:
  ANYSHMEM_D explicit Conveyor(const Spread& spread) : Spread(spread) {}

  ANYSHMEM_D void get_ahead(WorkGroup group) {
    // About as many as take the time of a barrier.
    constexpr unsigned early_tiles = 2;
    applies_ = all_of(group.size() % kLanes == 0, bytes <= kMostBytes,
                      (address_of(dest) | address_of(source) | bytes) % sizeof(Chunk) == 0);
    if (!applies_) return;
    target::untype();
    const bool is_in_place = dest + team.rank * stride == source;
    job_ = is_in_place ? 1 : 0;
    // The first wave is busy with the barrier, so it takes the last tile and starts late.
    load_after((group.size() - 1 - group.rank()) / kLanes * kTile);
    ANYSHMEM_NO_UNROLL
    for (unsigned i = 0; all_of(i < early_tiles, job_ == 0, group.rank() >= kLanes); ++i) step();
  }

  ANYSHMEM_D void move(Threads movers) {
    if (ANYSHMEM_UNLIKELY(!applies_)) return Spread::move(movers);
    ANYSHMEM_NO_UNROLL
    while (job_ < jobs()) step();
    target::untype();
  }

 private:
  static constexpr unsigned kLanes = WorkGroup::kLanes;
  static constexpr int kRow = kLanes * sizeof(Chunk);
  static constexpr unsigned kTile = kBatch * kRow;
  static constexpr unsigned kMostBytes = 1U << 30;

  // Job j is the block for the member j places on. In an fcollect, job 1 is for all the rest too.
  ANYSHMEM_D int jobs() const { return source_stride == 0 ? lesser(team.size, 2) : team.size; }

  ANYSHMEM_D unsigned column() const {
    return tile_ + WorkGroup{}.rank() % kLanes * unsigned{sizeof(Chunk)};
  }
  ANYSHMEM_D int bytes_from_column() const { return static_cast<int>(bytes - column()); }

  ANYSHMEM_D void load_after(unsigned distance) {
    const unsigned block = (static_cast<unsigned>(bytes) + kTile - 1) / kTile * kTile;
    ANYSHMEM_NO_UNROLL
    for (tile_ += distance; tile_ >= block; tile_ -= block) ++job_;
    if (job_ >= jobs()) return;
    const char* from = source + team.after_me(job_) * source_stride + column();
    ANYSHMEM_UNROLL
    for (int i = 0; i < int{kBatch}; ++i) {
      if (i * kRow < bytes_from_column()) {
        held_[i] = read_word<Direction::put, Chunk>(from + i * kRow);
      }
    }
  }

  ANYSHMEM_D void step() {
    const SegmentId segment = dest_segment();
    const int last = source_stride == 0 && job_ != 0 ? team.size - 1 : job_;
    ANYSHMEM_NO_UNROLL
    for (int steps = job_; steps <= last; ++steps) {
      char* to =
          translate(segment, dest + team.rank * stride + column(), team.pe(team.after_me(steps)));
      ANYSHMEM_UNROLL
      for (int i = 0; i < int{kBatch}; ++i) {
        if (i * kRow < bytes_from_column()) write_word<Direction::put>(to + i * kRow, held_[i]);
      }
    }
    load_after(WorkGroup{}.size() / kLanes * kTile);
  }

  bool applies_ = false;
  int job_ = 0;
  unsigned tile_ = 0;  // Its offset in the block.
  Chunk held_[kBatch] = {};
};

ANYSHMEM_D Conveyor suited_to(WorkGroup /*group*/, Spread spread) { return Conveyor(spread); }
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
