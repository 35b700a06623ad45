// Collectives that move data in kernels. Each wave or work-group has a team and buffers of its own.
#include "collectives.hpp"

#include "collective_data.hpp"
#include "kernel.hpp"
#include "team.hpp"

namespace functional {
namespace {

template <Collective Kind, Scope S, class T>
struct Collectives {
  using Call = bench::CollectiveCall<Kind, S, T>;

  const Call* calls;
  const rocshmem_team_t* teams;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    const std::size_t issuer = Issuer(S).index;
    calls[issuer].run(ctx, teams[issuer]);
  }
};

template <Collective Kind, Scope S, class T>
void sweep(Run& run) {
  using Body = Collectives<Kind, S, T>;
  using Call = typename Body::Call;
  const std::size_t issuers = count_issuers(run, S);
  const WorldCopies teams(issuers);
  for (const std::size_t bytes : run.sizes(sizeof(T), run.options.groups * run.pes)) {
    const int count = element_count<T>(bytes);
    const bench::Layout layout{Kind, run.pes, bytes / sizeof(T), issuers};
    const CollectiveData<T> data(run, layout);
    const Buffer<Call> calls(generate<Call>(issuers, [&](std::size_t i) {
      return Call{data.dest_of(i), data.source_of(i), count, layout.root()};
    }));
    time_kernel(run, {bytes, issuers}, Body{calls.get(), teams.on_device()});
    data.check(run);
  }
}

template <Collective Kind, Scope S>
void typed_and_untyped(Run& run) {
  sweep<Kind, S, float>(run);
  sweep<Kind, S, char>(run);
}

// Blocks of up to `count` floats whose lengths depend on both ends; the shortest may be empty.
std::size_t uneven(std::size_t count, int from, int to) {
  return count - (2 * from + to) % 3 % (count + 1);
}

struct Collect {
  float* dest;
  const float* source;
  std::size_t block;
  int own_count;
  const rocshmem_team_t* teams;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    rocshmem_ctx_float_collect_wg(ctx, teams[blockIdx.x],
                                  dest + blockIdx.x * block * rocshmem_n_pes(),
                                  source + blockIdx.x * block, own_count);
  }
};

void collect(Run& run) {
  const std::size_t groups = run.options.groups;
  const WorldCopies teams(groups);
  for (const std::size_t bytes : run.sizes(sizeof(float), groups * run.pes)) {
    const std::size_t block = element_count<float>(bytes);
    const Operands<float> data(run, true, groups * block, groups * block * run.pes);
    time_kernel(run, {bytes, groups},
                Collect{data.dest.get(), data.source.get(), block,
                        static_cast<int>(uneven(block, run.me, 0)), teams.on_device()});
    std::vector<float> expected;
    for (std::size_t group = 0; group < groups; ++group) {
      expected.resize(group * block * run.pes);
      for (int pe = 0; pe < run.pes; ++pe) {
        for (std::size_t i = 0; i < uneven(block, pe, 0); ++i)
          expected.push_back(input(pe, group * block + i));
      }
    }
    run.expect("result", data.dest, expected);
  }
}

struct Alltoallv {
  float* dest;
  float* source;
  std::size_t span;
  const std::size_t* dest_counts;
  const std::size_t* dest_places;
  const std::size_t* source_counts;
  const std::size_t* source_places;
  const rocshmem_team_t* teams;

  __device__ void operator()(rocshmem_ctx_t /*ctx*/, int /*loop*/) const {
    rocshmem_float_alltoallv_wg(teams[blockIdx.x], dest + blockIdx.x * span, dest_counts,
                                dest_places, source + blockIdx.x * span, source_counts,
                                source_places);
  }
};

// Blocks leave in the order of the PEs, and land in the reverse of it.
void alltoallv(Run& run) {
  const std::size_t groups = run.options.groups;
  const WorldCopies teams(groups);
  const auto per_pe = [&](auto make) {
    return Buffer<std::size_t>(generate<std::size_t>(run.pes, make), Memory::device);
  };
  for (const std::size_t bytes : run.sizes(sizeof(float), groups * run.pes)) {
    const std::size_t block = bytes / sizeof(float);
    const std::size_t span = block * run.pes;
    const Operands<float> data(run, true, groups * span, groups * span);
    const auto dest_counts = per_pe([&](int pe) { return uneven(block, pe, run.me); });
    const auto dest_places = per_pe([&](int pe) { return span - (pe + 1) * block; });
    const auto source_counts = per_pe([&](int pe) { return uneven(block, run.me, pe); });
    const auto source_places = per_pe([&](int pe) { return pe * block; });
    time_kernel(
        run, {bytes, groups},
        Alltoallv{data.dest.get(), data.source.get(), span, dest_counts.get(), dest_places.get(),
                  source_counts.get(), source_places.get(), teams.on_device()});
    run.expect("result", data.dest, generate<float>(groups * span, [&](std::size_t i) {
                 const int from = run.pes - 1 - static_cast<int>(i % span / block);
                 const bool sent = i % block < uneven(block, from, run.me);
                 return sent ? input(from, i / span * span + run.me * block + i % block) : 0;
               }));
  }
}

}  // namespace

Family collectives() {
  constexpr Scope wave = Scope::wave, group = Scope::group;
  using C = Collective;
  // clang-format off
  return {
      {17, "Collect", "Collect Test", kAnyPes, collect},
      {18, "TeamFCollect", "Fcollect Test", kAnyPes, typed_and_untyped<C::fcollect, group>},
      {19, "TeamAllToAll", "Alltoall Test", kAnyPes, sweep<C::alltoall, group, float>},
      {20, "TeamAllToAllv", "Alltoallv Test", kAnyPes, alltoallv},
      {32, "TeamBroadcast", "Team Broadcast Test", kAnyPes, typed_and_untyped<C::broadcast, group>},
      {33, "TeamReduction", "All-to-All Team-based Reduction", kAnyPes, sweep<C::reduce, group, float>},
      {149, "TeamReduceScatter", "Team-based Reduce-Scatter", kAnyPes, sweep<C::reduce_scatter, group, float>},
      {150, "BroadcastWave", "Broadcast Wave Test", kAnyPes, typed_and_untyped<C::broadcast, wave>},
      {151, "AllToAllWave", "AllToAll Wave Test", kAnyPes, typed_and_untyped<C::alltoall, wave>},
      {152, "FcollectWave", "Fcollect Wave Test", kAnyPes, typed_and_untyped<C::fcollect, wave>},
      {153, "ReduceWave", "Wave-level Reduction", kAnyPes, sweep<C::reduce, wave, float>},
      {154, "TeamReduceScatterWave", "Team-based Reduce-Scatter Wave", kAnyPes, sweep<C::reduce_scatter, wave, float>}};
  // clang-format on
}

}  // namespace functional
