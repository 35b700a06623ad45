// Calls on a stream, timed by the host until it drains: queued one by one, and replayed from a
// graph. Buffers are warm. torch_all_reduce.py uses the same sizes and counts.
#include "gpu_suite.hpp"
#include "layout.hpp"
#ifdef BENCH_ANYSHMEM
#include "bare_streams.hpp"
#endif

namespace bench {
namespace {

constexpr int kCallsPerBatch = 20;

#ifdef BENCH_ANYSHMEM
__global__ void do_nothing() {}
#endif

class StreamSuite : GpuSuite {
 public:
  StreamSuite(const Harness& harness, bool replays)
      : GpuSuite(harness), replays_(replays), signal_(harness.allocate<std::uint64_t>(1)) {
    check(hipStreamCreate(&stream_));
  }
  ~StreamSuite() {
    check(hipStreamDestroy(stream_));
    LIB(free)(signal_);
  }

  void run() {
    transfer("stream put", 0, [&](float* dest, const float* source, std::size_t bytes) {
      LIB_STREAM(putmem)(dest, source, bytes, kPeer, stream_);
    });
    transfer("stream get", kPeer, [&](float* dest, const float* source, std::size_t bytes) {
      LIB_STREAM(getmem)(dest, source, bytes, kPeer, stream_);
    });
    transfer("stream put-signal", 0, [&](float* dest, const float* source, std::size_t bytes) {
      LIB_STREAM(putmem_signal)(dest, source, bytes, signal_, 1, LIB_CONSTANT(SIGNAL_SET), kPeer,
                                stream_);
    });
    check(hipMemset(signal_, 0, sizeof *signal_));
    by_all("stream wait that is over",
           [&] { LIB_STREAM(signal_wait_until)(signal_, LIB_CONSTANT(CMP_EQ), 0, stream_); });
    by_all("stream quiet", [&] { LIB_STREAM(quiet)(stream_); });
    by_all("stream barrier", [&] { LIB_STREAM(barrier_all)(stream_); });
    collective("stream broadcast", Collective::broadcast,
               [&](float* dest, const float* source, const Layout& layout) {
                 LIB_STREAM(broadcastmem)(LIB_CONSTANT(TEAM_WORLD), dest, source,
                                          layout.count * sizeof(float), layout.root(), stream_);
               });
    collective("stream alltoall", Collective::alltoall,
               [&](float* dest, const float* source, const Layout& layout) {
                 LIB_STREAM(alltoallmem)(LIB_CONSTANT(TEAM_WORLD), dest, source,
                                         layout.count * sizeof(float), stream_);
               });
    collective("stream all-reduce", Collective::reduce,
               [&](float* dest, const float* source, const Layout& layout) {
                 LIB_TEAM(LIB_STREAM, float_sum_reduce)(LIB_WORLD, dest, source,
                                                        static_cast<int>(layout.count), stream_);
               });
#ifdef BENCH_ANYSHMEM
    if (!has_floors()) return;
    const int pes = LIB(n_pes)();
    constexpr auto add = anyshmem::AtomicOp::add;
    bare_kernel("stream with a bare put-signal", bare::put_signal<add>, 1, 1, harness_.me() == 0);
    bare_kernel("stream with a bare fence", bare::fence<add>, 1, 1);
    bare_kernel("stream with a bare barrier", bare::meet<1>, pes, 1);
    bare_kernel("stream with 2 bare barriers", bare::meet<2>, pes, 2);
#endif
  }

 private:
  std::string name_of(const char* call) const {
    return call + std::string(replays_ ? ", graph" : "");
  }

  // PE 0 makes the call. The data starts on PE `origin`, and must end on the other of the two.
  template <class Call>
  void transfer(const char* call_name, int origin, Call call) {
    const std::string name = name_of(call_name);
    if (!harness_.wants(name)) return;
    const int me = harness_.me();
    const std::vector<std::size_t> few{8, kMiB};
    const std::vector<std::size_t> many{8, 1024, 65536, kMiB, 4 * kMiB, 32 * kMiB};
    for (const std::size_t bytes :
         harness_.sizes(LIB(n_pes)() == 2 ? many : few, kGiB, sizeof(float))) {
      const std::size_t count = bytes / sizeof(float);
      measure_warm(name, bytes, inputs<float>(me, count),
                   me == kPeer - origin ? inputs<float>(origin, count) : std::vector<float>(count),
                   [&](float* dest, const float* source) {
                     return me != 0 ? 0 : time([&] { call(dest, source, bytes); });
                   });
      report_floor(name, bytes, bytes, me == 0);
    }
  }

