#include <chrono>
#include <functional>
#include <numeric>
#include <thread>

#include "support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostRma);
SUITE_ON_BOTH_HEAPS(HostAtomics);
SUITE_ON_BOTH_HEAPS(HostWaits);

using Bytes = std::vector<unsigned char>;

TEST_P(HostRma, MovesExactlyTheBytesAskedFor) {
  constexpr std::size_t kSlot = 288;
  constexpr std::size_t kCases = std::size_t{258} * 9;
  const Symmetric<unsigned char> remote(kCases * kSlot, heap());
  remote.assign(Bytes(kCases * kSlot, kGuard));
  const Bytes source = pattern_bytes(me(), kSlot);
  Bytes arrived(kCases * kSlot, kGuard);
  Bytes returned = arrived;
  Bytes sent = arrived;
  const auto each_case =
      [&](const std::function<void(std::size_t at, std::size_t from, std::size_t bytes)>& visit) {
        for (std::size_t i = 0; i < kCases; ++i) {
          visit(i * kSlot + i % 9, i % 9 == 0 ? 0 : i % 11, i / 9);
        }
      };

  each_case([&](std::size_t at, std::size_t from, std::size_t bytes) {
    (at % 2 == 0 ? rocshmem_putmem : rocshmem_putmem_nbi)(remote.get() + at, &source[from], bytes,
                                                          next_pe());
    for (std::size_t i = 0; i < bytes; ++i) {
      sent[at + i] = source[from + i];
      arrived[at + i] = pattern(previous_pe(), from + i);
    }
  });
  rocshmem_barrier_all();
  EXPECT_TRUE(same(remote.values(), arrived));

  each_case([&](std::size_t at, std::size_t /*from*/, std::size_t bytes) {
    (at % 2 == 0 ? rocshmem_getmem : rocshmem_getmem_nbi)(&returned[at], remote.get() + at, bytes,
                                                          next_pe());
  });
  rocshmem_quiet();
  EXPECT_TRUE(same(returned, sent));
}

TEST_P(HostRma, TakesEitherHeapAsTheLocalBuffer) {
  constexpr std::size_t kBytes = 1 << 20;
  const Symmetric<unsigned char> remote(kBytes, heap());
  for (const long local_heap : {0L, ROCSHMEM_MALLOC_HOST}) {
    const Symmetric<unsigned char> source(kBytes, local_heap);
    const Symmetric<unsigned char> copy(kBytes, local_heap);
    source.assign(pattern_bytes(me(), kBytes));
    remote.assign(Bytes(kBytes));
    rocshmem_ctx_putmem(ROCSHMEM_CTX_DEFAULT, remote.get(), source.get(), kBytes, next_pe());
    rocshmem_barrier_all();
    rocshmem_ctx_getmem(ROCSHMEM_CTX_DEFAULT, copy.get(), remote.get(), kBytes, me());
    EXPECT_TRUE(same(copy.values(), pattern_bytes(previous_pe(), kBytes)));
  }
}

TEST_P(HostRma, ACountOfZeroNeedsNoAddress) {
  const Symmetric<int> untouched(1, heap());
  rocshmem_int_put(nullptr, nullptr, 0, next_pe());
  rocshmem_int_get(nullptr, nullptr, 0, next_pe());
  rocshmem_int_put(untouched.get(), nullptr, 0, next_pe());
  rocshmem_barrier_all();
  EXPECT_EQ(untouched.value(), 0);
}

