// Collectives by one wave or work-group of each PE, on floats in warm buffers. A size is what one
// PE sends to one other.
#include <algorithm>

#include "collectives.hpp"
#include "gpu_suite.hpp"
#ifdef BENCH_ANYSHMEM
#include "bare_kernels.hpp"
#endif

namespace bench {
namespace {

template <class Call>
__global__ void __launch_bounds__(kGroupSize, 1)
    run_collective(Call call, int repeats, Outcome* outcome) {
  time_in_kernel<1>(repeats, outcome, [&](int) { call.run(LIB_WORLD); });
}

template <Scope S>
struct TeamBarrier {
  template <class... Team>
  __device__ void run(Team... team) const {
    if constexpr (S == Scope::wave) LIB_TEAM(LIB_WAVE, barrier)(team...);
    if constexpr (S == Scope::group) LIB_TEAM(LIB_GROUP, barrier)(team...);
  }
};

#ifdef BENCH_ANYSHMEM
// A bare barrier; or with `words`, that many stores of 16 bytes between two, and no loads.
__global__ void __launch_bounds__(kGroupSize, 1)
    run_floor(std::uint64_t* flags, anyshmem::Chunk* dest, unsigned words, int repeats,
              Outcome* outcome) {
  bare::Barrier barrier(flags);
  time_in_kernel<1>(repeats, outcome, [&](int) {
    barrier.pass();
    if (words == 0) return;
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x) dest[i] = {1, 1};
    barrier.pass();
  });
}

// A bare barrier that keeps its count in memory, as one must whose callers come and go.
__global__ void __launch_bounds__(kGroupSize, 1)
    run_counted_floor(std::uint64_t* words, int repeats, Outcome* outcome) {
  bare::Barrier barrier(words);
  time_in_kernel<1>(repeats, outcome, [&](int) { barrier.pass_counted(1); });
}
#endif

template <Scope S>
class CollectiveSuite : GpuSuite {
 public:
  CollectiveSuite(const Harness& harness, const std::string& scope, int threads)
      : GpuSuite(harness),
        scope_(scope),
        threads_(threads),
        times_(harness.allocate<double>(LIB(n_pes)())) {}
  ~CollectiveSuite() { LIB(free)(times_); }

  void run() {
    if (const std::string name = scope_ + " team barrier"; harness_.wants(name)) {
      finish();
      harness_.report(name, 0, time(TeamBarrier<S>{}, kMostRepeats));
    }
    Names meetings{scope_ + " team barrier", scope_ + " barrier", scope_ + " sync"};
    if (S == Scope::wave) meetings.insert(meetings.end(), {"thread barrier", "thread sync"});
    report_floor(meetings, 0, 0, kMostRepeats);
    report_floor(Names{scope_ + " barrier with a bare count"}, 0, 0, kMostRepeats, true);
    sweep<Collective::broadcast>(scope_ + " team broadcast");
    sweep<Collective::fcollect>(scope_ + " team fcollect");
    sweep<Collective::alltoall>(scope_ + " team alltoall");
    sweep<Collective::reduce>(scope_ + " team reduce");
    sweep<Collective::reduce_scatter>(scope_ + " team reduce-scatter");
  }

 private:
  using Names = std::vector<std::string>;

  static constexpr int kMostRepeats = 200;
  // From all members together. Up to here the library needs no barrier.
  static constexpr std::size_t kMostInMessages = 32 << 10;

  template <Collective Kind>
  void sweep(const std::string& name) {
    if (!harness_.wants(name)) return;
    const int pes = LIB(n_pes)();
    for (const std::size_t bytes :
         harness_.sizes({8, 128, 1024, 4096, 8192, 16384, 32768, 65536, kMiB / 4, kMiB}, 16 * kMiB,
                        sizeof(float))) {
#ifdef BENCH_NVSHMEM  // It aborts unless the source fits in half of its default scratch space.
      if (Kind == Collective::reduce_scatter && bytes * pes > kMiB / 4) continue;
#endif
      const Layout layout{Kind, pes, bytes / sizeof(float)};
      const int count = static_cast<int>(layout.count);
      const int repeats = static_cast<int>(
          std::clamp<std::size_t>(threads_ * std::size_t{65536} / bytes, 2, kMostRepeats));
      measure_warm(name, bytes, layout.sources<float>(harness_.me()),
                   layout.results<float>(harness_.me()), [&](float* dest, const float* source) {
                     return time(CollectiveCall<Kind, S, float>{dest, source, count, layout.root()},
                                 repeats);
                   });
      // A PE's own block could go during the barriers.
      const std::size_t stored = bytes * (layout.dest_count() == layout.count ? 1 : pes - 1);
      report_floor(Names{name}, bytes, bytes * pes <= kMostInMessages ? 0 : stored, repeats);
    }
  }

  template <class Call>
  double time(Call call, int full_repeats) {
    const int repeats = harness_.repeats(full_repeats);
    hipLaunchKernelGGL(run_collective<Call>, 1, threads_, 0, nullptr, call, repeats, outcome_);
    return slowest(kernel_time(repeats));
  }

  // On PE 0, the longest of the PEs' times. One that waits for nobody would say too little.
  double slowest(double microseconds) {
    LIB(double_p)(times_ + harness_.me(), microseconds, 0);
    finish();
    std::vector<double> all(LIB(n_pes)());
    check(hipMemcpy(all.data(), times_, all.size() * sizeof(double), hipMemcpyDefault));
    finish();
    return *std::max_element(all.begin(), all.end());
  }

#ifdef BENCH_ANYSHMEM
  void report_floor(Names names, std::size_t bytes, std::size_t stored, int full_repeats,
                    bool counts = false) {
    const auto is_unwanted = [&](const std::string& name) { return !harness_.wants(name); };
    names.erase(std::remove_if(names.begin(), names.end(), is_unwanted), names.end());
    if (names.empty() || !has_floors() || LIB(n_pes)() > threads_) return;
    auto* const flags =
        static_cast<std::uint64_t*>(LIB(calloc)(2 * LIB(n_pes)(), sizeof(std::uint64_t)));
    auto* const dest = harness_.allocate<anyshmem::Chunk>(stored / sizeof(anyshmem::Chunk) + 1);
    const int repeats = harness_.repeats(full_repeats);
    if (counts) {
      hipLaunchKernelGGL(run_counted_floor, 1, threads_, 0, nullptr, flags, repeats, outcome_);
    } else {
      hipLaunchKernelGGL(run_floor, 1, threads_, 0, nullptr, flags, dest,
                         stored / sizeof(anyshmem::Chunk), repeats, outcome_);
    }
    const double microseconds = slowest(kernel_time(repeats));
    for (const std::string& name : names) harness_.report(name, bytes, microseconds, By::floor);
    LIB(free)(dest);
    LIB(free)(flags);
  }
#else
  template <class... Arguments>
  void report_floor(Arguments... /*arguments*/) {}
#endif

  std::string scope_;
  int threads_;
  double* times_;
};

}  // namespace

void run_group_collectives(const Harness& harness) {
  CollectiveSuite<Scope::wave>(harness, "wave", wave_size()).run();
  CollectiveSuite<Scope::group>(harness, "work-group", kGroupSize).run();
}

}  // namespace bench
