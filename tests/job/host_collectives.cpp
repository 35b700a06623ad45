#include <unistd.h>

#include <deque>
#include <thread>

#include "script.hpp"
#include "typed_checks.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostCollectives);

const rocshmem_ctx_t kCtx = ROCSHMEM_CTX_DEFAULT;

const Repertoire kRepertoire{
    {Kind::broadcast, Kind::fcollect, Kind::collect, Kind::alltoall, Kind::alltoalls, Kind::reduce,
     Kind::reduce, Kind::reduce_scatter, Kind::barrier},
    every_reduction(),
    8192};

int reduce(rocshmem_ctx_t ctx, const Step& step, rocshmem_team_t team, void* dest,
           const void* source) {
  switch (step.reducing) {
#define CASE(TN, op, T)                                                             \
  case Reducing::TN##_##op:                                                         \
    return (step.kind == Kind::reduce ? rocshmem_ctx_##TN##_##op##_reduce           \
                                      : rocshmem_ctx_##TN##_##op##_reduce_scatter)( \
        ctx, team, static_cast<T*>(dest), static_cast<const T*>(source), step.count);
    EVERY_REDUCTION(CASE)
  }
  return ROCSHMEM_ERROR;
}

void play(const Script& script, rocshmem_team_t team, char* arena) {
  rocshmem_ctx_t ctx = ROCSHMEM_CTX_INVALID;
  rocshmem_team_create_ctx(team, 0, &ctx);
  for (const Step& step : script.steps) {
    void* dest = arena + step.dest;
    const void* source = arena + step.source;
    if (step.source_is_local) source = &script.before[step.source];
    if (step.is_late) usleep(300);
    if (step.kind == Kind::broadcast)
      rocshmem_ctx_broadcastmem(ctx, team, dest, source, step.count, step.root);
    if (step.kind == Kind::fcollect) rocshmem_ctx_fcollectmem(ctx, team, dest, source, step.count);
    if (step.kind == Kind::collect) rocshmem_ctx_collectmem(ctx, team, dest, source, step.count);
    if (step.kind == Kind::alltoall) rocshmem_ctx_alltoallmem(ctx, team, dest, source, step.count);
    if (step.kind == Kind::alltoalls) {
      rocshmem_ctx_short_alltoalls(ctx, team, static_cast<short*>(dest),
                                   static_cast<const short*>(source), step.dest_stride,
                                   step.source_stride, step.count);
    }
    if (step.kind == Kind::barrier) rocshmem_barrier(team);
    if (step.kind == Kind::reduce || step.kind == Kind::reduce_scatter) {
      EXPECT_EQ(reduce(ctx, step, team, dest, source), ROCSHMEM_SUCCESS);
    }
  }
}

TEST_P(HostCollectives, MatchASerialModel) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const TestTeam team(seed % TestTeam::kShapes);
    const Script script = team.script(seed + 100 * pes(), kRepertoire);
    const Arena arena(script, heap());
    play(script, team.get(), arena.get());
    ASSERT_TRUE(arena.is_as_modelled()) << "seed " << seed;
  }
}

TEST_P(HostCollectives, RunTogetherOnDifferentTeams) {
  const TestTeam world(0);
  const TestTeam copy(3);
  const Script first = world.script(1, kRepertoire);
  const Script second = copy.script(2, kRepertoire);
  const Arena first_arena(first, heap());
  const Arena second_arena(second, heap());
  std::thread other([&] { play(second, copy.get(), second_arena.get()); });
  play(first, world.get(), first_arena.get());
  other.join();
  EXPECT_TRUE(first_arena.is_as_modelled());
  EXPECT_TRUE(second_arena.is_as_modelled());
}

