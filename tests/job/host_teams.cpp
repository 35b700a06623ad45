#include <numeric>

#include "support.hpp"

namespace {

rocshmem_team_t split(rocshmem_team_t parent, int start, int stride, int size, int status = 0) {
  rocshmem_team_t team = ROCSHMEM_TEAM_WORLD;
  EXPECT_EQ(rocshmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team), status);
  return team;
}

std::vector<int> members_of(rocshmem_team_t team) {
  std::vector<int> members(std::max(rocshmem_team_n_pes(team), 0));
  for (int rank = 0; rank < std::ssize(members); ++rank) {
    members[rank] = rocshmem_team_translate_pe(team, rank, ROCSHMEM_TEAM_WORLD);
    EXPECT_EQ(rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, members[rank], team), rank);
    EXPECT_EQ(members[rank] == me(), rank == rocshmem_team_my_pe(team));
  }
  return members;
}

template <class Holds>
std::vector<int> pes_where(Holds holds) {
  std::vector<int> members;
  for (int pe = 0; pe < pes(); ++pe) {
    if (holds(pe)) members.push_back(pe);
  }
  return members;
}

TEST(HostTeams, EveryTripletGivesItsMembers) {
  for (int start = 0; start < pes(); ++start) {
    for (int stride = 1; stride <= 3; ++stride) {
      for (int size = 1; start + (size - 1) * stride < pes(); ++size) {
        const auto holds = [&](int pe) {
          return pe >= start && (pe - start) % stride == 0 && pe < start + size * stride;
        };
        rocshmem_team_t team = split(ROCSHMEM_TEAM_WORLD, start, stride, size);
        EXPECT_EQ(team != ROCSHMEM_TEAM_INVALID, holds(me()));
        EXPECT_EQ(members_of(team), holds(me()) ? pes_where(holds) : std::vector<int>{});
        EXPECT_EQ(rocshmem_team_translate_pe(team, size, ROCSHMEM_TEAM_WORLD), -1);
        EXPECT_EQ(rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, start - 1, team), -1);
        rocshmem_barrier(team);
        rocshmem_team_destroy(team);
      }
    }
  }
}

TEST(HostTeams, TheSharedOneHasTheNearPes) {
  EXPECT_EQ(members_of(ROCSHMEM_TEAM_SHARED), pes_where(is_near));
  rocshmem_team_t last = split(ROCSHMEM_TEAM_SHARED, pes_per_machine() - 1, 1, 1);
  EXPECT_EQ(last != ROCSHMEM_TEAM_INVALID, (me() + 1) % pes_per_machine() == 0);
  rocshmem_team_destroy(last);

  const Symmetric<int> sum;
  const int mine = me();
  rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_SHARED, sum.get(), &mine, 1);
  const std::vector<int> near = pes_where(is_near);
  EXPECT_EQ(sum.value(), std::accumulate(near.begin(), near.end(), 0));
}

TEST(HostTeams, PesNameTheirOwnAndNestThem) {
  const int parity = me() % 2;
  rocshmem_team_t outer = split(ROCSHMEM_TEAM_WORLD, parity, 2, (pes() - parity + 1) / 2);
  const int inner_parity = rocshmem_team_my_pe(outer) % 2;
  rocshmem_team_t inner =
      split(outer, inner_parity, 2, (rocshmem_team_n_pes(outer) - inner_parity + 1) / 2);
  rocshmem_team_destroy(outer);
  EXPECT_EQ(members_of(inner), pes_where([](int pe) { return pe % 4 == me() % 4; }));
  rocshmem_team_sync(inner);
  rocshmem_team_destroy(inner);
  EXPECT_EQ(rocshmem_team_n_pes(inner), -1);
}

TEST(HostTeams, BadSplitsFailAndGiveNoTeam) {
  const std::vector<std::array<int, 3>> triplets{{-1, 1, 1},     {pes(), 1, 1}, {0, 0, 1},
                                                 {0, -1, 1},     {0, 1, 0},     {0, 1, pes() + 1},
                                                 {0, 1 << 30, 5}};
  for (const auto& [start, stride, size] : triplets) {
    EXPECT_EQ(split(ROCSHMEM_TEAM_WORLD, start, stride, size, -1), ROCSHMEM_TEAM_INVALID);
  }
  EXPECT_EQ(split(ROCSHMEM_TEAM_INVALID, 0, 1, 1, -1), ROCSHMEM_TEAM_INVALID);
  EXPECT_EQ(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, 1, nullptr, 0, nullptr), -1);
  if (pes() == 1) return;
  // PE 0 wants a team without the others, which want one with it.
  rocshmem_team_t team =
      split(ROCSHMEM_TEAM_WORLD, 0, 1, me() == 0 ? 1 : pes(), me() == 0 ? 0 : -1);
  rocshmem_team_destroy(team);
}

