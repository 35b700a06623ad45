// A kernel's fcollect or alltoall of whole 16-byte words.
//
// It is bound by the stores of one multiprocessor, so it keeps them going. Each wave holds a tile
// in registers, the first from before the barrier. The own block needs no peer's leave, so as much
// of it as can goes during the barriers.
#pragma once

#include <anyshmem/collectives.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS
template <class Group>
class TileHolder : public Spread {
 protected:
  static constexpr unsigned kLanes = Group::kLanes;
  static constexpr int kRow = kLanes * sizeof(Chunk);
  static constexpr unsigned kTile = kBatch * kRow;

  ANYSHMEM_D explicit TileHolder(const Spread& spread) : Spread(spread) {}

  ANYSHMEM_D bool suits_tiles(Group group) const {
    // Beyond its limit, a lone wave does better with whole batches of loads.
    constexpr unsigned most_bytes = std::is_same_v<Group, Wave> ? 16 << 10 : 1 << 30;
    return all_of(group.size() % kLanes == 0, bytes <= most_bytes,
                  (address_of(dest) | address_of(source) | bytes) % sizeof(Chunk) == 0);
  }

  // A tile is named by its offset in a block. The first wave is busy with the barrier, so it takes
  // the last, and stores nothing during it.
  static ANYSHMEM_D unsigned first_tile() {
    return (Group{}.size() - 1 - Group{}.rank()) / kLanes * kTile;
  }
  static ANYSHMEM_D unsigned tile_step() { return Group{}.size() / kLanes * kTile; }
  static ANYSHMEM_D bool is_idle() { return Group{}.rank() >= kLanes; }

  // The caller's first word of a tile, in the `dest` of the member `steps` places on.
  ANYSHMEM_D char* place_on(int steps, unsigned tile) const {
    // Anew, or each row would get an address of its own.
    return target::anew(translate(dest_segment(), dest + team.rank * stride + column(tile),
                                  team.pe(team.after_me(steps))));
  }

  template <int First = 0, int End = kBatch>
  ANYSHMEM_D void load(const char* block, unsigned tile) {
    ANYSHMEM_UNROLL
    for (int row = First; row < End; ++row) {
      if (has_row(tile, row))
        held_[row] = read_word<Direction::put, Chunk>(block + column(tile) + row * kRow);
    }
  }

  template <int First = 0, int End = kBatch>
  ANYSHMEM_D void store(char* place, unsigned tile) const {
    ANYSHMEM_UNROLL
    for (int row = First; row < End; ++row) {
      if (has_row(tile, row)) write_word<Direction::put>(place + row * kRow, held_[row]);
    }
  }

  // Frees the registers for whatever came before this.
  ANYSHMEM_D void drop() {
    for (Chunk& word : held_) word = {};
  }

  bool applies_ = false;

 private:
  static ANYSHMEM_D unsigned column(unsigned tile) {
    return tile + Group{}.rank() % kLanes * unsigned{sizeof(Chunk)};
  }
  ANYSHMEM_D bool has_row(unsigned tile, int row) const {
    return row * kRow < static_cast<int>(bytes - column(tile));
  }

  Chunk held_[kBatch] = {};
};

// Each tile goes to one member. A wave reloads one half of it while it stores the other.
template <class Group>
class Conveyor : public TileHolder<Group> {
 public:
  ANYSHMEM_D explicit Conveyor(const Spread& spread) : TileHolder<Group>(spread) {}

  ANYSHMEM_D void get_ahead(Group group) {
    this->applies_ = this->suits_tiles(group);
    if (!this->applies_) return;
    target::untype();
    spot_ = after({}, this->first_tile());
    load<0, kBatch>(spot_);
    constexpr unsigned tiles_in_a_barrier = 2;
    ANYSHMEM_NO_UNROLL
    for (unsigned i = 0; all_of(this->is_idle(), i < tiles_in_a_barrier, spot_.steps == 0); ++i)
      advance();
  }

  ANYSHMEM_D void restore() {
    this->drop();
    if (this->applies_) load<0, kBatch>(spot_);
  }

  ANYSHMEM_D void move(Threads movers) {
    if (ANYSHMEM_UNLIKELY(!this->applies_)) return Spread::move(movers);
    ANYSHMEM_NO_UNROLL
    while (spot_.steps < this->team.size) advance();
    target::untype();
  }

 private:
  struct Spot {
    int steps = 0;  // To the member whose block it is in.
    unsigned tile = 0;
  };

  ANYSHMEM_D Spot after(Spot spot, unsigned distance) const {
    constexpr unsigned tile = TileHolder<Group>::kTile;
    const unsigned block = (static_cast<unsigned>(this->bytes) + tile - 1) / tile * tile;
    ANYSHMEM_NO_UNROLL
    for (spot.tile += distance; spot.tile >= block; spot.tile -= block) ++spot.steps;
    return spot;
  }

