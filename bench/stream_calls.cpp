// Calls on a stream, timed by the host until it drains: queued one by one, and replayed from a
// graph. Buffers are warm. torch_all_reduce.py uses the same sizes and counts.
#include "gpu_suite.hpp"
#include "layout.hpp"

namespace bench {
namespace {

constexpr int kCallsPerBatch = 20;

class StreamSuite : GpuSuite {
 public:
  StreamSuite(const Harness& harness, bool replays) : GpuSuite(harness), replays_(replays) {
    check(hipStreamCreate(&stream_));
  }
  ~StreamSuite() { check(hipStreamDestroy(stream_)); }

  void run() {
    const std::string suffix = replays_ ? ", graph" : "";
    const int me = harness_.me();
    if (const std::string name = "stream put" + suffix; harness_.wants(name)) {
      for (const std::size_t bytes : harness_.sizes({8, 1024, 65536, kMiB, 32 * kMiB})) {
        const std::size_t count = bytes / sizeof(float);
        measure_warm(
            name, bytes, inputs<float>(me, count),
            me == kPeer ? inputs<float>(0, count) : std::vector<float>(count),
            [&](float* dest, const float* source) {
              if (me != 0) return 0.0;
              return time([&] { LIB_STREAM(putmem)(dest, source, bytes, kPeer, stream_); });
            });
      }
    }
    if (const std::string name = "stream barrier" + suffix; harness_.wants(name)) {
      harness_.report(name, 0, time([&] { LIB_STREAM(barrier_all)(stream_); }));
    }
    if (const std::string name = "stream all-reduce" + suffix; harness_.wants(name)) {
      for (const std::size_t bytes :
           harness_.sizes({1024, 8192, 65536, kMiB / 4, kMiB, 4 * kMiB, 32 * kMiB})) {
#ifdef BENCH_NVSHMEM  // Without NCCL it would take minutes.
        if (bytes > kMiB) continue;
#endif
        const Layout layout{Collective::reduce, LIB(n_pes)(), bytes / sizeof(float)};
        const int count = static_cast<int>(layout.count);
        measure_warm(name, bytes, layout.sources<float>(me), layout.results<float>(me),
                     [&](float* dest, const float* source) {
                       return time([&] {
                         LIB_TEAM(LIB_STREAM, float_sum_reduce)(LIB_WORLD, dest, source, count,
                                                                stream_);
                       });
                     });
      }
    }
  }

 private:
  template <class Call>
  double time(Call call) {
    const auto batch = [&](int) {
      for (int i = 0; i < kCallsPerBatch; ++i) call();
    };
    const auto drain = [&] { check(hipStreamSynchronize(stream_)); };
    const int batches = harness_.is_quick() ? 1 : 10;
    if (!replays_) return time_on_host(1, batches, batch, drain) / kCallsPerBatch;

    hipGraph_t graph{};
    hipGraphExec_t replay{};
    check(hipStreamBeginCapture(stream_, hipStreamCaptureModeGlobal));
    batch(0);
    check(hipStreamEndCapture(stream_, &graph));
    check(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    const double microseconds =
        time_on_host(1, batches, [&](int) { check(hipGraphLaunch(replay, stream_)); }, drain);
    check(hipGraphExecDestroy(replay));
    check(hipGraphDestroy(graph));
    return microseconds / kCallsPerBatch;
  }

  bool replays_;
  hipStream_t stream_ = nullptr;
};

}  // namespace

void run_stream_calls(const Harness& harness) {
  for (const bool replays : {false, true}) StreamSuite(harness, replays).run();
}

}  // namespace bench
