// Host collectives whose members make different calls.
#include "cases.hpp"

namespace {

// Either PE may be the one to say so.
Case differ(const std::string& first, const std::string& shown_first, const std::string& second,
            const std::string& shown_second, const std::string& team = "ROCSHMEM_TEAM_WORLD") {
  const std::string one = "PE 0 called " + shown_first;
  const std::string other = "PE [1-9] called " + shown_second;
  return {"2 " + first + " " + second,
          1,
          {"PE [0-9]: rocshmem_[a-z_]+: the PEs (disagree|disagreed earlier) on " + team + ": (" +
           one + ", but " + other + "|" + other + ", but " + one + ")"}};
}

// No PE gets through these.
std::vector<Case> blocking_cases() {
  const auto malloc_of = [](const std::string& bytes) {
    return "rocshmem_malloc of " + bytes + " bytes in the host heap";
  };
  const std::string a_free = "rocshmem_free of the block at offset [0-9]+ of the host heap";
  const auto sum_of = [](const std::string& bytes) {
    return "a reduce of " + bytes + R"( bytes \(sum of int64\))";
  };
  return {
      differ("malloc:100,passed", malloc_of("100"), "malloc:200,passed", malloc_of("200")),
      differ("malloc:100,passed", malloc_of("100"), "calloc:100,passed",
             "rocshmem_calloc of 100 bytes in the host heap"),
      differ("free:0,passed", a_free, "free:1,passed", a_free),
      differ("malloc:8,passed", malloc_of("8"), "barrier,passed", "a barrier"),
      differ("barrier,passed", "a barrier", "nothing", "rocshmem_finalize"),
      differ("split,passed", "a team split", "barrier,passed", "a barrier"),
      differ("sum:1,passed", sum_of("8"), "sum:2,passed", sum_of("16")),
      differ("sum:2,passed", sum_of("16"), "sum:500,passed", sum_of("4000")),
      differ("sum:400,passed", sum_of("3200"), "max:400,passed",
             R"(a reduce of 3200 bytes \(max of int64\))"),
      differ("fcollect:1,passed", "an fcollect of 8 bytes", "barrier,passed", "a barrier"),
      differ("broadcast:1:1,passed", "a broadcast of 8 bytes from root 1", "broadcast:1:0,passed",
             "a broadcast of 8 bytes from root 0"),
      differ("broadcast:5:0,passed", "a broadcast of 40 bytes from root 0", "broadcast:5:1,passed",
             "a broadcast of 40 bytes from root 1"),
      differ("broadcast:500:0,passed", "a broadcast of 4000 bytes from root 0",
             "broadcast:500:1,passed", "a broadcast of 4000 bytes from root 1"),
      differ("set_sum:1,passed", sum_of("8"), "set_sum:2,passed", sum_of("16"),
             "the team of PEs 0, 1"),
      differ("sum:0,hang", sum_of("0"), "sum:1,passed", sum_of("8")),
  };
}

TEST(Disagreements, EndTheJobShowingBothCalls) { expect_all({}, blocking_cases()); }
TEST(FarDisagreements, EndTheJobShowingBothCalls) {
  expect_among({"ROCSHMEM_BACKEND=ro"}, blocking_cases());
}

TEST(Disagreements, OfOnePeAmongManyAreFound) {
  expect_all({}, {{"5 malloc:8 malloc:8 malloc:8 malloc:999 malloc:8",
                   1,
                   {".* the PEs disagree .*PE 3 called rocshmem_malloc of 999 bytes.*"}}});
}

TEST(FarDisagreements, OfOnePeOrMachineAmongManyAreFound) {
  const Lines found{".* the PEs disagree .*PE [23] called rocshmem_malloc of 999 bytes.*"};
  expect_among({"", R"("$IN_PAIRS")"},
               {{"6 malloc:8 malloc:8 malloc:8 malloc:999 malloc:8", 1, found},
                {"6 malloc:8 malloc:8 malloc:999 malloc:999 malloc:8", 1, found}});
}

// A small broadcast's root waits for nobody.
TEST(Disagreements, AfterWhichNobodyWaitsAreFoundToo) {
  const std::string from = "a broadcast of 8 bytes from root ";
  const std::string copy = "the team of PEs 0, 1";
  expect_all(
      {}, {
              differ("broadcast:1:0", from + "0", "broadcast:1:1", from + "1"),
              differ("broadcast:1:0,hang", from + "0", "nap:200,broadcast:1:1,passed", from + "1"),
              differ("broadcast:1:0,broadcast:2:0,broadcast:3:0,hang", from + "0",
                     "broadcast:2:0,passed", "a broadcast of 16 bytes from root 0"),
              differ("broadcast:1:0,barrier,passed", from + "0", "broadcast:0:0,barrier,passed",
                     "a broadcast of 0 bytes from root 0"),
              differ("copy_broadcast:1:0", from + "0", "copy_broadcast:0:0",
                     "a broadcast of 0 bytes from root 0", copy),
              differ("copy_broadcast:1:0,destroy_copy", from + "0",
                     "copy_broadcast:1:1,destroy_copy", from + "1", copy),
          });
}

TEST(Disagreements, SizesThatGiveOneBlockAreNone) {
  expect_all({}, {{"2 malloc:1,nap:500,sync malloc:128,barrier", 0}});
}

}  // namespace
