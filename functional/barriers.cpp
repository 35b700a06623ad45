// Barriers, syncs and pings in kernels. To check one, each PE stamps the loop's number on all PEs
// before it, one of them late, and looks for all the stamps after it.
#include "kernel.hpp"
#include "team.hpp"

namespace functional {
namespace {

constexpr double kDelayMicroseconds = 200;

enum class Meeting { barrier_all, sync_all, barrier, sync, ping_all };

template <Scope S, Meeting M>
struct Meetings {
  static constexpr bool kIsOnWorld = M == Meeting::barrier_all || M == Meeting::sync_all;

  const rocshmem_team_t* teams;
  int* stamps;  // By work-group and PE. Null in a run that only meets.
  int* stamps_seen;
  long long delay;

  // A PE takes part in a team's collective with one issuer, so in the world's with one work-group.
  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    if (Issuer(S).in_group != 0 || (kIsOnWorld && blockIdx.x != 0)) return;
    const int pes = rocshmem_n_pes();
    const bool checks = stamps != nullptr && threadIdx.x == 0;
    if (checks) stamp(ctx, loop + 1);
    meet(ctx, loop + 1);
    for (int pe = 0; checks && pe < pes; ++pe) {
      stamps_seen[blockIdx.x] += rocshmem_int_test(own_stamps() + pe, ROCSHMEM_CMP_GT, loop);
    }
  }

  __device__ int* own_stamps() const { return stamps + blockIdx.x * rocshmem_n_pes(); }

  __device__ void stamp(rocshmem_ctx_t ctx, int number) const {
    const int me = rocshmem_my_pe();
    if (delay != 0 && number % rocshmem_n_pes() == me) {
      for (const long long end = bench::ticks_now() + delay; bench::ticks_now() < end;) {
      }
    }
    for (int pe = 0; pe < rocshmem_n_pes(); ++pe) {
      if constexpr (kIsOnWorld) ctx = ROCSHMEM_CTX_DEFAULT;
      rocshmem_ctx_int_p(ctx, own_stamps() + me, number, pe);
    }
    // The next stamps must not overtake these.
    if constexpr (M == Meeting::ping_all) rocshmem_ctx_fence(ctx);
    // Unlike a barrier, a sync does not complete the stamps.
    if constexpr (M == Meeting::sync_all || M == Meeting::sync) rocshmem_ctx_quiet(ctx);
  }

  __device__ void meet([[maybe_unused]] rocshmem_ctx_t ctx, [[maybe_unused]] int number) const {
    if constexpr (M == Meeting::barrier_all) {
      bench::Barrier<S>::run({});
    } else if constexpr (M == Meeting::sync_all) {
      bench::Sync<S>::run({});
    } else if constexpr (M == Meeting::barrier) {
      BENCH_SCOPED(ctx_barrier, ctx, teams[blockIdx.x]);
    } else if constexpr (M == Meeting::sync) {
      BENCH_SCOPED(ctx_sync, ctx, teams[blockIdx.x]);
    } else {
      rocshmem_int_wait_until_all(own_stamps(), rocshmem_n_pes(), nullptr, ROCSHMEM_CMP_GE, number);
    }
  }
};

// The checked run is apart from the timed one, which stamps only where stamps are the operation.
template <Scope S, Meeting M>
void meetings(Run& run) {
  using Body = Meetings<S, M>;
  constexpr bool is_ping = M == Meeting::ping_all;
  const std::size_t groups = Body::kIsOnWorld ? 1 : run.options.groups;
  const WorldCopies teams(Body::kIsOnWorld || is_ping ? 0 : groups);
  const Buffer<int> stamps(2 * groups * run.pes);
  const Buffer<int> seen(2 * groups);
  const Row row = is_ping ? Row{sizeof(int), groups * run.pes} : Row{sizeof(std::uint64_t), groups};
  time_kernel(run, row,
              Body{teams.on_device(), is_ping ? stamps.get() + groups * run.pes : nullptr,
                   seen.get() + groups, 0});
  if (!run.options.verify) return;

  const int loops = 4 * run.pes;
  const auto delay = static_cast<long long>(kDelayMicroseconds * ticks_per_microsecond());
  launch_loops(run, 0, loops, Body{teams.on_device(), stamps.get(), seen.get(), delay});
  std::vector<int> expected(groups, loops * run.pes);
  if (is_ping) expected.resize(2 * groups, run.all_loops(row.bytes) * run.pes);
  run.expect("stamps seen", seen, expected);
}

// Neither side can be ahead, so each must find exactly the loop's number.
struct PingPong {
  int* balls;
  int* hits;

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    if (threadIdx.x != 0) return;
    int* ball = balls + blockIdx.x;
    const bool serves = rocshmem_my_pe() == 0;
    if (serves) rocshmem_ctx_int_p(ctx, ball, loop + 1, kPeer);
    rocshmem_int_wait_until(ball, ROCSHMEM_CMP_GT, loop);
    hits[blockIdx.x] += rocshmem_int_test(ball, ROCSHMEM_CMP_EQ, loop + 1);
    if (!serves) rocshmem_ctx_int_p(ctx, ball, loop + 1, 0);
  }
};

void ping_pong(Run& run) {
  const Buffer<int> balls(run.options.groups);
  const Buffer<int> hits(balls.size());
  time_kernel(run, {sizeof(int), balls.size()}, PingPong{balls.get(), hits.get()});
  run.expect("hits", hits, std::vector(hits.size(), run.all_loops(sizeof(int))));
}

}  // namespace

Family barriers() {
  constexpr Scope thread = Scope::thread, wave = Scope::wave, group = Scope::group;
  // clang-format off
  return {
      {12, "PingPong", "PingPong", kTwoPes, ping_pong},
      {48, "PingAll", "PingAll", kAnyPes, meetings<thread, Meeting::ping_all>},
      {14, "BarrierAll", "Barrier_All", kAnyPes, meetings<thread, Meeting::barrier_all>},
      {65, "WAVEBarrierAll", "WAVE Barrier_All", kAnyPes, meetings<wave, Meeting::barrier_all>},
      {66, "WGBarrierAll", "WG Barrier_All", kAnyPes, meetings<group, Meeting::barrier_all>},
      {15, "SyncAll", "SyncAll", kAnyPes, meetings<thread, Meeting::sync_all>},
      {67, "WAVESyncAll", "WAVE SyncAll", kAnyPes, meetings<wave, Meeting::sync_all>},
      {68, "WGSyncAll", "WG SyncAll", kAnyPes, meetings<group, Meeting::sync_all>},
      {69, "TeamBarrier", "Team Barrier Test", kAnyPes, meetings<thread, Meeting::barrier>},
      {70, "TeamWAVEBarrier", "Team WAVE Barrier Test", kAnyPes, meetings<wave, Meeting::barrier>},
      {58, "TeamWGBarrier", "Team WG Barrier Test", kAnyPes, meetings<group, Meeting::barrier>},
      {16, "TeamSync", "Team Sync", kAnyPes, meetings<thread, Meeting::sync>},
      {71, "TeamWAVESync", "Team WAVE Sync", kAnyPes, meetings<wave, Meeting::sync>},
      {72, "TeamWGSync", "Team WG Sync", kAnyPes, meetings<group, Meeting::sync>}};
  // clang-format on
}

}  // namespace functional
