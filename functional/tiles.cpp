// Tiles of floats. Each issuer has tensors of its own, and the gaps in them must stay untouched.
#include <rocshmem/rocshmem_TILE_impl.hpp>

#include "collective_data.hpp"
#include "kernel.hpp"
#include "team.hpp"
#include "tensor.hpp"

namespace functional {
namespace {

using bench::Tensor;
using bench::Tuple;

// Calls the form of a tile function for scope S, and counts the thread if it is told of an error.
#define TILE_CALL(name, ...)                                                                     \
  int status = ROCSHMEM_ERROR;                                                                   \
  if constexpr (S == Scope::thread) status = rocshmem_ctx_tile_##name(ctx, __VA_ARGS__, 0);      \
  if constexpr (S == Scope::wave) status = rocshmem_ctx_tile_##name##_wave(ctx, __VA_ARGS__, 0); \
  if constexpr (S == Scope::group) status = rocshmem_ctx_tile_##name##_wg(ctx, __VA_ARGS__, 0);  \
  if (status != ROCSHMEM_SUCCESS) atomicAdd(errors, 1)

enum class Way { put, get };

constexpr int kSide = 64;
constexpr std::size_t kTileBytes = sizeof(float) * kSide * kSide;

template <Way W, Scope S, int Rank>
struct Copies {
  float* dest;
  float* source;
  Tuple<Rank> strides;
  Tuple<Rank> shape;
  std::size_t span;
  int* errors;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    const std::size_t at = Issuer(S).index * span;
    const Tensor<Rank> to{dest + at, strides};
    const Tensor<Rank> from{source + at, strides};
    if constexpr (W == Way::put) {
      TILE_CALL(put, to, from, Tuple<Rank>{}, shape, kPeer);
    } else {
      TILE_CALL(get, to, from, Tuple<Rank>{}, shape, kPeer);
    }
  }
};

template <Way W, Scope S, int Rank>
void copy(Run& run, Tuple<Rank> strides, Tuple<Rank> shape) {
  const auto places = generate<std::size_t>(kSide * kSide, [&](int element) {
    int place = 0;
    for (int dim = 0; dim < Rank; element /= shape.get(dim++))
      place += element % shape.get(dim) * strides.get(dim);
    return place;
  });
  const std::size_t span = places.back() + 1;
  const std::size_t issuers = count_issuers(run, S);
  const Operands<float> data(run, W == Way::put, issuers * span, issuers * span);
  const Buffer<int> errors(1);
  time_kernel(
      run, {kTileBytes, issuers},
      Copies<W, S, Rank>{data.dest.get(), data.source.get(), strides, shape, span, errors.get()},
      kOnPeZero);

  std::vector<float> expected(data.dest.size());
  for (std::size_t at = 0; at < expected.size(); at += span) {
    for (const std::size_t place : places)
      expected[at + place] = input(W == Way::put ? 0 : kPeer, at + place);
  }
  run.expect_only_on(W == Way::put ? kPeer : 0, "tiles", data.dest, expected);
  run.expect("errors returned", errors, {0});
}

template <Way W, Scope S, int RowStride = kSide, int ColumnStride = 1>
void square(Run& run) {
  copy<W, S, 2>(run, {{RowStride, ColumnStride}}, {{kSide, kSide}});
}

template <Way W>
void line(Run& run) {
  copy<W, Scope::thread, 1>(run, {{1}}, {{kSide * kSide}});
}

constexpr int kSmallSide = 8;

// The first issuer of each work-group takes part for its team.
template <bool Gathers, Scope S>
struct Shares {
  float* dest;
  float* source;
  bench::Layout layout;
  int root;
  const rocshmem_team_t* teams;
  int* errors;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    if (Issuer(S).in_group != 0) return;
    const std::size_t at = blockIdx.x * layout.count;
    const Tensor<2> to{dest + at * (Gathers ? layout.pes : 1), {{kSmallSide, 1}}};
    const Tensor<2> from{source + at, to.strides};
    const Tuple<2> shape{{kSmallSide, kSmallSide}};
    if constexpr (Gathers) {
      TILE_CALL(allgather, teams[blockIdx.x], to, from, Tuple<2>{}, shape);
    } else {
      TILE_CALL(broadcast, teams[blockIdx.x], to, from, Tuple<2>{}, shape, root);
    }
  }
};

