#include <deque>

#include "kernel_support.hpp"
#include "script.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelCollectives);

// Each type and each operation once: every reduction is its own code, and takes time to compile.
// clang-format off
#define SOME_REDUCTIONS(X) \
  X(float, sum, float) X(half, prod, __half) X(bfloat16, max, __hip_bfloat16) X(double, min, double) \
  X(short, xor, short) X(int, or, int) X(longlong, and, long long)
// clang-format on

// What one wave or work-group does.
struct Part {
  rocshmem_ctx_t ctx;
  rocshmem_team_t team;
  const Step* steps;
  std::size_t count;
  char* arena;
  const unsigned char* local;
};

// Gives the status of the wave's form. The work-group's has none, or must give success.
#define EITHER(name, ...)                                       \
  if constexpr (S == Scope::wave) {                             \
    return name##_wave(ctx, team, __VA_ARGS__);                 \
  } else {                                                      \
    return name##_wg(ctx, team, __VA_ARGS__), ROCSHMEM_SUCCESS; \
  }

template <Scope S>
__device__ int take(const Step& step, rocshmem_ctx_t ctx, rocshmem_team_t team, char* arena,
                    void* dest, const void* source) {
  auto* to = static_cast<short*>(dest);
  auto* from = static_cast<short*>(const_cast<void*>(source));
  switch (step.kind) {
    case Kind::broadcast:
      EITHER(rocshmem_ctx_broadcastmem, dest, source, step.count, step.root)
    case Kind::fcollect:
      EITHER(rocshmem_ctx_fcollectmem, dest, source, step.count)
    case Kind::collect:
      EITHER(rocshmem_ctx_collectmem, dest, source, step.count)
    case Kind::alltoall:
      EITHER(rocshmem_ctx_alltoallmem, dest, source, step.count)
    case Kind::alltoalls:
      EITHER(rocshmem_ctx_short_alltoalls, to, from, step.dest_stride, step.source_stride,
             step.count)
    case Kind::alltoallv: {
      const auto* arrays = reinterpret_cast<const std::size_t*>(arena + step.arrays);
      const int size = rocshmem_team_n_pes(team);
      if constexpr (S == Scope::group)
        rocshmem_short_alltoallv_wg(team, to, arrays, arrays + size, from, arrays + 2 * size,
                                    arrays + 3 * size);
      return ROCSHMEM_SUCCESS;
    }
    case Kind::barrier:
      SCOPED(S, rocshmem_ctx_barrier, ctx, team);
      return ROCSHMEM_SUCCESS;
    default:
      break;
  }
#define REDUCE(TN, op, T)                                                    \
  if (step.reducing == Reducing::TN##_##op && step.kind == Kind::reduce) {   \
    EITHER(rocshmem_ctx_##TN##_##op##_reduce, static_cast<T*>(dest),         \
           static_cast<const T*>(source), step.count)                        \
  }                                                                          \
  if (step.reducing == Reducing::TN##_##op) {                                \
    EITHER(rocshmem_ctx_##TN##_##op##_reduce_scatter, static_cast<T*>(dest), \
           static_cast<const T*>(source), step.count)                        \
  }
  SOME_REDUCTIONS(REDUCE)
#undef REDUCE
  return ROCSHMEM_ERROR;
}

template <Scope S>
__global__ void __launch_bounds__(256) play(const Part* parts, int* verdict) {
  const Part part = parts[Team<S>::index()];
  for (std::size_t i = 0; i < part.count; ++i) {
    const Step step = part.steps[i];
    for (int pause = 0; step.is_late && pause < 200; ++pause) __threadfence_system();
    const void* source = part.arena + step.source;
    if (step.source_is_local) source = part.local + step.source;
    KERNEL_EXPECT(take<S>(step, part.ctx, part.team, part.arena, part.arena + step.dest, source) ==
                  ROCSHMEM_SUCCESS);
  }
}

// One script, with its team and its memory.
struct Stage {
  Stage(int shape, unsigned seed, const Repertoire& repertoire, long heap)
      : team(shape),
        script(team.script(seed, repertoire)),
        arena(script, heap),
        steps(script.steps),
        local(script.before) {}

