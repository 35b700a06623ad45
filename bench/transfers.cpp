// Calls from kernels, and host calls on their heap. Transfers rotate through buffers far larger
// than any cache, and every byte that they should and should not have written is checked.
#include <algorithm>
#include <vector>

#include "gpu_suite.hpp"
#include "operations.hpp"
#ifdef BENCH_ANYSHMEM
#include "bare_kernels.hpp"
#endif

namespace bench {
namespace {

// Scalar operations take their steps in multiples of this, so their loops have no remainder.
constexpr int kScalarUnroll = 4;
constexpr char kUntouched = 0x5a;

using Sizes = std::vector<std::size_t>;
const Sizes kManySizes{1,    4,    8,    16,    24,    31,    64,     100,  256,
                       257,  512,  528,  1000,  1024,  2048,  3700,   4096, 4097,
                       4112, 5000, 8192, 14336, 65536, 66000, 100001, kMiB, 16 * kMiB};
const Sizes kFewSizes{8, 4096, 65536};

struct Skew {
  const char* label;
  std::size_t source;
  std::size_t dest;
};
constexpr Skew kAligned{"", 0, 0};

// A run of steps, each `stride` further into the source and the destination. That is zero for a
// transfer that is larger than any cache by itself.
struct Series {
  char* dest;
  const char* source;
  std::size_t start;
  std::size_t stride;
  std::size_t bytes;
  std::size_t source_skew;
  std::size_t dest_skew;
  int repeats;
  std::uint64_t* word;
  int me;
  std::ptrdiff_t to_peer;

  // No two steps share a cache line, or its neighbour.
  __host__ __device__ std::size_t pitch() const { return (bytes / 256 + 2) * 256; }
  __host__ __device__ std::size_t span() const {
    return (kWarmUp + repeats - 1) * stride + pitch();
  }
  __host__ __device__ Step step(int i) const {
    const std::size_t at = start + i * stride;
    Step step{dest + at + dest_skew,
              source + at + source_skew,
              bytes,
              at,
              word,
              i + std::uint64_t{1},
              me};
    step.to_peer = to_peer;
    return step;
  }
};

// How long an atomic takes depends on which slice of the cache holds its word, so they take turns.
constexpr unsigned kCounters = 256;
constexpr unsigned kCounterSpacing = 528;
constexpr std::size_t kCounterBytes = sizeof(std::uint64_t) * kCounters * kCounterSpacing;

__host__ __device__ std::uint64_t* counter(std::uint64_t* words, unsigned step) {
  return words + step % kCounters * kCounterSpacing;
}

// What the loop does counts as the call's time. So its operands come from memory and stay in
// registers: a kernel's parameters would be fetched again in each step, around some calls only.
template <class Operation>
__global__ void run_series(const Series* series, Outcome* outcome) {
  Step step = series->step(0);
  const std::size_t stride = series->stride;
  time_in_kernel<Operation::kIsScalar ? kScalarUnroll : 1>(series->repeats, outcome, [&](int) {
    Operation::run(step);
    step.dest += stride, step.source += stride, step.offset += stride, ++step.number;
  });
}

__global__ void run_series_in_grid(Series series, Outcome* outcome) {
  time_in_kernel<1>(series.repeats, outcome, [&](int i) { GridPut::run(series.step(i)); });
}

template <class Atomic>
__global__ void run_atomics(std::uint64_t* word, int repeats, Outcome* outcome) {
  std::uint64_t error = 0;
  time_in_kernel<kScalarUnroll>(repeats, outcome, [&](int i) {
    error = Atomic::run(counter(word, i), i / kCounters, error);
  });
  if (error != 0) outcome->wrong = 1;
}

__device__ std::size_t grid_rank() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t grid_size() { return std::size_t{gridDim.x} * blockDim.x; }

__global__ void fill(std::uint64_t* words, std::size_t count, int pe) {
  for (std::size_t i = grid_rank(); i < count; i += grid_size()) words[i] = pattern(pe, i * 8);
}

__global__ void verify(Series series, int from_pe, Outcome* outcome) {
  for (std::size_t i = grid_rank(); i < series.span(); i += grid_size()) {
    const std::size_t origin = series.start + i - series.dest_skew + series.source_skew;
    const bool moved = i % series.pitch() - series.dest_skew < series.bytes;
    const char expected =
        moved ? static_cast<char>(pattern(from_pe, origin) >> origin % 8 * 8) : kUntouched;
    if (series.dest[series.start + i] != expected) outcome->wrong = 1;
  }
}

class KernelSuite : GpuSuite {
 public:
  explicit KernelSuite(const Harness& harness)
      : GpuSuite(harness),
        buffer_bytes_(harness.is_quick() ? 8 * kMiB : kGiB + kMiB),
        source_(harness.allocate<char>(buffer_bytes_)),
        dest_(harness.allocate<char>(buffer_bytes_)),
        word_(harness.allocate<std::uint64_t>(kCounters * kCounterSpacing)),
        series_(harness.allocate<Series>(1)) {
    blocks_ = harness.is_quick() ? 2 : 4 * attribute(hipDeviceAttributeMultiprocessorCount);
#ifdef BENCH_ANYSHMEM
    const char* const theirs = copy_on(harness.me() == 0 ? kPeer : 0, dest_);
    to_peer_ = anyshmem::address_of(theirs) - anyshmem::address_of(dest_);
#endif
    hipLaunchKernelGGL(fill, blocks_, kGroupSize, 0, nullptr,
                       reinterpret_cast<std::uint64_t*>(source_), buffer_bytes_ / 8, harness.me());
    finish();
  }

