#include <unistd.h>

#include "../small_floats.hpp"
#include "kernel_support.hpp"
#include "script.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelStreams);

class Stream {
 public:
  Stream() { EXPECT_HIP(hipStreamCreateWithFlags(&stream_, hipStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { EXPECT_HIP(hipStreamDestroy(stream_)); }

  hipStream_t get() const { return stream_; }
  void wait() const { EXPECT_HIP(hipStreamSynchronize(stream_)); }

 private:
  hipStream_t stream_{};
};

class Graph {
 public:
  template <class Work>
  Graph(const Stream& stream, Work work) : stream_(stream) {
    hipGraph_t graph{};
    EXPECT_HIP(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
    work();
    EXPECT_HIP(hipStreamEndCapture(stream.get(), &graph));
    EXPECT_HIP(hipGraphInstantiate(&executable_, graph, nullptr, nullptr, 0));
    EXPECT_HIP(hipGraphDestroy(graph));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { EXPECT_HIP(hipGraphExecDestroy(executable_)); }

  void replay() const { replay_on(stream_); }
  void replay_on(const Stream& stream) const {
    EXPECT_HIP(hipGraphLaunch(executable_, stream.get()));
  }

 private:
  const Stream& stream_;
  hipGraphExec_t executable_{};
};

void enqueue(const Step& step, rocshmem_team_t team, void* dest, const void* source,
             hipStream_t stream) {
  if (step.kind == Kind::broadcast)
    rocshmem_broadcastmem_on_stream(team, dest, source, step.count, step.root, stream);
  if (step.kind == Kind::alltoall)
    rocshmem_alltoallmem_on_stream(team, dest, source, step.count, stream);
  if (step.kind == Kind::barrier) rocshmem_barrier_on_stream(team, stream);
#define REDUCE(TN, op, T)                                                                          \
  if (step.kind == Kind::reduce && step.reducing == Reducing::TN##_##op) {                         \
    rocshmem_ctx_##TN##_##op##_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, team, static_cast<T*>(dest), \
                                                static_cast<const T*>(source), step.count,         \
                                                stream);                                           \
  }
  EVERY_REDUCTION(REDUCE)
}

// Each script is captured on first use, and PEs then take turns to replay it or to call it.
void check_against_model(long heap, unsigned scripts, std::size_t most_bytes) {
  const Repertoire repertoire{
      {Kind::broadcast, Kind::alltoall, Kind::reduce, Kind::reduce, Kind::reduce, Kind::barrier},
      every_reduction(),
      most_bytes};
  const Stream stream;
  for (unsigned seed = 0; seed < scripts; ++seed) {
    const TestTeam team(seed % 2 == 0 ? 0 : seed % TestTeam::kShapes);
    const Script script = team.script(seed + 100 * pes() + (heap == 0 ? 0 : 50), repertoire);
    const Arena arena(script, heap);
    const OnDevice<unsigned char> local(script.before);
    const auto play = [&] {
      for (const Step& step : script.steps) {
        const void* source = arena.get() + step.source;
        if (step.source_is_local) source = local.get() + step.source;
        if (step.is_late) usleep(300);
        enqueue(step, team.get(), arena.get() + step.dest, source, stream.get());
      }
    };
    const Graph graph(stream, play);
    for (int turn = 0; turn < 2; ++turn) {
      (turn + me()) % 2 == 0 ? graph.replay() : play();
      stream.wait();
      ASSERT_TRUE(arena.is_as_modelled()) << "seed " << seed;
      arena.reset();
    }
  }
}

TEST_P(KernelStreams, SmallCollectivesMatchASerialModel) { check_against_model(heap(), 20, 32768); }

TEST_P(KernelStreams, LargeCollectivesMatchASerialModel) { check_against_model(heap(), 3, 500000); }

TEST_P(KernelStreams, CollectivesOfEverySizeUseTheirOwnAlgorithm) {
  const Stream stream;
  const TestTeam copy(3);
  constexpr int kMost = 700001;
  const Symmetric<int> source(kMost, heap());
  const Symmetric<int> dest(kMost + 1, heap());
  const auto value = [](int pe, int i) { return i * 16 + pe; };
  std::vector<int> mine(kMost);
  for (int i = 0; i < kMost; ++i) mine[i] = value(me(), i);
  source.assign(mine);
  const OnDevice<int> local(mine);
  const auto expect = [&](int count, auto element) {
    stream.wait();
    std::vector<int> expected(kMost + 1);
    for (int i = 0; i < count; ++i) expected[i] = element(i);
    EXPECT_TRUE(same(dest.values(), expected)) << count;
    dest.assign(std::vector<int>(kMost + 1));
  };
  for (const int count : {20001, kMost}) {
    for (rocshmem_team_t team : {ROCSHMEM_TEAM_WORLD, copy.get()}) {
      const int* from = team == ROCSHMEM_TEAM_WORLD ? source.get() : local.get();
      EXPECT_EQ(rocshmem_ctx_int_max_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, team, dest.get(), from,
                                                      count, stream.get()),
                ROCSHMEM_SUCCESS);
      expect(count, [&](int i) { return value(pes() - 1, i); });
      rocshmem_broadcastmem_on_stream(team, dest.get(), team == copy.get() ? mine.data() : from,
                                      count * sizeof(int), 0, stream.get());
      expect(count, [&](int i) { return value(0, i); });
      const int each = count / pes();
      rocshmem_alltoallmem_on_stream(team, dest.get(), from, each * sizeof(int), stream.get());
      expect(each * pes(), [&](int i) { return value(i / each, me() * each + i % each); });
    }
  }
}

// Sums of floats have a kernel of their own. Sources that lie differently cannot be read in place.
TEST_P(KernelStreams, FloatSumsTakeSourcesThatLieAnywhere) {
  const Stream stream;
  const TestTeam copy(3);
  constexpr int kCount = 300004;
  const Symmetric<float> source(kCount + 4, heap());
  const Symmetric<float> dest(kCount, heap());
  std::vector<float> mine(kCount + 4);
  for (int i = 0; i < kCount + 4; ++i) mine[i] = static_cast<float>(i + me());
  source.assign(mine);
  const OnDevice<float> local(mine);
  for (rocshmem_team_t team : {ROCSHMEM_TEAM_WORLD, copy.get()}) {
    for (const auto& [start, shift] :
         {std::pair<const float*, int>(source.get(), 0), {local.get(), 0}, {source.get(), 4}}) {
      dest.assign(std::vector<float>(kCount));
      EXPECT_EQ(rocshmem_ctx_float_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, team, dest.get(),
                                                        start + (me() == 0 ? shift : 0), kCount,
                                                        stream.get()),
                ROCSHMEM_SUCCESS);
      stream.wait();
      std::vector<float> expected(kCount);
      const int first = pes() * (pes() - 1) / 2 + shift;
      for (int i = 0; i < kCount; ++i) expected[i] = static_cast<float>(first + pes() * i);
      EXPECT_TRUE(dest.values() == expected) << "shifted by " << shift;
    }
  }
}

// Whole words, with one row or several for each thread and an uneven last lane.
#ifdef ANYSHMEM_CPU_KERNELS
constexpr std::size_t kSizesInRows[] = {20016, 65552, 100016};
#else
constexpr std::size_t kSizesInRows[] = {262160, 1 << 20, 3000016};
#endif

// The first PE's source is `shift` elements on, so that it has another place or no alignment.
// `Model` holds a T's bits.
template <class T, class Model, class Sum>
void check_sums_in_rows(long heap, std::initializer_list<int> shifts, Sum sum) {
  const Stream stream;
  constexpr int kSpare = 8;
  const auto term = [](int pe, int i) { return static_cast<float>((i * (pe + 1) + pe) % 3); };
  for (const std::size_t bytes : kSizesInRows) {
    const int count = static_cast<int>(bytes / sizeof(T));
    const Symmetric<Model> source(count + kSpare, heap);
    const Symmetric<Model> dest(count + kSpare, heap);
    std::vector<Model> mine(count + kSpare);
    for (int i = 0; i < count + kSpare; ++i) mine[i] = Model(term(me(), i));
    source.assign(mine);
    for (const int shift : shifts) {
      dest.assign(std::vector<Model>(count + kSpare, Model(-1.0F)));
      auto* const to = reinterpret_cast<T*>(dest.get());
      const T* const from = reinterpret_cast<T*>(source.get()) + (me() == 0 ? shift : 0);
      for (const T* terms : {from, static_cast<const T*>(to)}) {
        EXPECT_EQ(sum(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, to, terms, count, stream.get()),
                  ROCSHMEM_SUCCESS);
      }
      stream.wait();
      const std::vector<Model> results = dest.values();
      int wrong = 0;
      for (int i = 0; i < count + kSpare; ++i) {
        float total = term(0, i + shift);
        for (int pe = 1; pe < pes(); ++pe) total += term(pe, i);
        wrong +=
            static_cast<float>(results[i]) != (i < count ? total * static_cast<float>(pes()) : -1);
      }
      EXPECT_EQ(wrong, 0) << bytes << " bytes, shifted by " << shift;
    }
  }
}

TEST_P(KernelStreams, SumsInRowsFollowEachOtherAndMixWithOtherForms) {
  check_sums_in_rows<float, float>(heap(), {0, 1, 4}, rocshmem_ctx_float_sum_reduce_on_stream);
  check_sums_in_rows<__half, ModelHalf>(heap(), {0}, rocshmem_ctx_half_sum_reduce_on_stream);
  check_sums_in_rows<__hip_bfloat16, ModelBFloat16>(heap(), {0},
                                                    rocshmem_ctx_bfloat16_sum_reduce_on_stream);
}

TEST_P(KernelStreams, AlltoallsInRowsFollowEachOtherAndMixWithOtherForms) {
  const Stream stream;
  for (const std::size_t bytes : kSizesInRows) {
    const std::size_t all = bytes * pes();
    const Symmetric<unsigned char> there(all + 1, heap());
    const Symmetric<unsigned char> back(all + 1, heap());
    const std::vector<unsigned char> mine = pattern_bytes(me(), all + 1);
    const OnDevice<unsigned char> source(mine);
    for (const int shift : {0, 1}) {
      const int own_shift = me() == 0 ? shift : 0;
      there.assign(std::vector<unsigned char>(all + 1));
      back.assign(std::vector<unsigned char>(all + 1));
      rocshmem_alltoallmem_on_stream(ROCSHMEM_TEAM_WORLD, there.get(), source.get() + own_shift,
                                     bytes, stream.get());
      rocshmem_alltoallmem_on_stream(ROCSHMEM_TEAM_WORLD, back.get(), there.get(), bytes,
                                     stream.get());
      stream.wait();
      std::vector<unsigned char> expected(all + 1);
      for (int pe = 0; pe < pes(); ++pe) {
        const std::size_t start = me() * bytes + (pe == 0 ? shift : 0);
        std::copy_n(&pattern_bytes(pe, start + bytes)[start], bytes, &expected[pe * bytes]);
      }
      EXPECT_TRUE(same(there.values(), expected)) << bytes << " bytes, shifted by " << shift;
      std::copy_n(&mine[own_shift], all, expected.begin());
      EXPECT_TRUE(same(back.values(), expected)) << bytes << " bytes, shifted by " << shift;
    }
  }
}

// With 3 to 8 PEs, some of these go in slices on each target, and leave a remainder.
TEST_P(KernelStreams, ReducesOfMiddleSizesFollowEachOtherInPlace) {
  const Stream stream;
  for (const int count : {4003, 15001, 50003, 200001}) {
    const Symmetric<int> source(count, heap());
    const Symmetric<int> dest(count + 1, heap());
    std::vector<int> mine(count);
    std::vector<int> expected(count + 1);
    for (int i = 0; i < count; ++i) {
      mine[i] = i + me();
      expected[i] = pes() * (pes() * i + pes() * (pes() - 1) / 2);
    }
    source.assign(mine);
    for (const int* from : {source.get(), dest.get()}) {
      EXPECT_EQ(rocshmem_ctx_int_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD,
                                                      dest.get(), from, count, stream.get()),
                ROCSHMEM_SUCCESS);
    }
    stream.wait();
    EXPECT_TRUE(same(dest.values(), expected)) << count;
  }
}

TEST_P(KernelStreams, PutsAndGetsTakeAnyLocalMemory) {
  const Stream stream;
  for (const std::size_t bytes : {0, 1, 4097, 1500001}) {
    const std::vector<unsigned char> mine = pattern_bytes(me(), bytes + 1);
    const OnDevice<unsigned char> on_device(mine);
    for (const bool is_pageable : {false, true}) {
      const Symmetric<unsigned char> remote(bytes + 1, heap());
      const Symmetric<std::uint64_t> signal(1, heap());
      std::vector<unsigned char> got(bytes + 1);
      const OnDevice<unsigned char> got_on_device(got);
      rocshmem_putmem_signal_on_stream(remote.get(), is_pageable ? mine.data() : on_device.get(),
                                       bytes, signal.get(), 5, ROCSHMEM_SIGNAL_ADD, next_pe(),
                                       stream.get());
      rocshmem_signal_wait_until_on_stream(signal.get(), ROCSHMEM_CMP_GE, 5, stream.get());
      rocshmem_getmem_on_stream(is_pageable ? got.data() : got_on_device.get(), remote.get(), bytes,
                                me(), stream.get());
      stream.wait();
      std::vector<unsigned char> expected = pattern_bytes(previous_pe(), bytes + 1);
      expected.back() = 0;
      EXPECT_TRUE(same(is_pageable ? got : got_on_device.values(), expected)) << bytes;
      EXPECT_TRUE(same(remote.values(), expected)) << bytes;
      EXPECT_EQ(signal.value(), 5U);
    }
  }
}

__global__ void fill_round(int* cells, int count, int round) {
  for (auto i = static_cast<int>(thread_rank()); i < count; i += 64) cells[i] = round;
}
// From the end, which is the last to be written.
__global__ void check_signalled(const int* cells, int count, std::uint64_t* signal, int round,
                                int* verdict) {
  rocshmem_uint64_wait_until(signal, ROCSHMEM_CMP_GE, round);
  for (auto i = static_cast<int>(thread_rank()); i < count; i += 299)
    KERNEL_EXPECT(cells[count - 1 - i] == round);
}

// The sizes take a word for each thread or a batch, in one block or in many. The second put is on a
// stream of its own, on the null stream, or in a graph that the first one's stream has captured.
TEST_P(KernelStreams, EachStreamsSignalFollowsAllBlocksOfItsPut) {
  constexpr int kStreams = 2;
  constexpr int kRounds = 3;
  const Stream first;
  const Stream second;
  const Stream receiver;
  const Verdict verdict;
  for (const int count : {3, 2048, 4099, 8192, 300000, 1100000}) {
    const Symmetric<int> dest(kStreams * count, heap());
    const Symmetric<std::uint64_t> signals(kStreams, heap());
    const OnDevice<int> source{std::vector<int>(count)};
    const auto put = [&](int k, hipStream_t stream) {
      rocshmem_putmem_signal_on_stream(dest.get() + k * count, source.get(), count * sizeof(int),
                                       signals.get() + k, 1, ROCSHMEM_SIGNAL_ADD, next_pe(),
                                       stream);
    };
    const Graph graph(first, [&] { put(1, first.get()); });
    for (int round = 1; round <= kRounds; ++round) {
      RUN_KERNEL(fill_round, 1, 64, source.get(), count, round);
      put(0, first.get());
      round == 2 ? graph.replay_on(second) : put(1, round == 1 ? second.get() : nullptr);
      for (int k = 0; k < kStreams; ++k) {
        hipLaunchKernelGGL(check_signalled, 1, 8, 0, receiver.get(), dest.get() + k * count, count,
                           signals.get() + k, round, verdict.get());
      }
      finish_kernels();
    }
    EXPECT_EQ(signals.values(), std::vector<std::uint64_t>(kStreams, kRounds)) << count;
    EXPECT_TRUE(same(dest.values(), std::vector(kStreams * count, kRounds))) << count;
  }
}

TEST_P(KernelStreams, AWaitHoldsOnlyItsOwnStream) {
  const Stream first;
  const Stream second;
  const Symmetric<std::uint64_t> signals(3, heap());
  std::uint64_t* signal = signals.get();
  rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 1, first.get());
  rocshmem_signal_wait_until_on_stream(signal + 1, ROCSHMEM_CMP_EQ, 2, second.get());
  rocshmem_uint64_atomic_set(signal + 1, 2, me());
  second.wait();
  EXPECT_EQ(hipStreamQuery(first.get()), hipErrorNotReady);
  rocshmem_barrier_all();
  rocshmem_signal_add_on_stream(signal, 1, next_pe(), second.get());
  first.wait();
  second.wait();
}