TEST(HostTeams, RowsAndColumns) {
  rocshmem_team_t row = nullptr;
  rocshmem_team_t column = nullptr;
  const rocshmem_team_config_t asked{7};
  for (int xrange = 1; xrange <= pes() + 1; ++xrange) {
    ASSERT_EQ(rocshmem_team_split_2d(ROCSHMEM_TEAM_WORLD, xrange, &asked,
                                     ROCSHMEM_TEAM_NUM_CONTEXTS, &row, &asked, 0, &column),
              ROCSHMEM_SUCCESS);
    EXPECT_EQ(members_of(row), pes_where([&](int pe) { return pe / xrange == me() / xrange; }));
    EXPECT_EQ(members_of(column), pes_where([&](int pe) { return pe % xrange == me() % xrange; }));
    for (rocshmem_team_t team : {row, column}) {
      rocshmem_team_config_t config{-1};
      EXPECT_EQ(rocshmem_team_get_config(team, ROCSHMEM_TEAM_NUM_CONTEXTS, &config),
                ROCSHMEM_SUCCESS);
      EXPECT_EQ(config.num_contexts, team == row ? 7 : 0);
      rocshmem_barrier(team);
      rocshmem_team_destroy(team);
    }
  }
  EXPECT_EQ(rocshmem_team_split_2d(ROCSHMEM_TEAM_WORLD, 0, nullptr, 0, &row, nullptr, 0, &column),
            ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_team_split_2d(ROCSHMEM_TEAM_INVALID, 1, nullptr, 0, &row, nullptr, 0, &column),
            ROCSHMEM_ERROR);
  EXPECT_TRUE(row == ROCSHMEM_TEAM_INVALID && column == ROCSHMEM_TEAM_INVALID);
}

TEST(HostTeams, AThousandAndTwentyFourLiveAtOnce) {
  std::vector<rocshmem_team_t> teams(1024);
  for (rocshmem_team_t& team : teams) team = split(ROCSHMEM_TEAM_WORLD, 0, 1, pes());
  split(ROCSHMEM_TEAM_WORLD, 0, 1, pes(), -1);
  rocshmem_team_destroy(teams[500]);
  teams[500] = split(ROCSHMEM_TEAM_WORLD, 0, 1, pes());
  rocshmem_barrier(teams.back());
  for (rocshmem_team_t team : teams) rocshmem_team_destroy(team);
}

TEST(HostTeams, AContextCountsInItsTeamsRanks) {
  const Symmetric<int> cell;
  const int parity = me() % 2;
  const int size = (pes() - parity + 1) / 2;
  rocshmem_team_t team = split(ROCSHMEM_TEAM_WORLD, parity, 2, size);
  rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
  EXPECT_EQ(rocshmem_team_create_ctx(ROCSHMEM_TEAM_INVALID, 0, &ctx), ROCSHMEM_ERROR);
  EXPECT_EQ(ctx, ROCSHMEM_CTX_INVALID);
  ASSERT_EQ(rocshmem_team_create_ctx(team, 0, &ctx), ROCSHMEM_SUCCESS);
  rocshmem_team_t found = nullptr;
  EXPECT_EQ(rocshmem_ctx_get_team(ctx, &found), ROCSHMEM_SUCCESS);
  EXPECT_EQ(found, team);
  EXPECT_EQ(rocshmem_ctx_n_pes(ctx), size);

  rocshmem_ctx_int_atomic_add(ctx, cell.get(), me() + 1, (rocshmem_ctx_my_pe(ctx) + 1) % size);
  rocshmem_ctx_destroy(ctx);
  rocshmem_barrier(team);
  EXPECT_EQ(cell.value(), (me() < 2 ? parity + 2 * (size - 1) : me() - 2) + 1);
  rocshmem_team_destroy(team);
}

}  // namespace