  void run() {
    in_kernel<PutValue<false>>("p", 1, 8);
    in_kernel<PutValue<true>>("p + quiet", 1, 8);
    in_kernel<GetValue>("g", 1, 8);
    atomics<Add>("add", word_);
    atomics<FetchAdd>("fetch-add", word_);
    atomics<CompareSwap>("compare-swap", word_);
    scope<Scope::thread>("thread", 1, kMiB);
    scope<Scope::wave>("wave", wave_size(), 16 * kMiB);
    scope<Scope::group>("work-group", kGroupSize, 64 * kMiB);
    grid_put();
    host_calls();
#ifdef BENCH_ANYSHMEM
    if (has_floors()) floors();
#endif
  }

 private:
  // Up to `most`, the slower library takes no more than some tenths of a second.
  template <Scope S>
  void scope(const std::string& name, int threads, std::size_t most) {
    const bool is_pair = LIB(n_pes)() == 2;
    for (const std::size_t bytes : sizes(is_pair ? kManySizes : kFewSizes, most)) {
      in_kernel<Put<S>>(name + " put", threads, bytes);
      in_kernel<Get<S>>(name + " get", threads, bytes);
    }
    for (const Skew skew :
         {Skew{", source +4", 4, 0}, Skew{", source +1", 1, 0}, Skew{", both +1", 1, 1}}) {
      for (const std::size_t bytes :
           sizes(is_pair ? Sizes{3, 8, 20, 36, 100, 256, 260, 4096, 65536} : Sizes{4096},
                 most / 16)) {
        in_kernel<Put<S>>(name + " put" + skew.label, threads, bytes, skew);
        in_kernel<Get<S>>(name + " get" + skew.label, threads, bytes, skew);
      }
    }
    for (const std::size_t bytes : sizes(kFewSizes, most / 16)) {
      in_kernel<SignalRoundTrip<S>>(name + " signal round trip", threads, bytes);
    }
    in_kernel<Barrier<S>>(name + " barrier", threads, 0);
    in_kernel<Sync<S>>(name + " sync", threads, 0);
#if defined(BENCH_ANYSHMEM) && defined(__CUDACC__)
    for (const std::size_t bytes : sizes({14336, 65536, kMiB, 16 * kMiB}, kGiB)) {
      in_kernel<InBulk<S, true>>(name + " bulk put", threads, bytes);
      in_kernel<InBulk<S, false>>(name + " bulk get", threads, bytes);
      if (!has_floors() || bytes % 16 != 0) continue;
      in_kernel<bare::InBulk<true>>(name + " bulk put", 1, bytes);
      in_kernel<bare::InBulk<false>>(name + " bulk get", 1, bytes);
    }
#endif
  }

#ifdef BENCH_ANYSHMEM
  void floors() {
    using anyshmem::AtomicOp;
    in_kernel<bare::PutValue<false>>("p", 1, 8);
    in_kernel<bare::Checked<bare::PutValue<false>>>("p with a bare check", 1, 8);
    in_kernel<bare::PutValue<true>>("p + quiet", 1, 8);
    in_kernel<bare::GetValue>("g", 1, 8);
    atomics<bare::Atomic<AtomicOp::add, false>>("add", word_, By::floor);
    atomics<bare::Checked<bare::Atomic<AtomicOp::add, false>>>("add with a bare check", word_,
                                                               By::floor);
    atomics<bare::Atomic<AtomicOp::add>>("fetch-add", word_, By::floor);
    atomics<bare::Atomic<AtomicOp::compare_swap>>("compare-swap", word_, By::floor);
    for (const std::size_t bytes : sizes({8}, 8, 8)) {
      in_kernel<bare::Put<Scope::thread>>("thread put", 1, bytes);
      in_kernel<bare::SignalRoundTrip>("thread signal round trip", 1, bytes);
    }
    for (const std::size_t bytes : sizes({8, 64, 256}, 256, 8)) {
      in_kernel<bare::Put<Scope::wave>>("wave put", wave_size(), bytes);
      in_kernel<bare::Put<Scope::group>>("work-group put", kGroupSize, bytes);
      in_kernel<bare::CheckedPut<Scope::wave>>("wave put with a bare check", wave_size(), bytes);
      in_kernel<bare::CheckedPut<Scope::group>>("work-group put with a bare check", kGroupSize,
                                                bytes);
    }
  }
#endif