  template <class Call>
  void by_all(const char* call_name, Call call) {
    const std::string name = name_of(call_name);
    if (!harness_.wants(name)) return;
    finish();
    harness_.report(name, 0, time(call));
    report_floor(name, 0, 0);
  }

  template <class Call>
  void collective(const char* call_name, Collective kind, Call call) {
    const std::string name = name_of(call_name);
    if (!harness_.wants(name)) return;
    std::vector<std::size_t> usual{1024, 65536, kMiB};
    if (kind == Collective::reduce)
      usual = {1024, 8192, 65536, kMiB / 4, kMiB, 4 * kMiB, 32 * kMiB};
    for (const std::size_t bytes : harness_.sizes(usual, kGiB / 8, sizeof(float))) {
#ifdef BENCH_NVSHMEM  // Without NCCL it would take minutes.
      if (bytes > kMiB) continue;
#endif
      const Layout layout{kind, LIB(n_pes)(), bytes / sizeof(float)};
      measure_warm(name, bytes, layout.sources<float>(harness_.me()),
                   layout.results<float>(harness_.me()), [&](float* dest, const float* source) {
                     return time([&] { call(dest, source, layout); });
                   });
      report_floor(name, bytes, layout.dest_count() * sizeof(float));
    }
  }

#ifdef BENCH_ANYSHMEM
  // The PEs that act make empty launches at once, or the driver's copies if those take longer.
  void report_floor(const std::string& name, std::size_t bytes, std::size_t moved,
                    bool acts = true) {
    char* buffer = nullptr;
    check(hipMalloc(reinterpret_cast<void**>(&buffer), acts ? 2 * moved + 1 : 1));
    const auto launch = [&] { hipLaunchKernelGGL(do_nothing, 1, 1, 0, stream_); };
    const auto copy = [&] {
      check(hipMemcpyAsync(buffer, buffer + moved, moved, hipMemcpyDeviceToDevice, stream_));
    };
    finish();
    const double launches = acts ? time(launch) : 0;
    finish();
    const double copies = acts && moved >= kMiB ? time(copy) : 0;
    finish();
    check(hipFree(buffer));
    harness_.report(name, bytes, std::max(launches, copies), By::floor);
  }

  // Each launch, by the PEs that act, adds `step` to the peer's first word.
  void bare_kernel(const char* row, void (*kernel)(std::uint64_t*, std::uint64_t*), int threads,
                   int step, bool acts = true) {
    const std::string name = name_of(row);
    if (!harness_.wants(name)) return;
    auto* const words =
        static_cast<std::uint64_t*>(LIB(calloc)(2 * threads, sizeof(std::uint64_t)));
    std::uint64_t* const theirs = copy_on(kPeer, words);
    const auto launch = [&] { check(bare::launch_early(kernel, threads, stream_, words, theirs)); };
    const double microseconds = acts ? time(launch) : 0;
    finish();
    const std::uint64_t launches = (1 + batches()) * kCallsPerBatch;
    harness_.require(LIB(uint64_g)(words, kPeer) == launches * step, name);
    harness_.report(name, 0, microseconds, By::floor);
    LIB(free)(words);
  }
#else
  template <class... Arguments>
  void report_floor(Arguments... /*arguments*/) {}
#endif

  int batches() const { return harness_.is_quick() ? 1 : 10; }

  template <class Call>
  double time(Call call) {
    const auto batch = [&](int) {
      for (int i = 0; i < kCallsPerBatch; ++i) call();
    };
    const auto drain = [&] { check(hipStreamSynchronize(stream_)); };
    if (!replays_) return time_on_host(1, batches(), batch, drain) / kCallsPerBatch;

    hipGraph_t graph{};
    hipGraphExec_t replay{};
    check(hipStreamBeginCapture(stream_, hipStreamCaptureModeGlobal));
    batch(0);
    check(hipStreamEndCapture(stream_, &graph));
    check(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
    const double microseconds =
        time_on_host(1, batches(), [&](int) { check(hipGraphLaunch(replay, stream_)); }, drain);
    check(hipGraphExecDestroy(replay));
    check(hipGraphDestroy(graph));
    return microseconds / kCallsPerBatch;
  }

  bool replays_;
  std::uint64_t* signal_;
  hipStream_t stream_ = nullptr;
};

}  // namespace

void run_stream_calls(const Harness& harness) {
  for (const bool replays : {false, true}) StreamSuite(harness, replays).run();
}

}  // namespace bench
