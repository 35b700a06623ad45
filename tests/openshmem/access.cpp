// Puts, gets, atomics, waits, locks, contexts and the heap.
#include <array>
#include <numeric>
#include <set>

#include "support.hpp"

namespace {

template <class T>
void check_transfers() {
  static T box[12];
  const T mine[3] = {T(me() + 1), T(me() + 11), T(me() + 21)};
  const int from = previous_pe();
  static uint64_t arrived;
  shmem_p(box, mine[2], next_pe());
  shmem_put(box + 1, mine, 2, next_pe());
  shmem_put_nbi(SHMEM_CTX_DEFAULT, box + 3, mine, 1, next_pe());
  shmem_iput(box + 4, mine, 3, 2, 2, next_pe());
  shmem_fence();
  shmem_put_signal(box + 8, mine, 2, &arrived, 5, SHMEM_SIGNAL_SET, next_pe());
  shmem_fence();
  shmem_put_signal_nbi(box + 10, mine, 1, &arrived, 2, SHMEM_SIGNAL_ADD, next_pe());
  EXPECT_EQ(shmem_signal_wait_until(&arrived, SHMEM_CMP_GT, 5), 7);
  EXPECT_EQ(std::vector(box, box + 12),
            (std::vector{T(from + 21), T(from + 1), T(from + 11), T(from + 1), T(from + 1), T(0),
                         T(0), T(from + 21), T(from + 1), T(from + 11), T(from + 1), T(0)}));
  shmem_barrier_all();

  std::vector<T> seen(7);
  seen[0] = shmem_g(box, next_pe());
  shmem_get(&seen[1], box + 1, 2, next_pe());
  shmem_iget(&seen[3], box + 4, 2, 3, 2, next_pe());
  shmem_get_nbi(&seen[6], box + 9, 1, next_pe());
  shmem_quiet();
  EXPECT_EQ(seen, (std::vector{mine[2], mine[0], mine[1], mine[0], T(0), mine[2], mine[1]}));
}

TEST(Access, TransfersOfEachWidth) {
  check_transfers<signed char>();
  check_transfers<unsigned short>();
  check_transfers<float>();
  check_transfers<long long>();
  check_transfers<long double>();
}

TEST(Access, SizedTransfersCountElements) {
  const Block<char> block(64);
  const std::vector<char> ones(64, 1);
  shmem_put128(block.data(), ones.data(), 2, next_pe());
  shmem_iput16(&block[40], ones.data(), 4, 1, 2, next_pe());
  shmem_barrier_all();
  EXPECT_EQ(std::accumulate(block.begin(), block.end(), 0), 36);
  EXPECT_EQ(block[31] + block[41] + block[49], 3);
}

template <class T>
void check_atomics() {
  static T word;
  const int pe = next_pe();
  T fetched = 0;
  const auto then = [] { shmem_quiet(); };
  shmem_atomic_set(&word, 5, pe), then();
  EXPECT_EQ(shmem_atomic_swap(&word, 6, pe), 5);
  EXPECT_EQ(shmem_atomic_compare_swap(&word, 5, 9, pe), 6);
  EXPECT_EQ(shmem_atomic_compare_swap(&word, 6, 7, pe), 6);
  EXPECT_EQ(shmem_atomic_fetch_inc(&word, pe), 7);
  shmem_atomic_inc(&word, pe), then();
  EXPECT_EQ(shmem_atomic_fetch_add(&word, 2, pe), 9);
  shmem_atomic_add(&word, 1, pe), then();
  EXPECT_EQ(shmem_atomic_fetch_or(&word, 5, pe), 12);
  EXPECT_EQ(shmem_atomic_fetch_xor(&word, 3, pe), 13);
  EXPECT_EQ(shmem_atomic_fetch_and(&word, 7, pe), 14);
  shmem_atomic_or(&word, 10, pe), then();
  shmem_atomic_xor(&word, 5, pe), then();
  shmem_atomic_and(&word, 13, pe), then();
  shmem_atomic_fetch_add_nbi(&fetched, &word, 1, pe), then();
  EXPECT_EQ(fetched, 9);

  EXPECT_EQ(shmem_swap(&word, 20, pe), 10);
  EXPECT_EQ(shmem_cswap(&word, 20, 30, pe), 20);
  EXPECT_EQ(shmem_finc(&word, pe), 30);
  EXPECT_EQ(shmem_fadd(&word, 4, pe), 31);
  shmem_inc(&word, pe), shmem_add(&word, 3, pe), then();
  EXPECT_EQ(shmem_fetch(&word, pe), 39);
  shmem_set(&word, 1, pe), then();
  EXPECT_EQ(shmem_atomic_fetch(&word, pe), 1);
}

TEST(Access, AtomicsUnderNewAndOldNames) {
  check_atomics<int>();
  check_atomics<unsigned long>();
  static double real = 0.5;
  EXPECT_EQ(shmem_double_atomic_swap(&real, 1.5, next_pe()), 0.5);
  EXPECT_EQ(shmem_double_fetch(&real, next_pe()), 1.5);
}

TEST(Access, SignalsAreSetAndAddedTo) {
  static uint64_t signal = 100;
  shmem_signal_set(&signal, 3, next_pe());
  shmem_barrier_all();
  for (int pe = 0; pe < pes(); ++pe) shmem_signal_add(&signal, 2, pe);
  shmem_barrier_all();
  EXPECT_EQ(shmem_signal_fetch(&signal), 3 + 2 * pes());
}

TEST(Access, WaitsSeeVolatileFlags) {
  static volatile long flag;
  shmem_long_p(const_cast<long*>(&flag), 8, next_pe());
  shmem_wait(&flag, 0);
  EXPECT_EQ(flag, 8);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, 8);
  EXPECT_EQ(shmem_test(&flag, SHMEM_CMP_LT, 8), 0);
}