// The flag is in host memory, so with a GPU it takes a shorter path than the data.
TEST_P(HostRma, FenceQuietAndDestroyEachPutTheDataBeforeAFlag) {
  constexpr std::size_t kBytes = 1 << 18;
  const Symmetric<unsigned char> data(kBytes, heap());
  const Symmetric<int> flag(1, ROCSHMEM_MALLOC_HOST);
  for (int round = 1; round <= 30; ++round) {
    const Bytes source = pattern_bytes(me() + round, kBytes);
    rocshmem_ctx_t ctx;
    ASSERT_EQ(rocshmem_ctx_create(0, &ctx), ROCSHMEM_SUCCESS);
    rocshmem_ctx_putmem_nbi(ctx, data.get(), source.data(), kBytes, next_pe());
    std::array{rocshmem_ctx_fence, rocshmem_ctx_quiet, rocshmem_ctx_destroy}[round % 3](ctx);
    // A fence orders only what is on its own context.
    rocshmem_ctx_int_p(round % 3 == 0 ? ctx : ROCSHMEM_CTX_DEFAULT, flag.get(), round, next_pe());

    rocshmem_int_wait_until(flag.get(), ROCSHMEM_CMP_EQ, round);
    EXPECT_TRUE(same(data.values(), pattern_bytes(previous_pe() + round, kBytes)));
    if (round % 3 != 2) rocshmem_ctx_destroy(ctx);
    rocshmem_barrier_all();
  }
}

// Over the network these go at once, are announced first, or are cut up, and the flag is quicker.
TEST_P(HostRma, ALargePutFreesItsSourceAndStaysAheadOfAFlag) {
  const Symmetric<int> flag(1, ROCSHMEM_MALLOC_HOST);
  int round = 0;
  for (const std::size_t bytes : {40'000, 600'000, 6'000'000}) {
    const Symmetric<unsigned char> data(bytes, heap());
    for (const bool blocks : {true, false}) {
      Bytes source = pattern_bytes(me() + ++round, bytes);
      const Bytes expected = pattern_bytes(previous_pe() + round, bytes);
      Bytes seen(bytes);
      rocshmem_barrier_all();
      if (blocks) {
        rocshmem_putmem(data.get(), source.data(), bytes, next_pe());
        std::fill(source.rbegin(), source.rend(), 0);
      } else {
        rocshmem_putmem_nbi(data.get(), source.data(), bytes, next_pe());
      }
      rocshmem_fence();
      rocshmem_int_p(flag.get(), round, next_pe());

      rocshmem_int_wait_until(flag.get(), ROCSHMEM_CMP_EQ, round);
      rocshmem_getmem(seen.data(), data.get(), bytes, me());
      EXPECT_TRUE(same(seen, expected)) << bytes << (blocks ? " bytes, blocking" : " bytes");
      rocshmem_quiet();
    }
  }
}

TEST_P(HostRma, NoPeLeavesABarrierEarly) {
  const Symmetric<int> rounds(pes(), heap());
  for (int round = 1; round <= 200; ++round) {
    if (round % 50 == me()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (int pe = 0; pe < pes(); ++pe) rocshmem_int_put_nbi(rounds.get() + me(), &round, 1, pe);
    rocshmem_barrier_all();
    ASSERT_EQ(rounds.values(), std::vector(pes(), round));
    rocshmem_sync_all();
  }
}

TEST_P(HostAtomics, ManyThreadsOfEveryPeLoseNothing) {
  constexpr int kThreads = 4;
  constexpr int kSteps = 200;
  const int total = pes() * kThreads * kSteps;
  const Symmetric<int> counters(2, heap());
  const Symmetric<int> by_ticket(total, heap());
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int step = 0; step < kSteps; ++step) {
        const int ticket = rocshmem_int_atomic_fetch_add(counters.get(), 1, 0);
        rocshmem_int_atomic_add(counters.get() + 1, 1, 0);
        rocshmem_int_put_nbi(by_ticket.get() + ticket, &ticket, 1, 0);
        rocshmem_quiet();
        EXPECT_EQ(rocshmem_int_g(by_ticket.get() + ticket, 0), ticket);
      }
    });
  }
  threads.clear();
  rocshmem_barrier_all();
  if (me() != 0) return;
  EXPECT_EQ(counters.values(), std::vector(2, total));
  std::vector<int> tickets(total);
  std::iota(tickets.begin(), tickets.end(), 0);
  EXPECT_TRUE(same(by_ticket.values(), tickets));
}

