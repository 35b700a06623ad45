// Tiles: the same region of two tensors of any rank and strides.
//
// The axes are put in the order of the peer's memory, so that neighbouring threads make
// neighbouring accesses there, and those that are contiguous at both ends merge into runs.
#pragma once

#include <anyshmem/order.hpp>
#include <anyshmem/strided.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS

// One tensor's part of a tile.
struct Extent {
  const char* lowest;
  std::size_t bytes;
};

// Every index into `axes` is a constant after unrolling, which keeps them in registers.
template <int Rank>
struct Tile {
  char* to;
  const char* from;
  std::size_t run;      // The bytes at each position.
  Axis axes[Rank + 1];  // The last is spare.
  bool has_dest;
  bool has_source;
  bool is_backward = false;  // Some boundary lies before its start.
  bool is_empty = false;

  template <class Dest, class Source, class Tuple>
  ANYSHMEM_D Tile(Dest dest, Source source, Tuple start, Tuple boundary)
      : to(reinterpret_cast<char*>(dest.data_handle())),
        from(reinterpret_cast<const char*>(source.data_handle())),
        run(sizeof(typename Source::element_type)),
        has_dest(to != nullptr),
        has_source(from != nullptr) {
    static_assert(Rank >= 1 && Dest::ndim == Rank, "the tensors have one rank");
    static_assert(sizeof(typename Dest::element_type) == sizeof(typename Source::element_type),
                  "the tensors have one type of element");
    const auto size = static_cast<std::ptrdiff_t>(run);
    ANYSHMEM_UNROLL
    for (int d = 0; d < Rank; ++d) {
      const auto first = static_cast<std::ptrdiff_t>(start.get(d));
      const std::ptrdiff_t count = static_cast<std::ptrdiff_t>(boundary.get(d)) - first;
      axes[d] = {static_cast<std::size_t>(count),
                 static_cast<std::ptrdiff_t>(dest.stride(d)) * size,
                 static_cast<std::ptrdiff_t>(source.stride(d)) * size};
      is_backward |= count < 0;
      is_empty |= count <= 0;
      to += first * axes[d].to;
      from += first * axes[d].from;
    }
    axes[Rank] = {1, 0, 0};
  }

  ANYSHMEM_D std::size_t bytes() const {
    std::size_t all = run;
    ANYSHMEM_UNROLL
    for (int d = 0; d < Rank; ++d) all *= axes[d].count;
    return all;
  }

  // The end that is written, for a put, or read, for a get.
  template <Direction Way>
  ANYSHMEM_D Extent remote_end() const {
    Extent extent{Way == Direction::put ? to : from, run};
    ANYSHMEM_UNROLL
    for (int d = 0; d < Rank; ++d) {
      const std::ptrdiff_t reach =
          static_cast<std::ptrdiff_t>(axes[d].count - 1) * remote_stride<Way>(axes[d]);
      extent.lowest += lesser(reach, 0);
      extent.bytes += magnitude(reach);
    }
    return extent;
  }

  template <Direction Way>
  ANYSHMEM_D Place locate_remote_end(int pe) const {
    const Extent extent = remote_end<Way>();
    return locate(extent.lowest, extent.bytes, pe);
  }

  template <Direction Way>
  ANYSHMEM_D void check_remote_end(Call call) const {
    if (is_checked()) check_block(call, remote_end<Way>().lowest, remote_end<Way>().bytes);
  }

  // The same tile, with its remote end on `pe`.
  template <Direction Way, char* Translate(SegmentId, const void*, int) = near_or_far>
  ANYSHMEM_D Tile on(SegmentId segment, int pe) const {
    Tile moved = *this;
    if (Way == Direction::put) moved.to = Translate(segment, to, pe);
    if (Way == Direction::get) moved.from = Translate(segment, from, pe);
    return moved;
  }

  // Leaves the shortest steps first, and the axes that have only one position last.
  template <Direction Way>
  ANYSHMEM_D void simplify() {
    ANYSHMEM_UNROLL
    for (int pass = 1; pass < Rank; ++pass) {
      ANYSHMEM_UNROLL
      for (int d = 0; d + pass < Rank; ++d) {
        const Axis first = axes[d];
        const Axis second = axes[d + 1];
        if (first.count == 1 || (second.count != 1 && magnitude(remote_stride<Way>(second)) <
                                                          magnitude(remote_stride<Way>(first)))) {
          axes[d] = second;
          axes[d + 1] = first;
        }
      }
    }
    ANYSHMEM_UNROLL
    for (int pass = 0; pass < Rank; ++pass) {
      if (axes[0].to != axes[0].from || axes[0].to != static_cast<std::ptrdiff_t>(run)) break;
      run *= axes[0].count;
      ANYSHMEM_UNROLL
      for (int d = 0; d < Rank; ++d) axes[d] = axes[d + 1];
    }
  }