TEST_P(HostCollectives, CountElementsOfTheirType) {
  const Symmetric<unsigned char> dest(8 * 3 * pes() + 1, heap());
  const auto check = [&](auto fcollect, auto* typed, std::size_t size) {
    std::vector<unsigned char> expected(dest.values().size(), kGuard);
    dest.assign(expected);
    for (int pe = 0; pe < pes(); ++pe)
      std::copy_n(pattern_bytes(pe, 3 * size).begin(), 3 * size, &expected[pe * 3 * size]);
    fcollect(kCtx, ROCSHMEM_TEAM_WORLD, typed,
             reinterpret_cast<decltype(typed)>(pattern_bytes(me(), 3 * size).data()), 3);
    EXPECT_EQ(dest.values(), expected);
  };
#define CHECK_TYPE(TN, T) \
  check(rocshmem_ctx_##TN##_fcollect, reinterpret_cast<T*>(dest.get()), sizeof(T));
  RMA_TYPES(CHECK_TYPE)
  check(rocshmem_ctx_half_fcollect, reinterpret_cast<__half*>(dest.get()), 2);
  check(rocshmem_ctx_bfloat16_fcollect, reinterpret_cast<__hip_bfloat16*>(dest.get()), 2);
}

TEST_P(HostCollectives, GenericReductionsTakeEveryIntegerType) {
  const Symmetric<std::uint64_t> dest(40, heap());
  const auto check = [&](auto one) {
    using T = decltype(one);
    // An odd number of bytes, in a message and not.
    for (const int count : {3, 37}) {
      const T high = std::numeric_limits<T>::max();
      const std::vector<T> source(count, me() == 0 ? high : one);
      auto* to = reinterpret_cast<T*>(dest.get());
      const auto last = [&] { return rocshmem_g(to + count - 1, me()); };
      rocshmem_max_reduce(kCtx, ROCSHMEM_TEAM_WORLD, to, source.data(), count);
      EXPECT_EQ(last(), high);
      rocshmem_and_reduce(kCtx, ROCSHMEM_TEAM_WORLD, to, source.data(), count);
      EXPECT_EQ(last(), pes() == 1 ? high : one);
    }
  };
  std::apply([&](auto... ones) { (check(ones), ...); },
             std::tuple<std::int8_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
                 1, 1, 1, 1, 1));
}

TEST_P(HostCollectives, OverlappingActiveSetsFollowEachOther) {
  constexpr int kCount = 300;
  const Symmetric<long> dest(kCount, heap());
  const std::vector<long> source(kCount, me() + 1);
  for (int round = 0; round < 20; ++round) {
    const int start = round % pes();
    const int log_stride = round % 3;
    const int size = ((pes() - 1 - start) >> log_stride) + 1;
    const int count = round % 2 == 0 ? 2 : kCount;
    if (me() < start || (me() - start) % (1 << log_stride) != 0) continue;
    const long sum = size * (start + 1) + (size * (size - 1) / 2 << log_stride);
    rocshmem_ctx_long_sum_to_all(kCtx, dest.get(), source.data(), count, start, log_stride, size,
                                 nullptr, nullptr);
    EXPECT_EQ(dest.values()[count - 1], sum);
    rocshmem_ctx_long_broadcast(kCtx, dest.get(), source.data(), count, 0, start, log_stride, size,
                                nullptr);
    EXPECT_EQ(dest.values()[count - 1], me() == start ? sum : start + 1);
  }
  rocshmem_ctx_long_max_to_all(kCtx, ROCSHMEM_TEAM_WORLD, dest.get(), source.data(), kCount);
  EXPECT_EQ(dest.values(), std::vector<long>(kCount, pes()));
}

TEST_P(HostCollectives, AReductionRefusesBadArgumentsAndTouchesNothing) {
  const Symmetric<int> cells(8, heap());
  int* dest = cells.get();
  const auto sum = [](rocshmem_team_t team, int* to, const int* from, int count) {
    return rocshmem_sum_reduce(kCtx, team, to, from, count);
  };
  const std::vector<int> ones(4, 1);
  EXPECT_EQ(sum(ROCSHMEM_TEAM_INVALID, dest, ones.data(), 4), ROCSHMEM_ERROR);
  EXPECT_EQ(sum(ROCSHMEM_TEAM_WORLD, nullptr, ones.data(), 4), ROCSHMEM_ERROR);
  EXPECT_EQ(sum(ROCSHMEM_TEAM_WORLD, dest, nullptr, 4), ROCSHMEM_ERROR);
  EXPECT_EQ(sum(ROCSHMEM_TEAM_WORLD, dest, ones.data(), -1), ROCSHMEM_ERROR);
  EXPECT_EQ(sum(ROCSHMEM_TEAM_WORLD, nullptr, nullptr, 0), ROCSHMEM_SUCCESS);
  EXPECT_EQ(cells.values(), std::vector(8, 0));
}

// A flag has 32 bits for its round.
TEST(HostMessages, OutlastTheWrapOfTheirRoundNumbers) {
  const TestTeam team(3);
  const Symmetric<long> dest(4);
  const auto add_up = [&](long value, int count) {
    rocshmem_ctx_long_sum_reduce(kCtx, team.get(), dest.get(), std::vector(4, value).data(), count);
    EXPECT_EQ(dest.values()[count - 1], value * pes());
  };
  add_up(1, 4);
  const anyshmem::Team state(anyshmem::Handle::of(team.get()));
  state.rounds() = (std::uint64_t{1} << 32) - 3;
  for (const long value : {2, 3, 4}) add_up(value, 1);
  add_up(5, 4);
}