  Part part() const {
    rocshmem_ctx_t ctx = ROCSHMEM_CTX_INVALID;
    rocshmem_team_create_ctx(team.get(), 0, &ctx);
    return {ctx, team.get(), steps.get(), script.steps.size(), arena.get(), local.get()};
  }

  TestTeam team;
  Script script;
  Arena arena;
  OnDevice<Step> steps;
  OnDevice<unsigned char> local;
};

// Every wave or work-group of a grid plays a script on a team of its own, all at once.
template <Scope S>
void check_against_model(long heap) {
#define LIST(TN, op, T) Reducing::TN##_##op,
  Repertoire repertoire{
      {Kind::broadcast, Kind::fcollect, Kind::collect, Kind::alltoall, Kind::alltoalls,
       Kind::reduce, Kind::reduce, Kind::reduce_scatter, Kind::barrier},
      {SOME_REDUCTIONS(LIST)},
      0};
  if (S == Scope::group) repertoire.kinds.push_back(Kind::alltoallv);
  unsigned seed = 1000 * pes() + (heap == 0 ? 0 : 500);
  for (std::size_t round = 0; round < 3 * std::size(kShapes); ++round) {
    const dim3 shape = kShapes[round / 3];
    const unsigned threads = shape.x * shape.y * shape.z;
    const unsigned waves = (threads - 1) / device_properties().warpSize + 1;
    const unsigned blocks = S == Scope::wave ? 2 : 4;
    repertoire.most_bytes = threads < 100 ? 16384 : 65536;
    std::deque<Stage> stages;
    std::vector<Part> parts;
    while (parts.size() < blocks * (S == Scope::wave ? waves : 1)) {
      ++seed;
      const int team = parts.empty() ? 0 : 1 + seed % (TestTeam::kShapes - 1);
      parts.push_back(stages.emplace_back(team, seed, repertoire, heap).part());
    }
    const Verdict verdict;
    const OnDevice<Part> on_device(parts);
    RUN_KERNEL(play<S>, blocks, shape, on_device.get(), verdict.get());
    for (const Stage& stage : stages)
      ASSERT_TRUE(stage.arena.is_as_modelled()) << threads << " threads";
  }
}

TEST_P(KernelCollectives, WavesMatchASerialModel) { check_against_model<Scope::wave>(heap()); }
TEST_P(KernelCollectives, WorkGroupsMatchASerialModel) {
  check_against_model<Scope::group>(heap());
}

TEST_P(KernelCollectives, AWavesWholeWordsMatchASerialModel) {
  const Repertoire repertoire{{Kind::fcollect, Kind::alltoall}, {}, 32768, true};
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Stage stage(seed < 4 ? 0 : seed % TestTeam::kShapes, seed, repertoire, heap());
    const Verdict verdict;
    const OnDevice<Part> part(std::vector{stage.part()});
    RUN_KERNEL(play<Scope::wave>, 1, wave_size(), part.get(), verdict.get());
    ASSERT_TRUE(stage.arena.is_as_modelled()) << "seed " << seed;
  }
}

TEST_P(KernelCollectives, WholeWordsMatchASerialModel) {
  const Repertoire repertoire{{Kind::broadcast, Kind::fcollect, Kind::alltoall}, {}, 100000, true};
  for (unsigned seed = 0; seed < 12; ++seed) {
    const unsigned threads = 64 * (1 + seed % 4);
    const Stage stage(seed < 8 ? 0 : seed % TestTeam::kShapes, seed, repertoire, heap());
    const Verdict verdict;
    const OnDevice<Part> part(std::vector{stage.part()});
    RUN_KERNEL(play<Scope::group>, 1, threads, part.get(), verdict.get());
    ASSERT_TRUE(stage.arena.is_as_modelled()) << "seed " << seed;
  }
}

constexpr unsigned kMostBroadcast = 4096;

// Enough small broadcasts to fill what carries them many times over.
__global__ void broadcast_often(int* cells, int* verdict) {
  for (int round = 0; round < 1200; ++round) {
    const int root = round / 50 % pes();
    const unsigned count = kMostBroadcast - round * 37 % kMostBroadcast;
    for (unsigned i = thread_rank(); i < count; i += blockDim.x) cells[i] = round + me();
    rocshmem_ctx_int_broadcast_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, cells, cells, count,
                                  root);
    for (unsigned i = thread_rank(); i < count; i += blockDim.x)
      KERNEL_EXPECT(cells[i] == round + root);
  }
}