  // The size of the widest word that every run can be cut into.
  ANYSHMEM_D unsigned width() const {
    std::uintptr_t bits = address_of(to) | address_of(from) | run;
    ANYSHMEM_UNROLL
    for (int d = 0; d < Rank; ++d) bits |= axes[d].count == 1 ? 0 : axes[d].to | axes[d].from;
    return width_dividing(bits);
  }

  // Makes an axis of the run's words, if it has several.
  ANYSHMEM_D void cut_runs(unsigned width) {
    if (run == width) return;
    ANYSHMEM_UNROLL
    for (int d = Rank; d > 0; --d) axes[d] = axes[d - 1];
    axes[0] = {run >> bits_for(width), width, width};
    run = width;
  }

  // Calls `use(to, from)` for each position along the axes from `First` on.
  template <int First, int Last = Rank, class Use>
  ANYSHMEM_D void for_each(char* at_to, const char* at_from, Use use) const {
    if constexpr (Last < First) {
      use(at_to, at_from);
    } else {
      ANYSHMEM_NO_UNROLL
      for (std::size_t i = 0; i < axes[Last].count; ++i) {
        for_each<First, Last - 1>(at_to, at_from, use);
        at_to += axes[Last].to;
        at_from += axes[Last].from;
      }
    }
  }

 private:
  template <Direction Way>
  static ANYSHMEM_D std::ptrdiff_t remote_stride(Axis axis) {
    return Way == Direction::put ? axis.to : axis.from;
  }
  static ANYSHMEM_D std::size_t magnitude(std::ptrdiff_t number) {
    return number < 0 ? -number : number;
  }
};

// A request describes the runs along one axis. If the tile has more, each thread takes whole
// planes.
template <Direction Way, int Rank>
ANYSHMEM_D void copy_far_tile(Call call, Threads all, const Tile<Rank>& tile, std::uint64_t team,
                              Done done) {
  const Axis across = tile.axes[1];
  const bool is_one_plane = across.count == 1;
  tile.template for_each<2>(tile.to, tile.from, [&](char* to, const char* from) {
    ANYSHMEM_NO_UNROLL
    for (std::size_t i = is_one_plane ? 0 : all.rank(); i < across.count; i += all.size()) {
      const auto steps = static_cast<std::ptrdiff_t>(i);
      transfer_far<Way>(
          call, is_one_plane ? all : Threads{0, 1},
          {to + steps * across.to, from + steps * across.from, tile.run, tile.axes[0], team}, done);
    }
  });
}

// If the remote end is far, a put goes to every far member of `team`, unless that is 0, and is
// complete only after a quiet. Does not synchronise the group.
template <Direction Way, class Group, int Rank>
ANYSHMEM_D void copy_tile(Call call, Group group, Tile<Rank> tile, std::uint64_t team = 0) {
  constexpr bool is_put = Way == Direction::put;
  tile.template simplify<Way>();
  if (ANYSHMEM_UNLIKELY(FarAddress::is_one(is_put ? tile.to : tile.from))) {
    return copy_far_tile<Way>(call, {group.rank(), group.size()}, tile, team,
                              is_put ? Done::after_quiet : Done::on_return);
  }
  const unsigned width = tile.width();
  // A run that gives each thread as many words as a plane would is better off as a plain copy.
  if (tile.axes[0].count == 1 || tile.run >= group.size() * width * kPlaneBatch) {
    return tile.template for_each<0, Rank - 1>(tile.to, tile.from, [&](char* to, const char* from) {
      // Worked out once for all runs, its arithmetic would take a third more registers.
      copy_many<Way>(anew(group), to, from, target::anew(tile.run));
    });
  }
  tile.cut_runs(width);
  tile.template for_each<2>(tile.to, tile.from, [&](char* to, const char* from) {
    with_word(width, [&](auto word) {
      copy_plane<Way, decltype(word)>(group, to, from, tile.axes[0], tile.axes[1]);
    });
  });
}

// One trip and no loop, for rows of `run` bytes that have room in two 16-byte words for each member
// if each counts as 2^`row_bits` words.
template <Direction Way, class Group>
ANYSHMEM_D void copy_small_matrix(Group group, char* to, const char* from, unsigned run, Axis rows,
                                  unsigned row_bits) {
  const auto move = [&](unsigned index, auto meanwhile) {
    const unsigned row = index >> row_bits;
    const unsigned column = (index - (row << row_bits)) * sizeof(Chunk);
    const bool exists = all_of(row < static_cast<unsigned>(rows.count), column < run);
    Chunk word{};
    if (exists) word = read_word<Way, Chunk>(from + row * rows.from + column);
    meanwhile();
    if (exists) write_word<Way>(to + row * rows.to + column, word);
  };
  target::untype(to, from);
  move(group.rank(), [&] { move(group.rank() + group.size(), [] {}); });
  target::untype(to, from);
}

