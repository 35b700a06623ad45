// Collectives by one work-group of each PE, on floats in warm buffers, beside a barrier that moves
// nothing. A size is what one PE sends to one other.
#include <algorithm>

#include "collectives.hpp"
#include "gpu_suite.hpp"

namespace bench {
namespace {

template <class Call>
__global__ void __launch_bounds__(kGroupSize, 1)
    run_collective(Call call, int repeats, Outcome* outcome) {
  time_in_kernel<1>(repeats, outcome, [&](int) { call.run(LIB_WORLD); });
}

struct BareBarrier {
  template <class... Team>
  __device__ void run(Team... team) const {
    LIB_TEAM(LIB_GROUP, barrier)(team...);
  }
};

// What no fcollect or alltoall can beat: the stores that fill its `dest`, with no load and no
// barrier.
struct BareStores {
  struct alignas(16) Four {
    float values[4];
  };

  float* dest;
  std::size_t count;

  template <class... Team>
  __device__ void run(Team... /*team*/) const {
    for (std::size_t i = threadIdx.x; i < count / 4; i += kGroupSize)
      reinterpret_cast<Four*>(dest)[i] = {{1, 1, 1, 1}};
    __syncthreads();
  }
};

class CollectiveSuite : GpuSuite {
 public:
  explicit CollectiveSuite(const Harness& harness) : GpuSuite(harness) {}

  void barrier(const std::string& name) {
    if (!harness_.wants(name)) return;
    finish();
    harness_.report(name, 0, time(BareBarrier{}, kMostRepeats));
  }

  void stores(const std::string& name) {
    if (!harness_.wants(name)) return;
    for (const std::size_t bytes : harness_.sizes({8192, 16384, 32768, 65536, kMiB})) {
      const std::vector<float> ones(LIB(n_pes)() * bytes / sizeof(float), 1);
      measure_warm(name, bytes, ones, ones, [&](float* dest, const float* /*source*/) {
        return time(BareStores{dest, ones.size()}, kMostRepeats);
      });
    }
  }

  template <Collective Kind>
  void sweep(const std::string& name) {
    if (!harness_.wants(name)) return;
    for (const std::size_t bytes :
         harness_.sizes({8, 128, 1024, 4096, 8192, 16384, 32768, 65536, kMiB / 4, kMiB})) {
#ifdef BENCH_NVSHMEM  // It aborts unless the source fits in half of its default scratch space.
      if (Kind == Collective::reduce_scatter && bytes * LIB(n_pes)() > kMiB / 4) continue;
#endif
      const Layout layout{Kind, LIB(n_pes)(), bytes / sizeof(float)};
      const int count = static_cast<int>(layout.count);
      const int repeats = static_cast<int>(std::min<std::size_t>(kMostRepeats, 20 * kMiB / bytes));
      measure_warm(name, bytes, layout.sources<float>(harness_.me()),
                   layout.results<float>(harness_.me()), [&](float* dest, const float* source) {
                     using Call = CollectiveCall<Kind, Scope::group, float>;
                     return time(Call{dest, source, count, layout.root()}, repeats);
                   });
    }
  }

 private:
  static constexpr int kMostRepeats = 200;

  template <class Call>
  double time(Call call, int full_repeats) {
    const int repeats = harness_.repeats(full_repeats);
    hipLaunchKernelGGL(run_collective<Call>, 1, kGroupSize, 0, nullptr, call, repeats, outcome_);
    return kernel_time(repeats);
  }
};

}  // namespace

void run_group_collectives(const Harness& harness) {
  CollectiveSuite suite(harness);
  suite.barrier("work-group team barrier");
#ifdef BENCH_ANYSHMEM
  suite.stores("work-group team's bare stores");
#endif
  suite.sweep<Collective::broadcast>("work-group team broadcast");
  suite.sweep<Collective::fcollect>("work-group team fcollect");
  suite.sweep<Collective::alltoall>("work-group team alltoall");
  suite.sweep<Collective::reduce>("work-group team reduce");
  suite.sweep<Collective::reduce_scatter>("work-group team reduce-scatter");
}

}  // namespace bench