TEST_P(KernelCollectives, ARootThatRunsAheadOverwritesNothing) {
  const Verdict verdict;
  const Symmetric<int> cells(kMostBroadcast, heap());
  RUN_KERNEL(broadcast_often, 1, 70, cells.get(), verdict.get());
}

__global__ void misuse(int* cells, int* verdict) {
  const auto broadcast = [](rocshmem_team_t team, int* dest, const int* source, int count,
                            int root) {
    return rocshmem_ctx_int_broadcast_wave(ROCSHMEM_CTX_DEFAULT, team, dest, source, count, root);
  };
  const struct {
    rocshmem_team_t team;
    int* dest;
    const int* source;
    int count;
    int root;
    int status;
  } cases[] = {{ROCSHMEM_TEAM_INVALID, cells, cells + 4, 4, 0, ROCSHMEM_ERROR},
               {ROCSHMEM_TEAM_WORLD, nullptr, cells + 4, 4, 0, ROCSHMEM_ERROR},
               {ROCSHMEM_TEAM_WORLD, cells, nullptr, 4, 0, ROCSHMEM_ERROR},
               {ROCSHMEM_TEAM_WORLD, cells, cells + 4, -4, 0, ROCSHMEM_ERROR},
               {ROCSHMEM_TEAM_WORLD, cells, cells + 4, 4, pes(), ROCSHMEM_ERROR},
               {ROCSHMEM_TEAM_WORLD, nullptr, nullptr, 0, 0, ROCSHMEM_SUCCESS}};
  ANYSHMEM_NO_UNROLL
  for (const auto& bad : cases)
    KERNEL_EXPECT(broadcast(bad.team, bad.dest, bad.source, bad.count, bad.root) == bad.status);
  rocshmem_ctx_sync_wave(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_INVALID);
}

TEST_P(KernelCollectives, AWaveGetsAnErrorForBadArguments) {
  const Verdict verdict;
  const Symmetric<int> cells(8, heap());
  const std::vector<int> before{1, 2, 3, 4, 5, 6, 7, 8};
  cells.assign(before);
  RUN_KERNEL(misuse, 1, 7, cells.get(), verdict.get());
  EXPECT_EQ(cells.values(), before);
}

__global__ void use_team(rocshmem_team_t team, int rank, int size, int* cell, int* verdict) {
  __shared__ rocshmem_ctx_t ctx;
  KERNEL_EXPECT(rocshmem_team_my_pe(team) == rank && rocshmem_team_n_pes(team) == size);
  KERNEL_EXPECT(rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, me(), team) == rank);
  if (rocshmem_wg_team_create_ctx(team, 0, &ctx) != 0) return;
  KERNEL_EXPECT(rocshmem_ctx_my_pe(ctx) == rank && rocshmem_ctx_n_pes(ctx) == size);
  rocshmem_ctx_int_atomic_add(ctx, cell, rank + 1, (rank + 1) % size);
  rocshmem_ctx_int_atomic_add(rocshmem_ctx_array[1023 - thread_rank()], cell, 1000, me());
  KERNEL_EXPECT(rocshmem_ctx_array[0] != rocshmem_ctx_array[1023]);
  rocshmem_ctx_barrier_wg(ctx, team);
  KERNEL_EXPECT(*cell == 5 * ((rank + size - 1) % size + 1001));
}

TEST_P(KernelCollectives, AContextCountsInItsTeamsRanks) {
  for (int shape = 0; shape < TestTeam::kShapes; ++shape) {
    const Verdict verdict;
    const TestTeam team(shape);
    const Symmetric<int> cell(1, heap());
    RUN_KERNEL(use_team, 1, 5, team.get(), rocshmem_team_my_pe(team.get()),
               rocshmem_team_n_pes(team.get()), cell.get(), verdict.get());
    EXPECT_EQ(cell.value() != 0, team.get() != ROCSHMEM_TEAM_INVALID);
  }
}

}  // namespace
