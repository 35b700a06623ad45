// Collectives on tiles, as algorithms for `run`. Every member passes the same region and strides.
#pragma once

#include <anyshmem/collectives.hpp>
#include <anyshmem/tiles.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS

template <int Rank>
struct TileOperands : PlainSteps {
  static constexpr bool kHasMessages = false;
  static constexpr bool kHasNotes = false;
  static constexpr bool kReachesFar = true;

  Call call;
  Team team;
  Tile<Rank> tile;
  int root;

  ANYSHMEM_D bool is_root() const { return team.rank == root; }

  // To the first `members` after this one, in turn. The far ones among them get it together, once
  // for each machine.
  ANYSHMEM_D void put_to(int members, Threads movers, const Tile<Rank>& part,
                         SegmentId segment) const {
    bool has_gone_far = false;
    ANYSHMEM_NO_UNROLL
    for (int steps = 1; steps <= members; ++steps) {
      const int pe = team.pe(team.after_me(steps));
      if (!is_near(pe) && has_gone_far) continue;
      has_gone_far |= !is_near(pe);
      copy_tile<Direction::put>(call, movers, part.template on<Direction::put>(segment, pe),
                                team.handle.bits);
    }
  }

  // For a fault that only some members see. If they returned, the others would wait for them.
  ANYSHMEM_D void require(bool condition, Misuse::Kind otherwise) const {
    if (ANYSHMEM_UNLIKELY(!condition)) refuse_value(call, otherwise, 0);
  }
};

// The others read the root's tile if they can. Otherwise the root writes to each.
template <int Rank>
struct TileBroadcast : TileOperands<Rank> {
  static constexpr bool kHasNotes = true;

  ANYSHMEM_D bool is_valid() const {
    this->require(this->is_root() ? this->tile.has_source : this->tile.has_dest,
                  this->is_root() ? Misuse::null_source : Misuse::null_dest);
    return true;
  }

  ANYSHMEM_D Note note_for(int /*member*/) const {
    const Extent source = this->tile.template remote_end<Direction::get>();
    Note note = Whereabouts::of(source.lowest, source.bytes);
    note.low += this->tile.from - source.lowest;
    return note;
  }

  ANYSHMEM_D void move(Threads movers) const {
    const Team& team = this->team;
    Tile<Rank> tile = this->tile;
    if (const Note note = team.notes()[this->root]; Whereabouts::is_known(note)) {
      if (this->is_root()) tile.template check_remote_end<Direction::get>(this->call);
      tile.from =
          near_or_far(Whereabouts::segment(note), Whereabouts::here(note), team.pe(this->root));
      if (!this->is_root()) copy_tile<Direction::get>(this->call, movers, tile);
    } else if (this->is_root()) {
      const Place place = tile.template locate_remote_end<Direction::put>(0);
      if (!place.is_mapped) refuse(this->call, {Misuse::unreachable, 0, address_of(tile.to), 1});
      tile.template check_remote_end<Direction::put>(this->call);
      this->put_to(team.size - 1, movers, tile, place.segment);
    }
  }
};

template <int Rank>
struct TileAllgather : TileOperands<Rank> {
  ANYSHMEM_D Tile<Rank> part_of(int member) const {
    Tile<Rank> part = this->tile;
    part.to += static_cast<std::ptrdiff_t>(member * part.axes[0].count) * part.axes[0].to;
    return part;
  }
  ANYSHMEM_D Tile<Rank> whole() const {
    Tile<Rank> all = this->tile;
    all.axes[0].count *= this->team.size;
    return all;
  }
  ANYSHMEM_D Place locate_dest() const {
    return whole().template locate_remote_end<Direction::put>(0);
  }

  ANYSHMEM_D bool is_valid() const { return this->tile.has_source && locate_dest().is_mapped; }

  ANYSHMEM_D void move(Threads movers) const {
    whole().template check_remote_end<Direction::put>(this->call);
    this->put_to(this->team.size, movers, part_of(this->team.rank), locate_dest().segment);
  }
};