  template <int First, int End>
  ANYSHMEM_D void load(Spot spot) {
    if (spot.steps >= this->team.size) return;
    TileHolder<Group>::template load<First, End>(
        this->source + this->team.after_me(spot.steps) * this->source_stride, spot.tile);
  }

  ANYSHMEM_D void advance() {
    constexpr int half = kBatch / 2;
    const Spot next = after(spot_, this->tile_step());
    char* const place = this->place_on(spot_.steps, spot_.tile);
    this->template store<0, half>(place, spot_.tile);
    load<0, half>(next);
    this->template store<half, kBatch>(place, spot_.tile);
    load<half, kBatch>(next);
    spot_ = next;
  }

  Spot spot_;
};

// A work-group's fcollect, whose tiles are each loaded once for all members.
//
// A barrier's flags queue behind stores. So in each, half the waves store their own tiles during
// the fence, and the others once the flags have left.
class Duplicator : public TileHolder<WorkGroup> {
 public:
  ANYSHMEM_D explicit Duplicator(const Spread& spread) : TileHolder(spread) {}

  ANYSHMEM_D void get_ahead(WorkGroup group) {
    applies_ = suits_tiles(group);
    tile_ = first_tile();
    if (all_of(applies_, tile_ < bytes)) {
      target::untype();
      load(source, tile_);
      owes_own_ = !is_in_place();
      if (team.size > 1) next_ = place_on(1, tile_);
    }
    if (is_odd_wave()) store_own();
    group.sync();
    if (is_idle()) store_own();
  }

  ANYSHMEM_D void restore() {
    drop();
    tile_ = target::anew(tile_);  // Or what follows from it would be kept for this.
    if (applies_) load(source, tile_);
  }

  ANYSHMEM_D void move(Threads movers) {
    store_next();  // Its place is known, so it goes at once, and the rest is worked out meanwhile.
    if (ANYSHMEM_UNLIKELY(!applies_)) {
      Spread::move(movers);
      tile_ = 0;
      return drop();
    }
    if (tile_ >= bytes) return;
    // Every other wave falls behind, or all would wait for their next tiles at once.
    if (all_of(!is_last(), is_odd_wave()))
      target::nap(lesser(team.size - 1, 7) * kLagForEachPeerNs);
    tile_ = target::anew(tile_);  // Or what follows from it would take registers in the barrier.
    ANYSHMEM_NO_UNROLL
    for (int nearest = 2;; nearest = 1) {
      // Two at a time, since an address's registers are busy until its stores have left.
      ANYSHMEM_UNROLL_TWICE
      for (int steps = nearest; steps < team.size; ++steps) store(place_on(steps, tile_), tile_);
      if (is_last()) break;
      store_own();
      tile_ += tile_step();
      load(source, tile_);
      owes_own_ = !is_in_place();
    }
    if (owes_own_) next_ = place_on(0, tile_);
    target::untype();
  }

  ANYSHMEM_D void catch_up(WorkGroup group) {
    if (is_odd_wave()) {
      target::nap(0);  // The first wave's fence goes first, or it would wait for these stores.
      store_next();
    }
    group.sync();
    store_next();
    target::untype();
  }

 private:
  static constexpr unsigned kLagForEachPeerNs = 85;

  static ANYSHMEM_D bool is_odd_wave() { return WorkGroup{}.rank() / kLanes % 2 == 1; }
  ANYSHMEM_D bool is_in_place() const { return dest + team.rank * stride == source; }
  ANYSHMEM_D bool is_last() const { return tile_ + tile_step() >= bytes; }

  ANYSHMEM_D void store_next() {
    if (next_ != nullptr) store(next_, tile_);
    next_ = nullptr;
  }

  ANYSHMEM_D void store_own() {
    if (!owes_own_) return;
    store(place_on(0, tile_), tile_);
    owes_own_ = false;
    target::untype();
  }

  unsigned tile_ = 0;
  bool owes_own_ = false;  // The tile that is held has yet to go to the caller's own `dest`.
  char* next_ = nullptr;   // Where it goes at the next step, if anywhere.
};

template <Collective::Kind Kind, class Group, class Algorithm>
ANYSHMEM_D auto suited_to(Group /*group*/, const Algorithm& algorithm) {
  if constexpr (Kind == Collective::fcollect && std::is_same_v<Group, WorkGroup>) {
    return Duplicator(algorithm);
  } else if constexpr (std::is_same_v<Algorithm, Spread>) {
    return Conveyor<Group>(algorithm);
  } else {
    return algorithm;
  }
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
