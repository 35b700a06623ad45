// Tiles, in kernels: the region from `start` up to `boundary`, at the same coordinates of two
// tensors.
//
// A tensor has `element_type`, `ndim`, `data_handle()` and `stride(dim)` in elements, and a tuple
// has `get(dim)`. Every call has a `ctx_` twin, is complete on return, and gives a status.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/tile_collectives.hpp>

#if ANYSHMEM_HAS_KERNELS

#define ANYSHMEM_TILE_D                            \
  template <class Dest, class Source, class Tuple> \
  ANYSHMEM_D
#define ANYSHMEM_TILE_ON_CTX(name) rocshmem_ctx_##name
#define ANYSHMEM_TILE_GET_D                        \
  template <class Source, class Dest, class Tuple> \
  ANYSHMEM_D
#define ANYSHMEM_TILE_GET_ON_CTX(name) rocshmem_ctx_##name

#define ANYSHMEM_REGION Dest dst, Source src, Tuple start, Tuple boundary
#define ANYSHMEM_THE_TILE anyshmem::Tile<Source::ndim>(dst, src, start, boundary)

#define ANYSHMEM_TILE_TRANSFER(form, direction, scope, Group)                            \
  ANYSHMEM_DEFINE(form, D, int, tile_##direction##scope,                                 \
                  (ANYSHMEM_REGION, int pe, std::uint64_t /*flags*/),                    \
                  transfer_tile<anyshmem::Direction::direction>(call, anyshmem::Group{}, \
                                                                ANYSHMEM_THE_TILE, pe))

#define ANYSHMEM_TILE_REDUCE(name, op, Group)                                           \
  ANYSHMEM_DEFINE(                                                                      \
      TILE, D, int, name,                                                               \
      (rocshmem_team_t team, ANYSHMEM_REGION, int root, std::uint64_t /*flags*/),       \
      tile_collective<anyshmem::TileReduce<                                             \
          Source::ndim,                                                                 \
          anyshmem::ReductionOf<std::remove_cv_t<typename Source::element_type>, op>>>( \
          call, anyshmem::Group{}, anyshmem::Handle::of(team), ANYSHMEM_THE_TILE, root, \
          ROCSHMEM_ERROR))

#define ANYSHMEM_TILES(scope, Group)                                                              \
  ANYSHMEM_TILE_TRANSFER(TILE, put, scope, Group)                                                 \
  ANYSHMEM_TILE_TRANSFER(TILE_GET, get, scope, Group)                                             \
  ANYSHMEM_DEFINE(                                                                                \
      TILE, D, int, tile_broadcast##scope,                                                        \
      (rocshmem_team_t team, ANYSHMEM_REGION, int pe_root, std::uint64_t /*flags*/),              \
      tile_collective<anyshmem::TileBroadcast<Source::ndim>>(                                     \
          call, anyshmem::Group{}, anyshmem::Handle::of(team), ANYSHMEM_THE_TILE, pe_root))       \
  ANYSHMEM_DEFINE(TILE, D, int, tile_allgather##scope,                                            \
                  (rocshmem_team_t team, ANYSHMEM_REGION, std::uint64_t /*flags*/),               \
                  tile_collective<anyshmem::TileAllgather<Source::ndim>>(                         \
                      call, anyshmem::Group{}, anyshmem::Handle::of(team), ANYSHMEM_THE_TILE, 0)) \
  ANYSHMEM_TILE_REDUCE(tile_sum_reduce##scope, ROCSHMEM_SUM, Group)                               \
  ANYSHMEM_TILE_REDUCE(tile_min_reduce##scope, ROCSHMEM_MIN, Group)                               \
  ANYSHMEM_TILE_REDUCE(tile_max_reduce##scope, ROCSHMEM_MAX, Group)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_TILES(, Thread)
ANYSHMEM_TILES(_wave, Wave)
ANYSHMEM_TILES(_wg, WorkGroup)

// Tile collectives are complete on return, so this only checks the team.
ANYSHMEM_DEFINE(NAMED, D, int, tile_collective_wait,
                (rocshmem_team_t team, std::uint64_t /*flags*/),
                size_of(call, anyshmem::Handle::of(team)) > 0 ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR)

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_TILES
#undef ANYSHMEM_TILE_REDUCE
#undef ANYSHMEM_TILE_TRANSFER
#undef ANYSHMEM_THE_TILE
#undef ANYSHMEM_REGION
#undef ANYSHMEM_TILE_GET_ON_CTX
#undef ANYSHMEM_TILE_GET_D
#undef ANYSHMEM_TILE_ON_CTX
#undef ANYSHMEM_TILE_D
#endif