// Each size puts its bytes where the one before had others, up to past the largest message.
TEST(HostMessages, OfEverySizeFollowEachOther) {
  const auto world = ROCSHMEM_TEAM_WORLD;
  constexpr int most = 2100;
  const Symmetric<unsigned char> dest(pes() * most + 1, ROCSHMEM_MALLOC_HOST);
  for (int bytes = 1; bytes <= most; bytes += bytes * pes() < most ? 1 : 7) {
    const auto byte_of = [&](int pe, int i) { return pattern(pe + bytes, i); };
    const std::vector<unsigned char> mine = pattern_bytes(me() + bytes, pes() * bytes);
    const auto check = [&](int count, auto expected_at) {
      std::vector<unsigned char> expected(count + 1, kGuard);
      for (int i = 0; i < count; ++i) expected[i] = expected_at(i);
      return same(std::vector(dest.get(), dest.get() + count + 1), expected);
    };
    std::fill_n(dest.get(), pes() * bytes + 1, kGuard);
    rocshmem_ctx_broadcastmem(kCtx, world, dest.get(), mine.data(), bytes, bytes % pes());
    ASSERT_TRUE(check(bytes, [&](int i) { return byte_of(bytes % pes(), i); })) << bytes;
    rocshmem_max_reduce(kCtx, world, dest.get(), mine.data(), bytes);
    ASSERT_TRUE(check(bytes, [&](int i) {
      unsigned char greatest = 0;
      for (int pe = 0; pe < pes(); ++pe) greatest = std::max(greatest, byte_of(pe, i));
      return greatest;
    })) << bytes;
    rocshmem_ctx_alltoallmem(kCtx, world, dest.get(), mine.data(), bytes);
    ASSERT_TRUE(check(pes() * bytes, [&](int i) {
      return byte_of(i / bytes, me() * bytes + i % bytes);
    })) << bytes;
  }
}

// Several times round the tape, with each PE as the root in turn.
void broadcast_ahead(rocshmem_team_t team) {
  const Symmetric<int> dest(8);
  for (int round = 0; round < 5000; ++round) {
    const int root = round / 300 % pes();
    const int count = 1 + round % 8;
    if (me() != root && round % 200 == 0) usleep(1000);
    rocshmem_ctx_int_broadcast(kCtx, team, dest.get(), std::vector(8, round + me()).data(), count,
                               root);
    ASSERT_EQ(dest.values()[count - 1], round + root);
  }
}

TEST(HostMessages, ARootThatRunsAheadOverwritesNothing) { broadcast_ahead(ROCSHMEM_TEAM_WORLD); }

// The team is made after enough others that its slot is a small one.
TEST(HostMessages, ARootRunsAheadAcrossTheWrapOfItsCount) {
  std::deque<TestTeam> teams;
  while (teams.size() < 9) teams.emplace_back(3);
  const anyshmem::Team state(anyshmem::Handle::of(teams.back().get()));
  state.bulletins() = -210;  // So that it wraps while the others sleep.
  broadcast_ahead(teams.back().get());
}

// Without a GPU there are no streams, and the null one runs its calls at once.
TEST(HostStreams, TakeTheNullStream) {
  const Symmetric<std::uint64_t> words(3);
  const Symmetric<long> sum;
  const std::uint64_t mine = me() + 1;
  sum.assign({me() + 1});
  rocshmem_putmem_signal_on_stream(words.get(), &mine, sizeof mine, words.get() + 1, 7,
                                   ROCSHMEM_SIGNAL_ADD, next_pe(), nullptr);
  rocshmem_signal_wait_until_on_stream(words.get() + 1, ROCSHMEM_CMP_EQ, 7, nullptr);
  EXPECT_EQ(rocshmem_ctx_long_sum_reduce_on_stream(kCtx, ROCSHMEM_TEAM_WORLD, sum.get(), sum.get(),
                                                   1, nullptr),
            ROCSHMEM_SUCCESS);
  rocshmem_quiet_on_stream(nullptr);
  rocshmem_barrier_all_on_stream(nullptr);
  rocshmem_signal_set_on_stream(words.get() + 2, 9, me(), nullptr);
  EXPECT_EQ(rocshmem_signal_wait_until(words.get() + 2, ROCSHMEM_CMP_NE, 0), 9U);
  EXPECT_EQ(words.value(), previous_pe() + 1U);
  EXPECT_EQ(sum.value(), pes() * (pes() + 1) / 2);
}

}  // namespace
