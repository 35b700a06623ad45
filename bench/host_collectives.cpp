#include "host_collectives.hpp"

#include <algorithm>
#include <cmath>

#include "layout.hpp"
#ifdef BENCH_ANYSHMEM
#include "host_floors.hpp"
#endif

namespace bench {
namespace {

constexpr std::size_t kLargestBlock = 4 * kMiB;

// Each library's World makes the collectives in its own way.
#if defined(BENCH_OPENSHMEM)

// Open MPI 4 has only active sets. Successive calls need different work arrays.
class World {
 public:
  static constexpr bool kBroadcastsToRoot = false;

  explicit World(const Harness& harness)
      : pes_(shmem_n_pes()),
        syncs_(harness.allocate<long>(2 * kSyncSize)),
        work_(harness.allocate<float>(2 * kWorkSize)) {
    std::fill_n(syncs_, 2 * kSyncSize, SHMEM_SYNC_VALUE);
  }

  void broadcast(float* to, float* from, int n, int root) {
    shmem_broadcast32(to, from, n, root, 0, 0, pes_, next_sync());
  }
  void fcollect(float* to, float* from, int n) {
    shmem_fcollect32(to, from, n, 0, 0, pes_, next_sync());
  }
  void alltoall(float* to, float* from, int n) {
    shmem_alltoall32(to, from, n, 0, 0, pes_, next_sync());
  }
  void sum(float* to, float* from, int n) {
    float* work = work_ + turn_ * kWorkSize;
    shmem_float_sum_to_all(to, from, n, 0, 0, pes_, work, next_sync());
  }

 private:
  static constexpr std::size_t kSyncSize = SHMEM_SYNC_SIZE;
  static constexpr std::size_t kWorkSize = kLargestBlock / sizeof(float) / 2 + 1;

  long* next_sync() { return syncs_ + (turn_ ^= 1) * kSyncSize; }

  int pes_;
  long* syncs_;
  float* work_;
  unsigned turn_ = 0;
};

#elif defined(BENCH_MPI)

struct World {
  static constexpr bool kBroadcastsToRoot = false;

  explicit World(const Harness& harness) : me(harness.me()) {}

  void broadcast(float* to, float* from, int n, int root) const {
    MPI_Bcast(me == root ? from : to, n, MPI_FLOAT, root, MPI_COMM_WORLD);
  }
  static void fcollect(float* to, float* from, int n) {
    MPI_Allgather(from, n, MPI_FLOAT, to, n, MPI_FLOAT, MPI_COMM_WORLD);
  }
  static void alltoall(float* to, float* from, int n) {
    MPI_Alltoall(from, n, MPI_FLOAT, to, n, MPI_FLOAT, MPI_COMM_WORLD);
  }
  static void sum(float* to, float* from, int n) {
    MPI_Allreduce(from, to, n, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }

  int me;
};

#else

struct World {
  static constexpr bool kBroadcastsToRoot = true;

  explicit World(const Harness& /*harness*/) {}

  static void broadcast(float* to, float* from, int n, int root) {
    LIB(ctx_float_broadcast)(LIB_WORLD, to, from, n, root);
  }
  static void fcollect(float* to, float* from, int n) {
    LIB(ctx_float_fcollect)(LIB_WORLD, to, from, n);
  }
  static void alltoall(float* to, float* from, int n) {
    LIB(ctx_float_alltoall)(LIB_WORLD, to, from, n);
  }
  static void sum(float* to, float* from, int n) {
    LIB(ctx_float_sum_reduce)(LIB_WORLD, to, from, n);
  }
};

#endif

// The same number on every PE.
double mean_of_all(const Harness& harness, World& world, double value) {
  auto* const floats = harness.allocate<float>(2);
  floats[0] = static_cast<float>(std::ceil(value));  // Whole, so that any order gives one sum.
  LIB(barrier_all)();
  world.sum(floats + 1, floats, 1);
  const double mean = floats[1] / static_cast<double>(LIB(n_pes)());
  LIB(free)(floats);
  return mean;
}

template <class Call>
void sweep(const Harness& harness, World& world, const std::string& name, Collective kind,
           Call call) {
  if (!harness.wants(name)) return;
  for (const std::size_t bytes :
       harness.sizes({8, 1024, 65536, kLargestBlock}, kLargestBlock, sizeof(float))) {
    const Layout layout{kind, LIB(n_pes)(), bytes / sizeof(float)};
    const std::vector<float> sent = layout.sources<float>(harness.me());
    std::vector<float> expected = layout.results<float>(harness.me());
    if (kind == Collective::broadcast && harness.me() == layout.root() &&
        !World::kBroadcastsToRoot) {
      expected.clear();
    }
    auto* source = harness.allocate<float>(layout.source_count());
    auto* dest = harness.allocate<float>(layout.dest_count());
    std::ranges::copy(sent, source);
    std::fill_n(dest, layout.dest_count(), 0);
    LIB(barrier_all)();

    const auto step = [&](int) {
      call(dest, source, static_cast<int>(layout.count), layout.root());
    };
    const int repeats = affordable(harness.collective_repeats(static_cast<int>(
                                       std::min<std::size_t>(20000, 50 * kLargestBlock / bytes))),
                                   mean_of_all(harness, world, time_on_host(1, 3, step)));
    const double microseconds =
        time_on_host(repeats / 10, repeats, step, [] { LIB(barrier_all)(); });
    harness.require(std::equal(expected.begin(), expected.end(), dest), name);
    harness.report(name, bytes, microseconds);
#ifdef BENCH_ANYSHMEM
    if (has_floors()) {
      const CollectiveFloor floor(harness, layout, dest, source);
      const auto report = [&](const std::string& row, double time) {
        harness.require(std::equal(expected.begin(), expected.end(), dest), row + "'s floor");
        harness.report(row, bytes, time, By::floor);
      };
      report(name, floor.time(repeats));
      if (kind == Collective::alltoall)
        report(name + " with 2 bare barriers", floor.time_between_barriers(repeats));
    }
#endif
    LIB(free)(dest);
    LIB(free)(source);
  }
}

}  // namespace

void run_host_collectives(const Harness& harness) {
  World world(harness);
  sweep(harness, world, "broadcast", Collective::broadcast,
        [&](float* to, float* from, int n, int root) { world.broadcast(to, from, n, root); });
  sweep(harness, world, "fcollect", Collective::fcollect,
        [&](float* to, float* from, int n, int) { world.fcollect(to, from, n); });
  sweep(harness, world, "alltoall", Collective::alltoall,
        [&](float* to, float* from, int n, int) { world.alltoall(to, from, n); });
  sweep(harness, world, "all-reduce", Collective::reduce,
        [&](float* to, float* from, int n, int) { world.sum(to, from, n); });
}

}  // namespace bench