  Sizes sizes(Sizes usual, std::size_t most, std::size_t unit = 1) const {
    return harness_.sizes(std::move(usual), std::min(most, buffer_bytes_ - kMiB), unit);
  }

  template <class Operation>
  void in_kernel(const std::string& name, int threads, std::size_t bytes, Skew skew = kAligned) {
    const std::size_t pace = Operation::kSharedBytes != 0 ? kGroupSize : threads;
    const auto repeats = std::clamp<std::size_t>(pace * 65536 / (bytes + 1), 2, 500);
#ifdef __CUDACC__
    check(cudaFuncSetAttribute(run_series<Operation>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               Operation::kSharedBytes));
#endif
    measure<Operation>(name, bytes, skew, static_cast<int>(repeats), [&](const Series& series) {
      if (Operation::kShared || harness_.me() == 0) {
        hipLaunchKernelGGL(run_series<Operation>, 1, threads, Operation::kSharedBytes, nullptr,
                           series_, outcome_);
      }
      return kernel_time(series.repeats);
    });
  }

  // Blocks finish at different times, so these are timed from outside.
  void grid_put() {
    const auto from_outside = [&](auto launch) {
      return [&, launch](const Series& series) {
        const auto run = [&](int) {
          launch(series);
          check(hipDeviceSynchronize());
        };
        return harness_.me() == 0 ? time_on_host(1, 3, run) / (kWarmUp + series.repeats) : 0;
      };
    };
    for (const std::size_t bytes : sizes({4 * kMiB, 66 * kMiB, kGiB}, kGiB)) {
      const int repeats =
          static_cast<int>(std::clamp<std::size_t>(kGiB / bytes, 8, 100) - kWarmUp - 1);
      measure<GridPut>("whole-GPU put", bytes, kAligned, repeats,
                       from_outside([&](const Series& series) {
                         hipLaunchKernelGGL(run_series_in_grid, blocks_, kGroupSize, 0, nullptr,
                                            series, outcome_);
                       }));
#ifdef BENCH_ANYSHMEM
      if (!has_floors() || bytes < 64 * kMiB) continue;
      measure<bare::Floor<Outward>>("whole-GPU put", bytes, kAligned, repeats,
                                    from_outside([&](const Series& series) {
                                      for (int i = 0; i < kWarmUp + series.repeats; ++i) {
                                        const Step step = series.step(i);
                                        check(hipMemcpyAsync(step.dest + to_peer_, step.source,
                                                             bytes, hipMemcpyDefault, nullptr));
                                      }
                                    }));
#endif
    }
  }

  void host_calls() {
    for (const std::size_t bytes : sizes({8, 4096, kMiB / 2, kGiB}, kGiB)) {
      on_host<Outward>("host put + quiet", bytes, [](const Step& step) {
        LIB(putmem)(step.dest, step.source, step.bytes, kPeer);
        LIB(quiet)();
      });
      on_host<Inward>("host get", bytes, [](const Step& step) {
        LIB(getmem)(step.dest, step.source, step.bytes, kPeer);
      });
    }
    on_host<Outward>("host p + quiet", 8, [](const Step& step) {
      LIB(uint64_p)(reinterpret_cast<std::uint64_t*>(step.dest), pattern(0, step.offset), kPeer);
      LIB(quiet)();
    });
    on_host<Flow<0, 0, true>>("host barrier", 0, [](const Step&) { LIB(barrier_all)(); });
    if (const std::string name = "host malloc + free"; harness_.wants(name)) {
      const auto step = [&](int) { LIB(free)(harness_.allocate<char>(1024)); };
      harness_.report(name, 0, time_on_host(kWarmUp, harness_.repeats(200), step));
    }
#ifdef BENCH_ANYSHMEM  // The peer has neither of these.
    auto* on_host = static_cast<std::uint64_t*>(
        LIB(malloc_with_hints)(kCounterBytes, LIB_CONSTANT(MALLOC_HOST)));
    harness_.require(on_host != nullptr, "out of host memory");
    atomics<FetchAdd>("fetch-add on host memory", on_host);
    count_up("host fetch-add", word_, By::library, [&](int repeats) {
      return time_on_host(kWarmUp, repeats, [&](int i) {
        LIB(uint64_atomic_fetch_add)(counter(word_, i), 1, kPeer);
      });
    });
#endif
  }