// The usual tile is a matrix whose rows, or whose columns, are whole 16-byte words. It needs none
// of the sorting that `copy_tile` does, and leaves registers for more loads.
template <Direction Way, class Group, int Rank>
ANYSHMEM_D void copy_matrix_or_tile(Call call, Group group, const Tile<Rank>& tile) {
  if constexpr (Rank == 2) {
    const auto size = static_cast<std::ptrdiff_t>(tile.run);
    const bool is_row_major = tile.axes[1].to == size;
    const Axis inner = is_row_major ? tile.axes[1] : tile.axes[0];
    const Axis outer = is_row_major ? tile.axes[0] : tile.axes[1];
    const std::size_t run = inner.count * size;
    const std::uintptr_t ends = address_of(tile.to) | address_of(tile.from);
    constexpr std::ptrdiff_t word = sizeof(Chunk);
    // One flat test. With its common part in a variable, a work-group's small put takes a tenth
    // longer.
    const auto is_matrix_and = [&](bool suits) {
      return all_of(inner.to == size, inner.from == size,
                    (ends | outer.to | outer.from | run) % word == 0, suits,
                    !FarAddress::is_one(Way == Direction::put ? tile.to : tile.from));
    };
    const unsigned row_bits = bits_for(lesser(run / word, 1U << 16));
    if (is_matrix_and(outer.count <= 2 * group.size() >> row_bits)) {
      return copy_small_matrix<Way>(group, tile.to, tile.from, run, outer, row_bits);
    }
    if (is_matrix_and(run <= group.size() * word || outer.count >= kBatch)) {
      return copy_plane<Way, Chunk, kBatch>(group, tile.to, tile.from, {run / word, word, word},
                                            outer);
    }
    // A few rows, which would each fill half a trip at most, share out a wave's lanes.
    if constexpr (std::is_same_v<Group, Wave>) {
      if (is_matrix_and(
              all_of(group.size() == Wave::kLanes, run <= Wave::kLanes * word * kBatch / 2))) {
        const unsigned bits = bits_for(Wave::kLanes) - bits_for(outer.count);
        const std::ptrdiff_t row = group.rank() >> bits;
        if (row >= static_cast<std::ptrdiff_t>(outer.count)) return;
        return copy_plane<Way, Chunk, kBatch>(
            Threads{group.rank() & ((1U << bits) - 1), 1U << bits}, tile.to + row * outer.to,
            tile.from + row * outer.from, {1, 0, 0}, {run / word, word, word});
      }
    }
  }
  copy_tile<Way>(call, group, tile);
}

// Complete on return.
template <Direction Way, class Group, int Rank>
ANYSHMEM_D int transfer_tile(Call call, Group group, const Tile<Rank>& tile, int rank) {
  require_init(call);
  check_agreement(call, group, tile.to, tile.from, tile.bytes());
  check_agreement(call, group, Argument::pe, rank);
  const int pe = Handle{call.team}.pe(rank);
  if (!is_pe(pe) || tile.is_backward) return rocshmem::ROCSHMEM_ERROR;
  if (tile.is_empty) return rocshmem::ROCSHMEM_SUCCESS;
  if (!tile.has_dest || !tile.has_source) return rocshmem::ROCSHMEM_ERROR;
  const Extent remote = tile.template remote_end<Way>();
  Tile<Rank> placed = tile.template on<Way, translate>(kUsualHeap, pe);
  if (ANYSHMEM_UNLIKELY(!all_of(is_near(pe), is_in(kUsualHeap, remote.lowest, remote.bytes)))) {
    const Place place = locate(remote.lowest, remote.bytes, pe);
    if (!place.is_mapped) return rocshmem::ROCSHMEM_ERROR;
    placed = tile.template on<Way>(place.segment, pe);
  }
  tally(group, Way == Direction::put ? Counter::put : Counter::get, tile.bytes());
  tile.template check_remote_end<Way>(call);

  group.sync();  // Each member copies what others wrote, or overwrites what they were reading.
  if (Way == Direction::put && reorders()) finish_far(call);  // What a fence has put before this.
  copy_matrix_or_tile<Way>(call, group, placed);
  if (Way == Direction::put) {
    target::drain_stores();
    group.sync();
    if (group.rank() == 0) {
      if (ANYSHMEM_UNLIKELY(!is_near(pe))) finish_far(call);
      target::fence_seq_cst();  // The group's stores before all that follows.
    }
  }
  group.sync();  // Any member may now use either buffer.
  return rocshmem::ROCSHMEM_SUCCESS;
}

#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
