// Splits, and what the host and kernels then know of the teams.
#include <cstdlib>

#include "kernel.hpp"
#include "team.hpp"

namespace functional {
namespace {

// World numbers in rank order. Empty on a PE that is left out.
using Members = std::vector<int>;

Members strided(int start, int stride, int size) {
  return generate<int>(size, [&](int rank) { return start + rank * stride; });
}

enum Answer {
  kStatus,
  kRank,
  kSize,
  kContextIsLive,
  kContextRank,
  kContextSize,
  kContextsNameTheirTeams,
  kNextPe,
  kGreeting,  // From the rank before, which names this PE by its rank.
  kAnswers
};

struct Questions {
  rocshmem_team_t team;
  rocshmem_team_t other_team;
  int greeting;
  int* answers;

  __device__ void operator()(rocshmem_ctx_t /*world*/, int /*loop*/) const {
    __shared__ rocshmem_ctx_t contexts[3];
    const int status = rocshmem_wg_team_create_ctx(team, 0, &contexts[0]);
    rocshmem_wg_team_create_ctx(team, 0, &contexts[1]);
    rocshmem_wg_team_create_ctx(other_team, 0, &contexts[2]);
    if (threadIdx.x == blockDim.x - 1) answer(status, contexts[0], contexts[1], contexts[2]);
    __syncthreads();
    for (rocshmem_ctx_t& ctx : contexts) rocshmem_wg_ctx_destroy(&ctx);
  }

  __device__ void answer(int status, rocshmem_ctx_t ctx, rocshmem_ctx_t twin,
                         rocshmem_ctx_t other) const {
    int* out = answers + blockIdx.x * kAnswers;
    const int rank = rocshmem_team_my_pe(team);
    const int size = rocshmem_team_n_pes(team);
    out[kStatus] = status;
    out[kRank] = rank;
    out[kSize] = size;
    out[kContextIsLive] = ctx.ctx_opaque != nullptr ? 1 : 0;
    if (status != 0) return;
    out[kContextRank] = rocshmem_ctx_my_pe(ctx);
    out[kContextSize] = rocshmem_ctx_n_pes(ctx);
    out[kContextsNameTheirTeams] =
        ctx.team_opaque == twin.team_opaque && ctx.team_opaque != other.team_opaque ? 1 : 0;
    out[kNextPe] = rocshmem_team_translate_pe(team, (rank + 1) % size, ROCSHMEM_TEAM_WORLD);
    rocshmem_ctx_int_p(ctx, out + kGreeting, greeting, (rank + 1) % size);
    rocshmem_ctx_quiet(ctx);
  }
};

// Collective over the world.
void check_team(Run& run, rocshmem_team_t team, const Members& members,
                rocshmem_team_t other_team = ROCSHMEM_TEAM_WORLD) {
  const auto self = std::find(members.begin(), members.end(), run.me);
  const bool is_member = self != members.end();
  const int rank = is_member ? static_cast<int>(self - members.begin()) : -1;
  const int size = is_member ? static_cast<int>(members.size()) : -1;
  run.expect<int>("rank and size on the host",
                  {rocshmem_team_my_pe(team), rocshmem_team_n_pes(team)}, {rank, size});
  for (int i = 0; i < size; ++i) {
    run.expect_that(rocshmem_team_translate_pe(team, i, ROCSHMEM_TEAM_WORLD) == members[i] &&
                        rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, members[i], team) == i,
                    "rank " + std::to_string(i) + " translates wrongly on the host");
  }