// The root reads every member's tile.
template <int Rank, class Combiner>
struct TileReduce : TileOperands<Rank> {
  ANYSHMEM_D Place locate_source() const {
    return this->tile.template locate_remote_end<Direction::get>(0);
  }
  ANYSHMEM_D bool is_valid() const {
    this->require(this->tile.has_dest || !this->is_root(), Misuse::null_dest);
    return locate_source().is_mapped;
  }

  ANYSHMEM_D void move(Threads movers) const {
    if (!this->is_root()) return;
    Tile<Rank> tile = this->tile;
    tile.template check_remote_end<Direction::get>(this->call);
    tile.template simplify<Direction::get>();
    target::untype();
    if (tile.width() == sizeof(Chunk)) {
      combine<Chunk>(movers, tile);
    } else {
      combine<Word<sizeof(typename Combiner::Element)>>(movers, tile);
    }
    target::untype();
  }

  // One column, a word at a time.
  template <class W>
  ANYSHMEM_D void combine_far(SegmentId segment, char* to, const char* from, Share rows) const {
    ANYSHMEM_NO_UNROLL
    for (std::size_t row = 0; row < rows.length;
         row += rows.step, to += rows.to, from += rows.from) {
      typename Combiner::template Totals<W> totals{};
      ANYSHMEM_NO_UNROLL
      for (int member = 0; member < this->team.size; ++member) {
        const char* term = near_or_far(segment, from, this->team.pe(member));
        totals.add(FarAddress::is_one(term) ? get_far_word<W>(this->call, term)
                                            : read_word<Direction::get, W>(term),
                   member == 0);
      }
      write_word<Direction::get>(to, totals.word());
    }
  }

  template <class W>
  ANYSHMEM_D void combine(Threads movers, Tile<Rank> tile) const {
    const SegmentId segment = locate_source().segment;
    const auto combine_column = [&](char* to, const char* from, Share rows) {
      if (ANYSHMEM_UNLIKELY(this->team.has_far_members()))
        return combine_far<W>(segment, to, from, rows);
      const auto terms = places(this->team.size, [&](int member) {
        return translate(segment, from, this->team.pe(member));
      });
      ANYSHMEM_NO_UNROLL
      for (std::size_t row = 0; row < rows.length; row += 2 * rows.step) {
        const bool has_second = row + rows.step < rows.length;
        typename Combiner::template Pair<W> pair{0, has_second ? rows.from : 0};
        pair.add_all(terms);
        write_word<Direction::get>(to, pair.totals[0].word());
        if (has_second) write_word<Direction::get>(to + rows.to, pair.totals[1].word());
        to += 2 * rows.to;
        from += 2 * rows.from;
      }
    };
    tile.cut_runs(sizeof(W));
    tile.template for_each<2>(tile.to, tile.from, [&](char* to, const char* from) {
      for_each_column(movers, to, from, tile.axes[0], tile.axes[1], combine_column);
    });
  }
};

// `if_empty` is the status for a region with no element.
template <class Algorithm, class Group, int Rank>
ANYSHMEM_D int tile_collective(Call call, Group group, Handle handle, const Tile<Rank>& tile,
                               int root, int if_empty = rocshmem::ROCSHMEM_SUCCESS) {
  require_init(call);
  check_agreement(call, group, tile.to, tile.from, tile.bytes());
  check_agreement(call, group, Argument::team, handle.bits);
  check_agreement(call, group, Argument::root, root);
  if (!is_team(handle) || tile.is_backward) return rocshmem::ROCSHMEM_ERROR;
  Algorithm algorithm{{{}, call, Team(handle), tile, root}};
  if (!algorithm.team.has_rank(root)) return rocshmem::ROCSHMEM_ERROR;
  if (tile.is_empty) return if_empty;
  if (!algorithm.is_valid()) return rocshmem::ROCSHMEM_ERROR;
  tally(group, Counter::collective, tile.bytes());
  const TeamClaim claim(call, group, algorithm.team);
  run(group, Threads{group.rank(), group.size()}, algorithm);
  return rocshmem::ROCSHMEM_SUCCESS;
}

#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
