// Collectives against serial models: on teams, forwards and backwards, and on active sets.
#include <algorithm>
#include <array>
#include <functional>

#include "support.hpp"

namespace {

long sync_words[SHMEM_SYNC_SIZE];

// Sizes for messages, for moves, and for several pieces of a scan.
constexpr size_t kCounts[] = {0, 1, 3, 100, 70001};
constexpr size_t kRoom = 70001;

struct Triplet {
  int start;
  int stride;
  int size;

  int pe(int rank) const { return start + rank * stride; }
};

// Calls `use(team, triplet, rank)` on the members of each.
void on_teams(const std::function<void(shmem_team_t, Triplet, int)>& use) {
  for (const Triplet members :
       {Triplet{0, 1, pes()}, Triplet{pes() - 1, -1, pes()},
        Triplet{pes() - 1, -2, (pes() + 1) / 2}, Triplet{pes() / 2, 0, 1}}) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, members.start, members.stride,
                                       members.size, nullptr, 0, &team),
              0);
    int rank = members.size - 1;
    while (rank >= 0 && members.pe(rank) != me()) --rank;
    EXPECT_EQ(shmem_team_my_pe(team), rank);
    if (rank >= 0) use(team, members, rank);
    shmem_team_destroy(team);
  }
}

// The same with `use(start, log_stride, size)`, for sets that overlap.
void on_active_sets(const std::function<void(int, int, int)>& use) {
  use(0, 0, pes());
  if (me() % 2 == 0) use(0, 1, (pes() + 1) / 2);
  if (me() != 0) use(1, 0, pes() - 1);
  use(0, 0, pes());
}

int term(int pe, size_t index) { return 1 + (pe + index) % 3; }

TEST(Teams, RanksFollowTheStride) {
  static int own;
  own = me();
  on_teams([](shmem_team_t team, Triplet members, int /*rank*/) {
    shmem_ctx_t ctx = SHMEM_CTX_INVALID;
    ASSERT_EQ(shmem_team_create_ctx(team, 0, &ctx), 0);
    for (int rank = 0; rank < members.size; ++rank) {
      EXPECT_EQ(shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD), members.pe(rank));
      EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, members.pe(rank), team), rank);
      EXPECT_EQ(shmem_g(ctx, &own, rank), members.pe(rank));
      EXPECT_EQ(shmem_team_ptr(team, &own, rank), shmem_ptr(&own, members.pe(rank)));
    }
    EXPECT_EQ(shmem_team_ptr(team, &own, members.size), nullptr);

    const shmem_team_config_t config{7};
    shmem_team_t reversed = SHMEM_TEAM_INVALID;
    ASSERT_EQ(shmem_team_split_strided(team, members.size - 1, -1, members.size, &config,
                                       SHMEM_TEAM_NUM_CONTEXTS, &reversed),
              0);
    EXPECT_EQ(shmem_team_translate_pe(reversed, 0, SHMEM_TEAM_WORLD), members.pe(members.size - 1));
    shmem_team_config_t kept{};
    EXPECT_EQ(shmem_team_get_config(reversed, SHMEM_TEAM_NUM_CONTEXTS, &kept), 0);
    EXPECT_EQ(kept.num_contexts, 7);
    EXPECT_EQ(shmem_sync(reversed), 0);
    shmem_team_destroy(reversed);
  });
}

TEST(Teams, WhatCannotBeMadeIsInvalid) {
  for (const Triplet bad :
       {Triplet{0, -1, 2}, Triplet{0, 0, 2}, Triplet{pes(), -1, 2}, Triplet{0, 1, 0}}) {
    shmem_team_t team = SHMEM_TEAM_WORLD;
    EXPECT_NE(shmem_team_split_strided(team, bad.start, bad.stride, bad.size, nullptr, 0, &team),
              0);
    EXPECT_EQ(team, SHMEM_TEAM_INVALID);
  }
  static int word;
  EXPECT_NE(shmem_sync(SHMEM_TEAM_INVALID), 0);
  EXPECT_NE(shmem_broadcast(SHMEM_TEAM_INVALID, &word, &word, 1, 0), 0);
  EXPECT_NE(shmem_sum_inscan(SHMEM_TEAM_INVALID, &word, &word, 1), 0);
}