TEST_P(KernelStreams, ACaptureLeavesHostCallsAlone) {
  const Stream stream;
  const Symmetric<std::uint64_t> word(1, heap());
  const Graph graph(stream, [&] {
    rocshmem_signal_add_on_stream(word.get(), 1, me(), stream.get());
    rocshmem_quiet_on_stream(stream.get());
    EXPECT_EQ(rocshmem_uint64_atomic_fetch_add(word.get(), 10, me()), 0U);
  });
  graph.replay();
  stream.wait();
  EXPECT_EQ(word.value(), 11U);
}

__global__ void put_round(int* cells, int round) {
  const int value = round;
  rocshmem_int_put_nbi(cells + grid_rank(), &value, 1, next_pe());
}
__global__ void check_round(const int* cells, int round, int* verdict) {
  KERNEL_EXPECT(cells[grid_rank()] == round);
}

TEST_P(KernelStreams, ABarrierCompletesEarlierKernelsPuts) {
  const Stream stream;
  const Verdict verdict;
  const Symmetric<int> cells(60, heap());
  for (int round = 1; round <= 20; ++round) {
    hipLaunchKernelGGL(put_round, 3, 20, 0, stream.get(), cells.get(), round);
    rocshmem_barrier_all_on_stream(stream.get());
    hipLaunchKernelGGL(check_round, 3, 20, 0, stream.get(), cells.get(), round, verdict.get());
    rocshmem_team_sync_on_stream(ROCSHMEM_TEAM_SHARED, stream.get());
    rocshmem_sync_all_on_stream(stream.get());
    rocshmem_barrier_on_stream(ROCSHMEM_TEAM_INVALID, stream.get());
  }
  stream.wait();
  EXPECT_EQ(cells.values(), std::vector(60, 20));
}