#undef TILE_CALL

template <bench::Collective Kind, Scope S>
void share(Run& run) {
  constexpr bool gathers = Kind == bench::Collective::fcollect;
  const std::size_t groups = run.options.groups;
  const WorldCopies teams(groups);
  const bench::Layout layout{Kind, run.pes, kSmallSide * kSmallSide, groups};
  const CollectiveData<float> data(run, layout);
  const Buffer<int> errors(1);
  time_kernel(run, {layout.count * sizeof(float), groups},
              Shares<gathers, S>{data.dest.get(), data.source.get(), layout, layout.root(),
                                 teams.on_device(), errors.get()});
  // Unlike other broadcasts, a tile's leaves the root alone.
  const bool receives = gathers || run.me != layout.root();
  run.expect("tiles", data.dest, receives ? layout.results<float>(run.me) : std::vector<float>{});
  run.expect("errors returned", errors, {0});
}

}  // namespace

Family tiles() {
  constexpr Scope thread = Scope::thread, wave = Scope::wave, group = Scope::group;
  constexpr Way put = Way::put, get = Way::get;
  constexpr auto broadcast = bench::Collective::broadcast, gather = bench::Collective::fcollect;
  // clang-format off
  return {
      {103, "TilePutContiguous", "Tile Put Contiguous", kTwoPes, square<put, thread>},
      {104, "TilePutRowMajor", "Tile Put Row-Major", kTwoPes, square<put, thread, 128, 1>},
      {105, "TilePutColumnMajor", "Tile Put Column-Major", kTwoPes, square<put, thread, 1, 64>},
      {106, "TilePutArbitrary", "Tile Put Arbitrary Strides", kTwoPes, square<put, thread, 257, 3>},
      {107, "TilePutWaveContiguous", "Tile Put Wave-Collective Contiguous", kTwoPes, square<put, wave>},
      {108, "TilePutWGContiguous", "Tile Put Workgroup-Collective Contiguous", kTwoPes, square<put, group>},
      {109, "TileGetContiguous", "Tile Get Contiguous", kTwoPes, square<get, thread>},
      {110, "TileGetWGContiguous", "Tile Get Workgroup-Collective Contiguous", kTwoPes, square<get, group>},
      {111, "TilePut1D", "Tile Put 1D Tensor", kTwoPes, line<put>},
      {112, "TileGet1D", "Tile Get 1D Tensor", kTwoPes, line<get>},
      {113, "TileGetWaveContiguous", "Tile Get Wave-Collective Contiguous", kTwoPes, square<get, wave>},
      {114, "TileGetRowMajor", "Tile Get Row-Major", kTwoPes, square<get, thread, 128, 1>},
      {115, "TileGetColumnMajor", "Tile Get Column-Major", kTwoPes, square<get, thread, 1, 64>},
      {116, "TileGetArbitrary", "Tile Get Arbitrary Strides", kTwoPes, square<get, thread, 257, 3>},
      {132, "TileBroadcast", "Tile Broadcast", kAnyPes, share<broadcast, thread>},
      {133, "TileBroadcastWave", "Tile Broadcast Wave-Collective", kAnyPes, share<broadcast, wave>},
      {134, "TileBroadcastWG", "Tile Broadcast Workgroup-Collective", kAnyPes, share<broadcast, group>},
      {135, "TileAllgather", "Tile Allgather", kAnyPes, share<gather, thread>},
      {136, "TileAllgatherWave", "Tile Allgather Wave-Collective", kAnyPes, share<gather, wave>},
      {137, "TileAllgatherWG", "Tile Allgather Workgroup-Collective", kAnyPes, share<gather, group>}};
  // clang-format on
}

}  // namespace functional