TEST(Teams, AGridHasRowsAndColumns) {
  shmem_team_t row = SHMEM_TEAM_INVALID;
  shmem_team_t column = SHMEM_TEAM_INVALID;
  ASSERT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, nullptr, 0, &row, nullptr, 0, &column), 0);
  EXPECT_EQ(shmem_team_my_pe(row), me() % 2);
  EXPECT_EQ(shmem_team_my_pe(column), me() / 2);
  shmem_team_destroy(row);
  shmem_team_destroy(column);
}

// `source` holds term(pe, i). The models say what dest[i] is for the member of that rank.
class Copying : public testing::Test {
 protected:
  static constexpr size_t kMostCount = 2001;

  Copying() {
    for (size_t i = 0; i < source.size(); ++i) source[i] = value(me(), i);
  }

  static int value(int pe, size_t index) { return 1 + pe + 100 * static_cast<int>(index); }

  // Nothing but the first `count` elements may change.
  void check(size_t count, const std::function<int(size_t)>& model) {
    std::vector<int> expected(dest.size());
    for (size_t i = 0; i < count; ++i) expected[i] = model(i);
    EXPECT_TRUE(dest.values() == expected) << count << " elements";
    std::ranges::fill(dest, 0);
  }
  void check_fcollect(Triplet team, size_t n) {
    check(team.size * n, [&](size_t i) { return value(team.pe(i / n), i % n); });
  }
  void check_alltoall(Triplet team, int rank, size_t n) {
    check(team.size * n, [&](size_t i) { return value(team.pe(i / n), rank * n + i % n); });
  }
  // With strides of 2 and 3.
  void check_alltoalls(Triplet team, int rank, size_t n) {
    check(2 * team.size * n, [&](size_t i) {
      return i % 2 != 0 ? 0 : value(team.pe(i / 2 / n), 3 * (rank * n + i / 2 % n));
    });
  }
  // Each member has given as many elements as its rank.
  void check_collect(Triplet team) {
    std::vector<int> all;
    for (int rank = 0; rank < team.size; ++rank) {
      for (int i = 0; i < rank; ++i) all.push_back(value(team.pe(rank), i));
    }
    check(all.size(), [&](size_t i) { return all[i]; });
  }

  Block<int> source{3 * kMostCount * pes()};
  Block<int> dest{2 * kMostCount * pes()};
};

TEST_F(Copying, OnTeams) {
  on_teams([&](shmem_team_t team, Triplet members, int rank) {
    for (const size_t n : {size_t{0}, size_t{2}, kMostCount}) {
      const int root = members.size / 3;
      shmem_broadcast(team, dest.data(), source.data(), n, root);
      check(n, [&](size_t i) { return value(members.pe(root), i); });
      shmem_fcollectmem(team, dest.data(), source.data(), n * sizeof(int));
      check_fcollect(members, n);
      shmem_alltoall(team, dest.data(), source.data(), n);
      check_alltoall(members, rank, n);
      shmem_alltoalls(team, dest.data(), source.data(), 2, 3, n);
      check_alltoalls(members, rank, n);
    }
    shmem_collect(team, dest.data(), source.data(), rank);
    check_collect(members);
  });
}

TEST_F(Copying, OnActiveSets) {
  on_active_sets([&](int start, int log_stride, int size) {
    const Triplet members{start, 1 << log_stride, size};
    const int rank = (me() - start) >> log_stride;
    for (const size_t n : {size_t{0}, size_t{2}, kMostCount}) {
      for (int root = 0; root < size; ++root) {
        shmem_broadcast32(dest.data(), source.data(), n, root, start, log_stride, size, sync_words);
        check(rank == root ? 0 : n, [&](size_t i) { return value(members.pe(root), i); });
      }
      shmem_fcollect32(dest.data(), source.data(), n, start, log_stride, size, sync_words);
      check_fcollect(members, n);
      shmem_alltoall64(dest.data(), source.data(), n / 2, start, log_stride, size, sync_words);
      check_alltoall(members, rank, n / 2 * 2);
      shmem_alltoalls32(dest.data(), source.data(), 2, 3, n, start, log_stride, size, sync_words);
      check_alltoalls(members, rank, n);
    }
    shmem_collect32(dest.data(), source.data(), rank, start, log_stride, size, sync_words);
    check_collect(members);
  });
}