TEST(KernelLaunch, TheLibrarysKernelsCanBeLaunchedByName) {
  const Symmetric<int> cells(2);
  cells.assign({me() + 1, 0});
  hipLaunchKernelGGL(HIP_KERNEL_NAME(rocshmem_reduce_on_stream_kernel<int, ROCSHMEM_SUM>), 1, 64, 0,
                     nullptr, ROCSHMEM_TEAM_WORLD, cells.get() + 1, cells.get(), 1);
  hipLaunchKernelGGL(rocshmem_barrier_all_kernel, 1, 1, 0, nullptr);
  RUN_KERNEL(rocshmem_broadcastmem_kernel, 1, 64, ROCSHMEM_TEAM_WORLD, cells.get(), cells.get(),
             sizeof(int), 0);
  EXPECT_EQ(cells.values(), (std::vector{1, pes() * (pes() + 1) / 2}));
}

// Ends only if every block runs at once.
__global__ void meet_in_grid(int* arrived) {
  if (thread_rank() != 0) return;
  rocshmem_int_atomic_inc(arrived, me());
  rocshmem_int_wait_until(arrived, ROCSHMEM_CMP_EQ, static_cast<int>(gridDim.x));
}

TEST(KernelLaunch, ACollectiveOneRunsTheLargestGridAndRefusesTheNext) {
  const Symmetric<int> arrived;
  int most = 0;
  ASSERT_EQ(rocshmem_collective_launch_query_gridsize(meet_in_grid, 512, 0, &most),
            ROCSHMEM_SUCCESS);
  testing::internal::CaptureStderr();
  const int status =
      rocshmem_collective_launch(meet_in_grid, most + 1, 512, 0, nullptr, arrived.get());
  const std::string line = testing::internal::GetCapturedStderr();
  EXPECT_EQ(status, ROCSHMEM_ERROR);
  EXPECT_NE(line.find("the largest that can has " + std::to_string(most) + "\n"), std::string::npos)
      << line;
  EXPECT_EQ(rocshmem_collective_launch(meet_in_grid, most, 512, 0, nullptr, arrived.get()),
            ROCSHMEM_SUCCESS);
  finish_kernels();
  EXPECT_EQ(arrived.value(), most);
}

}  // namespace
