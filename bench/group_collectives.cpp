// Collectives by one work-group of each PE, on floats in warm buffers. A size is what one PE sends
// to one other.
#include <algorithm>

#include "collectives.hpp"
#include "gpu_suite.hpp"

namespace bench {
namespace {

template <class Call>
__global__ void __launch_bounds__(kGroupSize)
    run_collective(Call call, int repeats, Outcome* outcome) {
  time_in_kernel<1>(repeats, outcome, [&](int) { call.run(LIB_WORLD); });
}

class CollectiveSuite : GpuSuite {
 public:
  explicit CollectiveSuite(const Harness& harness) : GpuSuite(harness) {}

  template <Collective Kind>
  void sweep(const std::string& name) {
    if (!harness_.wants(name)) return;
    for (const std::size_t bytes : harness_.sizes({8, 128, 1024, 8192, 65536, kMiB})) {
#ifdef BENCH_NVSHMEM  // It aborts.
      if (Kind == Collective::reduce_scatter && bytes == kMiB) continue;
#endif
      const Layout layout{Kind, LIB(n_pes)(), bytes / sizeof(float)};
      const int repeats =
          harness_.repeats(static_cast<int>(std::min<std::size_t>(200, 20 * kMiB / bytes)));
      measure_warm(name, bytes, layout.sources<float>(harness_.me()),
                   layout.results<float>(harness_.me()), [&](float* dest, const float* source) {
                     using Call = CollectiveCall<Kind, Scope::group, float>;
                     const Call call{dest, source, static_cast<int>(layout.count), layout.root()};
                     hipLaunchKernelGGL(run_collective<Call>, 1, kGroupSize, 0, nullptr, call,
                                        repeats, outcome_);
                     return kernel_time(repeats);
                   });
    }
  }
};

}  // namespace

void run_group_collectives(const Harness& harness) {
  CollectiveSuite suite(harness);
  suite.sweep<Collective::broadcast>("work-group broadcast");
  suite.sweep<Collective::fcollect>("work-group fcollect");
  suite.sweep<Collective::alltoall>("work-group alltoall");
  suite.sweep<Collective::reduce>("work-group reduce");
  suite.sweep<Collective::reduce_scatter>("work-group reduce-scatter");
}

}  // namespace bench