TEST(ActiveSets, ABarrierCompletesPuts) {
  static int turn;
  on_active_sets([](int start, int log_stride, int size) {
    const int next = start + ((((me() - start) >> log_stride) + 1) % size << log_stride);
    for (int i = 1; i < 200; ++i) {
      shmem_sync(start, log_stride, size, sync_words);
      shmem_int_p(&turn, i, next);
      shmem_barrier(start, log_stride, size, sync_words);
      EXPECT_EQ(turn, i);
    }
  });
}

// Whole numbers, so every order of combining gives the same.
template <class T>
T number(int pe, size_t index) {
  T value = term(pe, index);
  if constexpr (!std::is_arithmetic_v<T>) __imag__ value = term(pe, index + 1);
  return value;
}

// Calls `reduce(dest, source, count)`, which combines the first `terms` members. The buffers are a
// global and the heap in turn, and then one in place.
template <class T, class Reduce, class Combine>
void check_reduction(std::span<T> heap, Triplet members, int terms, Reduce reduce,
                     Combine combine) {
  static T global[kRoom + 1];
  for (int turn = 0; const size_t count : kCounts) {
    T* const dest = ++turn % 2 == 0 ? global : heap.data();
    T* const source = count == 100 ? dest : dest == global ? heap.data() : global;
    for (size_t i = 0; i < count; ++i) source[i] = number<T>(me(), i);
    dest[count] = 99;
    reduce(dest, source, count);
    std::array<T, 3> totals{};
    for (size_t i = 0; i < totals.size(); ++i) {
      for (int rank = 0; rank < terms; ++rank) {
        const T next = number<T>(members.pe(rank), i);
        totals[i] = rank == 0 ? next : combine(totals[i], next);
      }
    }
    size_t right = 0;
    while (right < count && dest[right] == totals[right % totals.size()]) ++right;
    EXPECT_EQ(right, count);
    EXPECT_TRUE(dest[count] == T(99));
  }
}

#define CHECK_ON_TEAM(name, terms, ...)                                                         \
  check_reduction<T>(                                                                           \
      heap, members, terms, [&](T* dest, T* source, size_t n) { name(team, dest, source, n); }, \
      [](T a, T b) -> T { return __VA_ARGS__; })

template <class T>
void check_reductions() {
  const Block<T> heap(kRoom + 1);
  on_teams([&](shmem_team_t team, Triplet members, int rank) {
    CHECK_ON_TEAM(shmem_sum_reduce, members.size, a + b);
    CHECK_ON_TEAM(shmem_prod_reduce, members.size, a * b);
    CHECK_ON_TEAM(shmem_sum_inscan, rank + 1, a + b);
    CHECK_ON_TEAM(shmem_sum_exscan, rank, a + b);
    if constexpr (std::is_arithmetic_v<T>) {
      CHECK_ON_TEAM(shmem_max_reduce, members.size, std::max(a, b));
      CHECK_ON_TEAM(shmem_min_reduce, members.size, std::min(a, b));
    }
    if constexpr (std::is_integral_v<T>) {
      CHECK_ON_TEAM(shmem_and_reduce, members.size, a & b);
      CHECK_ON_TEAM(shmem_or_reduce, members.size, a | b);
      CHECK_ON_TEAM(shmem_xor_reduce, members.size, a ^ b);
    }
  });
}

TEST(Reductions, OfIntegers) { check_reductions<unsigned char>(); }
TEST(Reductions, OfLongDoubles) { check_reductions<long double>(); }
TEST(Reductions, OfComplexNumbers) {
  check_reductions<anyshmem_complexf>();
  check_reductions<anyshmem_complexd>();
}

TEST(Reductions, OnActiveSets) {
  const Block<double> heap(kRoom + 1);
  on_active_sets([&](int start, int log_stride, int size) {
    check_reduction<double>(
        heap, {start, 1 << log_stride, size}, size,
        [&](double* dest, double* source, size_t n) {
          shmem_double_sum_to_all(dest, source, n, start, log_stride, size, nullptr, sync_words);
        },
        std::plus());
  });
}

}  // namespace
