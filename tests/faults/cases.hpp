// Runs the deeds program. Its jobs mostly sleep, so several go at once.
#pragma once

#include <deque>
#include <future>

#include "../process/shell.hpp"

struct Case {
  std::string job;  // The number of PEs, and their scripts.
  int status;
  Lines errors{};  // Regular expressions for what follows "anyshmem: ".
  Lines output{};
};

inline bool is_on_gpu() { return std::getenv("ON_GPU") != nullptr; }

// `launcher` is followed by the number of PEs, and that by `wrapper` and the program.
struct Start {
  std::string settings{};
  std::string wrapper{};
  std::string launcher = R"("$ANYSHMEM" run -n )";

  std::string command(const std::string& job) const {
    const std::size_t space = job.find(' ');
    return settings + " " + launcher + job.substr(0, space) + " " + wrapper + R"( "$DEEDS")" +
           job.substr(space);
  }
};

// Calls `check(case, outcome)`.
template <class Check>
void run_cases(const Start& start, const std::vector<Case>& cases, Check check) {
  const std::size_t most_at_once = is_on_gpu() ? 2 : 5;
  std::deque<std::future<Outcome>> running;
  for (std::size_t begun = 0, ended = 0; ended < cases.size(); ++ended, running.pop_front()) {
    while (begun < cases.size() && running.size() < most_at_once) {
      running.push_back(std::async(std::launch::async, sh, start.command(cases[begun++].job)));
    }
    SCOPED_TRACE(cases[ended].job);
    const Outcome outcome = running.front().get();
    EXPECT_EQ(outcome.status, cases[ended].status) << testing::PrintToString(outcome.errors);
    EXPECT_EQ(outcome.output, cases[ended].output);
    check(cases[ended], outcome);
  }
}

inline std::vector<testing::Matcher<std::string>> patterns_of(const Case& expected) {
  std::vector<testing::Matcher<std::string>> patterns;
  for (const std::string& line : expected.errors)
    patterns.push_back(MatchesRegex("anyshmem: +" + line));
  return patterns;
}

// The errors are those lines and no others.
inline void expect_all(const Start& start, const std::vector<Case>& cases) {
  run_cases(start, cases, [](const Case& expected, const Outcome& outcome) {
    EXPECT_THAT(outcome.errors, testing::ElementsAreArray(patterns_of(expected)));
  });
}

// For when a launcher or another machine has its say too.
inline void expect_among(const Start& start, const std::vector<Case>& cases) {
  run_cases(start, cases, [](const Case& expected, const Outcome& outcome) {
    EXPECT_THAT(outcome.errors, testing::IsSupersetOf(patterns_of(expected)));
  });
}
