// Calls on streams. Every PE queues the same calls in the same order, so none waits for ever even
// where streams share a hardware queue.
#include "collective_data.hpp"
#include "host_context.hpp"
#include "stream.hpp"
#include "team.hpp"

namespace functional {
namespace {

class Streams {
 public:
  explicit Streams(const Options& options) {
    const int count = options.streams != 0 ? options.streams : options.groups;
    for (int i = 0; i < count; ++i) streams_.emplace_back(options.default_stream);
  }

  std::size_t size() const { return streams_.size(); }

  // Queues one loop: `enqueue` takes each stream's index and handle.
  using Enqueue = std::function<void(std::size_t, hipStream_t)>;
  void each(const Enqueue& enqueue) const {
    for (std::size_t i = 0; i < size(); ++i) enqueue(i, streams_[i].get());
  }

  void drain() const {
    for (const Stream& stream : streams_) stream.drain();
  }

  void time(Run& run, std::size_t bytes, const Enqueue& enqueue) const {
    run.time_on_host({bytes, size()}, [&](int) { each(enqueue); }, [&] { drain(); });
  }

 private:
  std::deque<Stream> streams_;
};

enum class Call { get, put, put_and_quiet, put_signal, put_signal_and_wait };

// Round a ring, each stream with its own part of the buffers and its own signal.
void transfer(Run& run, Call call) {
  const Streams streams(run.options);
  const bool signals = call == Call::put_signal || call == Call::put_signal_and_wait;
  for (const std::size_t bytes : run.sizes(1, streams.size())) {
    const std::size_t span = streams.size() * bytes;
    const Operands<char> data(run, call != Call::get, span, span);
    const std::vector<char> expected =
        inputs<char>(call == Call::get ? run.next : run.previous, span);
    const Buffer<std::uint64_t> words(streams.size());
    std::vector<std::uint64_t> sent(streams.size());
    const auto enqueue = [&](std::size_t i, hipStream_t stream) {
      char* dest = data.dest.get() + i * bytes;
      const char* source = data.source.get() + i * bytes;
      if (call == Call::get) {
        rocshmem_getmem_on_stream(dest, source, bytes, run.next, stream);
      } else if (signals) {
        rocshmem_putmem_signal_on_stream(dest, source, bytes, words.get() + i, 1,
                                         ROCSHMEM_SIGNAL_ADD, run.next, stream);
        ++sent[i];
      } else {
        rocshmem_putmem_on_stream(dest, source, bytes, run.next, stream);
      }
      if (call == Call::put_and_quiet) rocshmem_quiet_on_stream(stream);
      if (call == Call::put_signal_and_wait) {
        rocshmem_signal_wait_until_on_stream(words.get() + i, ROCSHMEM_CMP_GE, sent[i], stream);
      }
    };

    if (call == Call::put_signal_and_wait) {
      finish_everywhere();
      run.delay(0);
      streams.each(enqueue);
      streams.drain();
      run.expect("data behind a late signal", data.dest, expected);
    }
    streams.time(run, bytes, enqueue);
    run.expect("data", data.dest, expected);
    run.expect("signals", words, sent);
  }
}

template <Call C>
void transfer(Run& run) {
  transfer(run, C);
}

template <Collective Kind, class T>
void collective(Run& run) {
  const Streams streams(run.options);
  const WorldCopies teams(streams.size());
  const HostContext context;
  for (const std::size_t bytes : run.sizes(sizeof(T), streams.size() * run.pes)) {
    const bench::Layout layout{Kind, run.pes, bytes / sizeof(T), streams.size()};
    const CollectiveData<T> data(run, layout);
    streams.time(run, bytes, [&](std::size_t i, hipStream_t stream) {
      T* dest = data.dest_of(i);
      const T* source = data.source_of(i);
      if constexpr (Kind == Collective::alltoall) {
        rocshmem_alltoallmem_on_stream(teams[i], dest, source, bytes, stream);
      } else if constexpr (Kind == Collective::broadcast) {
        rocshmem_broadcastmem_on_stream(teams[i], dest, source, bytes, layout.root(), stream);
      } else {
        REQUIRE_SUCCESS(rocshmem_ctx_float_sum_reduce_on_stream(
            context.get(), teams[i], dest, source, element_count<T>(bytes), stream));
      }
    });
    data.check(run);
  }
}

// Collective over the world. In each round the members stamp each other, one of them late, and
// each must find every stamp once `meet` has returned.
void expect_meeting(Run& run, rocshmem_team_t team, const std::function<void()>& meet) {
  const int size = rocshmem_team_n_pes(team);
  const auto member = [&](int rank) {
    return rocshmem_team_translate_pe(team, rank, ROCSHMEM_TEAM_WORLD);
  };
  const Buffer<int> stamps(run.pes);
  finish_everywhere();
  std::vector<int> found;
  if (size < 0) meet();  // It must do nothing.
  for (int round = 0; round < size; ++round) {
    run.delay(member(round));
    for (int rank = 0; rank < size; ++rank)
      rocshmem_int_p(stamps.get() + run.me, round + 1, member(rank));
    rocshmem_quiet();
    meet();
    for (int rank = 0; rank < size; ++rank) {
      found.push_back(rocshmem_int_test(stamps.get() + member(rank), ROCSHMEM_CMP_GT, round));
    }
  }
  run.expect("stamps found", found, std::vector(found.size(), 1));
}

constexpr Row kMeeting{sizeof(std::uint64_t), 1};

// A PE is in one of the world's collectives at a time, so there is one stream.
template <bool IsBarrier>
void world_meeting(Run& run) {
  const Stream stream(run.options.default_stream);
  const auto enqueue = [&](int = 0) {
    IsBarrier ? rocshmem_barrier_all_on_stream(stream.get())
              : rocshmem_sync_all_on_stream(stream.get());
  };
  run.time_on_host(kMeeting, enqueue, [&] { stream.drain(); });
  expect_meeting(run, ROCSHMEM_TEAM_WORLD, [&] {
    enqueue();
    stream.drain();
  });
}

void team_meetings(Run& run) {
  const Stream stream(run.options.default_stream);
  const Team everyone;
  const Team evens(everyone.get(), 0, 2, (run.pes + 1) / 2);  // Invalid on odd PEs.
  const Team alone(ROCSHMEM_TEAM_WORLD, run.me, 1, 1);
  run.time_on_host(kMeeting, [&](int) { rocshmem_barrier(everyone.get()); });
  for (rocshmem_team_t team : {everyone.get(), evens.get(), alone.get(), ROCSHMEM_TEAM_INVALID}) {
    expect_meeting(run, team, [&] { rocshmem_barrier(team); });
    expect_meeting(run, team, [&] { rocshmem_team_sync(team); });
    for (const auto enqueue : {rocshmem_barrier_on_stream, rocshmem_team_sync_on_stream}) {
      expect_meeting(run, team, [&] {
        enqueue(team, stream.get());
        stream.drain();
      });
    }
  }
}

}  // namespace

Family streams() {
  // clang-format off
  return {
      {76, "TeamAlltoallmemOnStream", "Alltoallmem_On_Stream", kAnyPes, collective<Collective::alltoall, char>},
      {77, "BarrierAllOnStream", "Barrier_All_On_Stream", kAnyPes, world_meeting<true>},
      {78, "TeamBroadcastmemOnStream", "Broadcastmem_On_Stream", kAnyPes, collective<Collective::broadcast, char>},
      {79, "GetmemOnStream", "Getmem_On_Stream", kAnyPes, transfer<Call::get>},
      {80, "PutmemOnStream", "Putmem_On_Stream", kAnyPes, transfer<Call::put>},
      {81, "PutmemSignalOnStream", "Putmem_Signal_On_Stream", kAnyPes, transfer<Call::put_signal>},
      {82, "SignalWaitUntilOnStream", "Signal_Wait_Until_On_Stream", kAnyPes, transfer<Call::put_signal_and_wait>},
      {96, "QuietOnStream", "Quiet_On_Stream", kAnyPes, transfer<Call::put_and_quiet>},
      {97, "SyncAllOnStream", "Sync_All_On_Stream", kAnyPes, world_meeting<false>},
      {117, "ReduceOnStream", "Reduce On Stream", kAnyPes, collective<Collective::reduce, float>},
      {120, "HostTeamSyncBarrier", "Host Team Sync/Barrier", kAnyPes, team_meetings}};
  // clang-format on
}

}  // namespace functional