  const Buffer<int> answers(run.options.groups * kAnswers);
  launch_loops(run, 0, 1, Questions{team, other_team, input(run.me, 0), answers.get()});
  std::vector<int> expected(kAnswers);
  expected[kStatus] = is_member ? 0 : -1;
  expected[kRank] = rank;
  expected[kSize] = size;
  if (is_member) {
    expected[kContextIsLive] = expected[kContextsNameTheirTeams] = 1;
    expected[kContextRank] = rank;
    expected[kContextSize] = size;
    expected[kNextPe] = members[(rank + 1) % size];
    expected[kGreeting] = input(members[(rank + size - 1) % size], 0);
  }
  run.expect("answers in the kernel", answers, expected, run.options.groups);
}

// Each PE may name a different team.
void check_split(Run& run, int start, int stride, int size) {
  check_team(run, Team(ROCSHMEM_TEAM_WORLD, start, stride, size).get(),
             strided(start, stride, size));
}

// As many teams as the cap allows, and not one more; without a cap, rocSHMEM's default number.
void many(Run& run) {
  const char* cap = std::getenv("ROCSHMEM_MAX_NUM_TEAMS");
  const bool is_capped = cap != nullptr && *cap != '\0';
  const std::size_t count = is_capped ? std::strtoul(cap, nullptr, 10) : 40;
  const WorldCopies teams(count);
  for (std::size_t i = 0; i < count; ++i) {
    check_team(run, teams[i], strided(0, 1, run.pes), i == 0 ? ROCSHMEM_TEAM_WORLD : teams[i - 1]);
  }
  rocshmem_team_t handle = ROCSHMEM_TEAM_INVALID;
  const int status =
      rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, run.pes, nullptr, 0, &handle);
  const Team one_more(handle);
  run.expect_that((status != 0) == is_capped, "only a split beyond the cap may fail, and it must");
  check_team(run, handle, is_capped ? Members{} : strided(0, 1, run.pes));
}

void single(Run& run) { check_split(run, run.me, 1, 1); }

void halves(Run& run) {
  const int lower = run.pes / 2;
  if (run.me < lower) return check_split(run, 0, 1, lower);
  check_split(run, lower, 1, run.pes - lower);
}

void odd_and_even(Run& run) { check_split(run, run.me % 2, 2, (run.pes - run.me % 2 + 1) / 2); }

void shared(Run& run) {
  const Buffer<int> probe(1);
  Members reachable;
  for (int pe = 0; pe < run.pes; ++pe) {
    if (rocshmem_ptr(probe.get(), pe) != nullptr) reachable.push_back(pe);
  }
  check_team(run, ROCSHMEM_TEAM_SHARED, reachable);
}

// Only the even PEs make the second split, which leaves out their first if there are others.
void subset_parent(Run& run) {
  const int evens = (run.pes + 1) / 2;
  const Team parent(ROCSHMEM_TEAM_WORLD, 0, 2, evens);
  check_team(run, parent.get(), strided(0, 2, evens));
  const int start = evens > 1 ? 1 : 0;
  const Team child =
      run.me % 2 == 0 ? Team(parent.get(), start, 1, evens - start) : Team(ROCSHMEM_TEAM_INVALID);
  check_team(run, child.get(), strided(2 * start, 2, evens - start));
}

// Every width, up to one that is too large and is capped.
void grid(Run& run) {
  for (int range = 1; range <= run.pes + 1; ++range) {
    rocshmem_team_t x = ROCSHMEM_TEAM_INVALID;
    rocshmem_team_t y = ROCSHMEM_TEAM_INVALID;
    REQUIRE_SUCCESS(
        rocshmem_team_split_2d(ROCSHMEM_TEAM_WORLD, range, nullptr, 0, &x, nullptr, 0, &y));
    const Team row(x);
    const Team column(y);
    const int width = std::min(range, run.pes);
    const int place = run.me % width;
    check_team(run, x, strided(run.me - place, 1, std::min(width, run.pes - run.me + place)), y);
    check_team(run, y, strided(place, width, (run.pes - place + width - 1) / width), x);
  }
}

}  // namespace

Family teams() {
  // clang-format off
  return {
      {38, "TeamCtxInfra", "Team Ctx Infra test", kAnyPes, many},
      {73, "TeamCtxInfraSingle", "Team Ctx Infra Single test", kAnyPes, single},
      {74, "TeamCtxInfraBlock", "Team Ctx Infra Block test", kAnyPes, halves},
      {75, "TeamCtxInfraOddEven", "Team Ctx Infra Odd-Even test", kAnyPes, odd_and_even},
      {95, "TeamCtxSharedInfra", "Team Ctx Infra Shared test", kAnyPes, shared},
      {98, "TeamCtxSubsetParentInfra", "Team Ctx Infra Subset Parent test", kAnyPes, subset_parent},
      {119, "TeamSplit2D", "Team Split 2D", kAnyPes, grid}};
  // clang-format on
}

}  // namespace functional