TEST(Access, AnyComesToEveryVariableThatHolds) {
  static int flags[6] = {0, 1, 1, 0, 1, 1};
  const int left_out[6] = {0, 0, 1, 0, 0, 0};
  const int wanted[6] = {1, 1, 1, 0, 0, 0};
  std::set<size_t> tested;
  std::set<size_t> awaited;
  for (int i = 0; i < 200; ++i) {
    tested.insert(shmem_test_any(flags, 6, left_out, SHMEM_CMP_EQ, 1));
    awaited.insert(shmem_wait_until_any_vector(flags, 6, left_out, SHMEM_CMP_EQ, wanted));
  }
  EXPECT_EQ(tested, (std::set<size_t>{1, 4, 5}));
  EXPECT_EQ(awaited, (std::set<size_t>{1, 3}));
  EXPECT_EQ(shmem_test_any(flags, 6, nullptr, SHMEM_CMP_GT, 1), SIZE_MAX);
  std::array<size_t, 6> indices{};
  EXPECT_EQ(shmem_wait_until_some(flags, 6, indices.data(), left_out, SHMEM_CMP_NE, 0), 3);
  EXPECT_EQ(indices, (std::array<size_t, 6>{1, 4, 5}));
}

TEST(Access, ALockGuardsPlainUpdates) {
  static long lock;
  static int count;
  for (int i = 0; i < 20; ++i) {
    shmem_set_lock(&lock);
    EXPECT_EQ(shmem_test_lock(&lock), 1);
    shmem_int_p(&count, shmem_int_g(&count, 0) + 1, 0);
    shmem_clear_lock(&lock);
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(&count, 0), 20 * pes());
}

TEST(Access, ContextsKnowTheirTeams) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  EXPECT_EQ(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_WORLD);
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  EXPECT_EQ(shmem_team_create_ctx(SHMEM_TEAM_SHARED, SHMEM_CTX_PRIVATE, &ctx), 0);
  EXPECT_EQ(shmem_ctx_get_team(ctx, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_SHARED);
  static int own;
  shmem_ctx_int_p(ctx, &own, me() + 1, shmem_team_my_pe(team));
  shmem_ctx_destroy(ctx);
  EXPECT_EQ(own, me() + 1);

  EXPECT_NE(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx), 0);
  EXPECT_EQ(ctx, SHMEM_CTX_INVALID);
  EXPECT_NE(shmem_ctx_get_team(ctx, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_INVALID);
  shmem_ctx_quiet(ctx);
  shmem_ctx_destroy(ctx);
}

TEST(Access, AskingTheHeapForNothingMeetsNobody) {
  if (me() != 0) return;
  EXPECT_EQ(shmem_malloc(0), nullptr);
  EXPECT_EQ(shmem_calloc(4, 0), nullptr);
  EXPECT_EQ(shmem_realloc(nullptr, 0), nullptr);
  shmem_free(nullptr);
}

TEST(Access, ABlockKeepsItsContentsAsItGrows) {
  auto* block = static_cast<int*>(shmemalign(4096, sizeof(int)));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % 4096, 0);
  *block = me() + 1;
  block = static_cast<int*>(shmem_realloc(block, 8 << 20));
  EXPECT_EQ(shmem_int_g(block, next_pe()), next_pe() + 1);
  shfree(block);
}

}  // namespace
