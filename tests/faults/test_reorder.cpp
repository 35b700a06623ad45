// ROCSHMEM_REORDER makes a program fail that lacks a fence or a quiet.
#include <format>

#include "cases.hpp"

namespace {

// One at a time: a PE that is kept off its core for milliseconds sees everything in place.
int count_stale(const std::string& job, int seeds) {
  int stale = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Outcome outcome = sh(Start{"ROCSHMEM_REORDER=" + std::to_string(seed)}.command(job));
    EXPECT_EQ(outcome.status, 0) << job;
    EXPECT_THAT(outcome.output, ElementsAre(MatchesRegex("fresh|stale"))) << job;
    stale += outcome.output == Lines{"stale"} ? 1 : 0;
  }
  return stale;
}

TEST(Reorder, ExposesWhatIsMissingAndNothingElse) {
  // The sender's number says whether it has the fence or quiet.
  const std::vector<std::pair<std::string, std::string>> programs{
      {"send", ",nap:20 wait:0,look"},
      {"send", " wait:0,look"},
      {"kernel_send", ",finish wait:0,look"},
      {"send_and_sync", ",nap:20 sync,look"},
      {"send_and_reuse", " barrier,look"},
      {"fetch", " nothing"},
      {"fetch_word", " nothing"}};
  for (const auto& [sender, rest] : programs) {
    EXPECT_GT(count_stale(std::format("2 {}:0{}", sender, rest), 8), 0) << sender << rest;
    EXPECT_EQ(count_stale(std::format("2 {}:1{}", sender, rest), 4), 0) << sender << rest;
  }
}

TEST(Reorder, AFenceOrdersAPlainStoreToo) {
  EXPECT_EQ(count_stale("2 send_and_store,nap:20 wait:0,look", 4), 0);
}

TEST(Reorder, APeThatExitsDeliversFirst) {
  EXPECT_EQ(count_stale("2 send:1,exit wait:0,look,exit", 2), 0);
}

TEST(Reorder, IsRefusedWithAGpu) {
  expect_all({"ROCSHMEM_REORDER=1 ROCSHMEM_EMULATE_GPU=1"},
             {{"1 nothing",
               1,
               {"PE 0: rocshmem_init: ROCSHMEM_REORDER is for the host and the CPU target on one "
                "machine, but this job has a GPU"}}});
}

}  // namespace