TEST_P(HostAtomics, CompareSwapMakesALock) {
  constexpr int kTurns = 50;
  const Symmetric<long> lock(1, heap());
  const Symmetric<long> guarded(1, heap());
  for (int turn = 0; turn < kTurns; ++turn) {
    while (rocshmem_long_atomic_compare_swap(lock.get(), 0, 1 + me(), 0) != 0) {
    }
    rocshmem_long_p(guarded.get(), rocshmem_long_g(guarded.get(), 0) + 1, 0);
    rocshmem_fence();
    EXPECT_EQ(rocshmem_long_atomic_swap(lock.get(), 0, 0), 1 + me());
  }
  rocshmem_barrier_all();
  EXPECT_EQ(rocshmem_long_g(guarded.get(), 0), kTurns * pes());
}

// Raises variables 1 and 3 of the next PE, late, so that a wait that does not wait is caught.
void expect_after_wake(long heap, const std::function<void(long* variables)>& wait,
                       const std::vector<long>& least) {
  const Symmetric<long> variables(4, heap);
  const std::jthread waker([&] {
    for (const int index : {1, 3}) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      rocshmem_long_atomic_add(variables.get() + index, index, next_pe());
    }
    rocshmem_quiet();
  });
  wait(variables.get());
  const std::vector<long> seen = variables.values();
  for (std::size_t i = 0; i < least.size(); ++i) EXPECT_GE(seen[i], least[i]) << i;
}

constexpr std::array<int, 4> kOddOnly{1, 0, 1, 0};
constexpr std::array<int, 4> kWithoutOne{0, 1, 0, 0};

TEST_P(HostWaits, OneVariable) {
  expect_after_wake(heap(),
                    [](long* all) { rocshmem_long_wait_until(all + 3, ROCSHMEM_CMP_EQ, 3); },
                    {0, 0, 0, 3});
  expect_after_wake(heap(),
                    [](long* all) {
                      while (rocshmem_long_test(all + 3, ROCSHMEM_CMP_EQ, 3) == 0) {
                      }
                    },
                    {0, 0, 0, 3});
}

TEST_P(HostWaits, All) {
  std::array<long, 4> each{0, 1, 0, 3};
  for (const int* status : {kOddOnly.data(), static_cast<const int*>(nullptr)}) {
    expect_after_wake(heap(),
                      [&](long* all) {
                        rocshmem_long_wait_until_all_vector(all, 4, status, ROCSHMEM_CMP_EQ,
                                                            each.data());
                      },
                      {0, 1, 0, 3});
  }
  expect_after_wake(
      heap(),
      [](long* all) { rocshmem_long_wait_until_all(all, 4, kOddOnly.data(), ROCSHMEM_CMP_NE, 0); },
      {0, 1, 0, 3});
}

TEST_P(HostWaits, Any) {
  std::array<long, 4> each{9, 1, 9, 9};
  expect_after_wake(
      heap(),
      [&](long* all) {
        EXPECT_EQ(
            rocshmem_long_wait_until_any_vector(all, 4, nullptr, ROCSHMEM_CMP_EQ, each.data()), 1U);
      },
      {0, 1});
  expect_after_wake(
      heap(),
      [](long* all) {
        EXPECT_EQ(rocshmem_long_wait_until_any(all, 4, kWithoutOne.data(), ROCSHMEM_CMP_NE, 0), 3U);
      },
      {0, 0, 0, 3});
}

TEST_P(HostWaits, Some) {
  std::array<long, 4> each{9, 1, 9, 9};
  std::array<std::size_t, 4> found{};
  expect_after_wake(heap(),
                    [&](long* all) {
                      EXPECT_EQ(rocshmem_long_wait_until_some_vector(all, 4, found.data(), nullptr,
                                                                     ROCSHMEM_CMP_EQ, each.data()),
                                1U);
                    },
                    {0, 1});
  EXPECT_EQ(found[0], 1U);
  expect_after_wake(heap(),
                    [&](long* all) {
                      EXPECT_EQ(rocshmem_long_wait_until_some(
                                    all, 4, found.data(), kWithoutOne.data(), ROCSHMEM_CMP_NE, 0),
                                1U);
                    },
                    {0, 0, 0, 3});
  EXPECT_EQ(found[0], 3U);
}

}  // namespace
