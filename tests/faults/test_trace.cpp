// ROCSHMEM_TRACE.
#include <map>
#include <nlohmann/json.hpp>

#include "cases.hpp"

namespace {

// Each call as "PE TRACK NAME", with its arguments if it ended.
Lines calls_in(const std::string& job, int status, const std::string& settings = "") {
  const Outcome outcome = sh("echo earlier >'My Trace.json'; " +
                             Start{settings + " ROCSHMEM_TRACE='My Trace.json'"}.command(job) +
                             R"(; status=$?; tr -d '\n' <'My Trace.json'; exit $status)");
  EXPECT_EQ(outcome.status, status);
  using Track = std::pair<int, int>;
  std::map<Track, std::string> names;
  std::map<Track, std::size_t> open;
  std::map<Track, double> times;
  Lines calls;
  for (const auto& event : nlohmann::json::parse(outcome.output.at(0))) {
    const Track track(event.value("pid", 0), event.value("tid", 0));
    if (event["ph"] == "M") {
      names[track] = event["args"]["name"].get<std::string>().substr(0, 6);
      continue;
    }
    EXPECT_GE(event["ts"], std::exchange(times[track], event["ts"]));
    if (event["ph"] == "B") {
      EXPECT_TRUE(open.emplace(track, calls.size()).second);
      calls.push_back(std::to_string(track.first) + " " + names.at(track) + " " +
                      event["name"].get<std::string>());
    } else {
      calls.at(open.at(track)) += " " + event["args"].dump();
      open.erase(track);
    }
  }
  return calls;
}

TEST(Trace, HoldsEveryPesHostAndStreamCalls) {
  EXPECT_THAT(
      calls_in("2 put:0:100,sum:4,stream_put:64:1,stream_barrier sum:4,stream_barrier", 0),
      testing::IsSupersetOf({R"(0 main rocshmem_calloc {"bytes":8192})",
                             R"(0 main rocshmem_long_put {"bytes":800,"pe":0})",
                             R"(1 main rocshmem_ctx_long_sum_reduce {"bytes":32})",
                             R"(0 main rocshmem_putmem_on_stream {"bytes":64,"pe":1})",
                             "0 stream rocshmem_putmem_on_stream {}",
                             "1 stream rocshmem_barrier_all_on_stream {}",
                             "0 main rocshmem_finalize {}", "1 main rocshmem_finalize {}"}));
}

TEST(Trace, OfAJobThatFailsShowsTheCallsThatDidNotEnd) {
  EXPECT_THAT(calls_in("2 barrier stream_wait:5,finish", 1, "ROCSHMEM_TIMEOUT=0.3"),
              testing::IsSupersetOf({"0 main rocshmem_barrier_all",
                                     "1 stream rocshmem_signal_wait_until_on_stream"}));
}

TEST(Trace, OfAJobThatDoesNotFinalizeIsWhole) {
  EXPECT_THAT(
      calls_in("2 barrier,exit", 0),
      testing::IsSupersetOf({"0 main rocshmem_barrier_all {}", "1 main rocshmem_barrier_all {}"}));
}

TEST(Trace, AFileThatCannotBeWrittenIsNamed) {
  expect_all(
      {"ROCSHMEM_TRACE=no/such.json"},
      {{"2 nothing",
        1,
        {R"(PE [01]: rocshmem_init: ROCSHMEM_TRACE="no/such.json": on PE 0, open: No such file or directory)"}}});
}

}  // namespace