  template <class Direction, class Call>
  void on_host(const std::string& name, std::size_t bytes, Call call) {
    const int repeats = static_cast<int>(std::clamp<std::size_t>(kGiB / 2 / (bytes + 1), 4, 200));
    measure<Direction>(name, bytes, kAligned, repeats, [&](const Series& series) {
      if (!Direction::kShared && harness_.me() != 0) return 0.0;
      return time_on_host(kWarmUp, series.repeats, [&](int i) { call(series.step(i)); });
    });
  }

  template <class Direction, class Time>
  void measure(const std::string& name, std::size_t bytes, Skew skew, int repeats, Time time) {
    if (!harness_.wants(name)) return;
    Series series{dest_, source_,       0,         0,
                  bytes, skew.source,   skew.dest, harness_.repeats(repeats),
                  word_, harness_.me(), to_peer_};
    series.stride = series.pitch();
    if (series.span() > buffer_bytes_) series.stride = 0;
    if (cursor_ + series.span() > buffer_bytes_) cursor_ = 0;
    series.start = cursor_;
    cursor_ += series.span();
    check(hipMemset(dest_ + series.start, kUntouched, series.span()));
    check(hipMemcpy(series_, &series, sizeof series, hipMemcpyDefault));
    reset(word_);

    const double microseconds = time(series);
    finish();
    if (harness_.me() == Direction::kTo) {
      hipLaunchKernelGGL(verify, blocks_, kGroupSize, 0, nullptr, series, Direction::kFrom,
                         outcome_);
    }
    finish();
    harness_.require(outcome_->wrong == 0, name + " of " + std::to_string(bytes) + " bytes");
    harness_.report(name, bytes, microseconds, Direction::kBy);
  }

  template <class Atomic>
  void atomics(const std::string& name, std::uint64_t* word, By by = By::library) {
    std::uint64_t* const operand =
        by == By::floor ? word + to_peer_ / std::ptrdiff_t{sizeof *word} : word;
    count_up(name, word, by, [&](int repeats) {
      hipLaunchKernelGGL(run_atomics<Atomic>, 1, 1, 0, nullptr, operand, repeats, outcome_);
      return kernel_time(repeats);
    });
  }

  // `time` raises one of the peer's counters in each step.
  template <class Time>
  void count_up(const std::string& name, std::uint64_t* word, By by, Time time) {
    if (!harness_.wants(name)) return;
    reset(word);
    const int repeats = harness_.repeats(2000);
    const double microseconds = harness_.me() == 0 ? time(repeats) : 0;
    finish();
    std::vector<std::uint64_t> counts(kCounterBytes / sizeof *word);
    check(hipMemcpy(counts.data(), word, kCounterBytes, hipMemcpyDefault));
    for (int i = 0; harness_.me() == kPeer && i < kWarmUp + repeats; ++i) {
      --*counter(counts.data(), i);
    }
    harness_.require(outcome_->wrong == 0 && counts == std::vector<std::uint64_t>(counts.size()),
                     name);
    harness_.report(name, sizeof *word, microseconds, by);
  }

  void reset(std::uint64_t* word) {
    *outcome_ = {};
    check(hipMemset(word, 0, kCounterBytes));
    finish();
  }

  std::size_t buffer_bytes_;
  char* source_;
  char* dest_;
  std::uint64_t* word_;
  Series* series_;  // The one that is being timed.
  std::ptrdiff_t to_peer_ = 0;
  std::size_t cursor_ = 0;
  unsigned blocks_ = 0;
};

}  // namespace

void run_transfers(const Harness& harness) { KernelSuite(harness).run(); }

}  // namespace bench
