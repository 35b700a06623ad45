#include "net/network.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "rows.hpp"
#include "timeout.hpp"

namespace anyshmem {
namespace {

using testing::ElementsAre;

// Each step's offset, rows and stride, after these puts of 8 bytes.
std::vector<std::array<long, 3>> steps_after(
    const std::vector<std::pair<int, int>>& offsets_and_bursts) {
  Request batch;
  for (const auto& [offset, burst] : offsets_and_bursts) {
    batch.add({Step::put, kHostHeap, 0, 0, 1, 1, 1, 8, 1, static_cast<std::uint64_t>(offset), 0},
              {}, burst);
  }
  std::vector<std::array<long, 3>> steps;
  Step step{};
  for (std::size_t at = 0; at < batch.steps().bytes; at += sizeof step + step.bytes()) {
    std::memcpy(&step, batch.steps().start + at, sizeof step);
    steps.push_back({static_cast<long>(step.offset), static_cast<long>(step.rows), step.stride});
  }
  return steps;
}

using Row = std::array<long, 3>;

TEST(Network, TheEvenlySpacedPutsOfABurstBecomeOneStep) {
  EXPECT_THAT(steps_after({{0, 1}, {8, 1}, {16, 1}}), ElementsAre(Row{0, 3, 8}));
  EXPECT_THAT(steps_after({{0, 1}, {64, 1}, {128, 1}, {136, 1}}),
              ElementsAre(Row{0, 3, 64}, Row{136, 1, 0}));
}

TEST(Network, PutsThatMayBeOrderedOrOverlapStayApart) {
  EXPECT_THAT(steps_after({{0, 0}, {8, 0}}), testing::SizeIs(2));
  EXPECT_THAT(steps_after({{0, 1}, {8, 2}}), testing::SizeIs(2));
  EXPECT_THAT(steps_after({{8, 1}, {8, 1}, {12, 1}, {0, 1}}), testing::SizeIs(4));
}

TEST(Network, AFollowerTakesEffectAfterItsLeaderInAnyOrderOfArrival) {
  // From each of two senders, 3 follows 1 and 4 follows 2.
  std::vector<Header> requests;
  for (const int sender : {0, 1}) {
    for (const unsigned number : {1, 2, 3, 4}) {
      requests.push_back({{}, Header::batch, 1, sender, 0, {}, number, 0, number > 2 ? 2U : 0});
    }
  }
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::ranges::shuffle(requests, random);
    Followers followers;
    std::set<std::pair<int, std::uint64_t>> done;
    for (Header request : requests) {
      const bool must_wait =
          request.behind != 0 && !done.contains({request.sender, request.leader()});
      ASSERT_EQ(followers.is_early(request), must_wait);
      if (must_wait) followers.keep(request, "steps");
      for (bool runs = !must_wait; runs;) {
        done.emplace(request.sender, request.number);
        const auto next = followers.release(request);
        runs = next.has_value();
        if (!next) continue;
        ASSERT_EQ(std::tuple(next->header.sender, next->header.leader(), next->body),
                  std::tuple(request.sender, request.number, "steps"));
        request = next->header;
      }
    }
    ASSERT_EQ(done.size(), requests.size());
  }
}

TEST(Network, RowsOfAnyAlignmentAreCopiedAndNothingElse) {
  constexpr std::size_t kRows = 5;
  using Bytes = std::array<char, 96>;
  alignas(8) Bytes source{};
  std::ranges::iota(source, char{1});
  for (int run = 1; run <= 9; ++run) {
    for (int choice = 0; choice < 8 * 8 * 5; ++choice) {
      const int to = choice % 8;
      const int from = choice / 8 % 8;
      const Axis rows{kRows, run + choice / 64, run};
      alignas(8) Bytes dest{};
      Bytes expected{};
      for (std::size_t row = 0; row < kRows; ++row)
        std::copy_n(&source[from + row * rows.from], run, &expected[to + row * rows.to]);
      copy_rows_on_host(&dest[to], &source[from], run, rows);
      ASSERT_EQ(dest, expected) << run << " bytes, choice " << choice;
    }
  }
}

TEST(Network, ATeamIsCutAtTheMachines) {
  const std::vector<Machine> machines{{0, 4, 0, 0, {}}, {4, 1, 0, 0, {}}, {5, 6, 0, 0, {}}};
  std::vector<Row> parts;
  for_each_machine(machines, {1, 2, 5},
                   [&](Members part) { parts.push_back({part.start, part.stride, part.size}); });
  EXPECT_THAT(parts, ElementsAre(Row{1, 2, 2}, Row{5, 2, 3}));
}

TEST(Network, TheLargestJobFitsInHandlesAndAddresses) {
  const Handle all = Handle::make(Handle::kMaxSlots - 1, {0, 1, kMaxPes}, kMaxPes - 1);
  EXPECT_EQ(all.members(kMaxPes).size, kMaxPes);
  EXPECT_EQ(all.slot(), Handle::kMaxSlots - 1);
  EXPECT_EQ(Handle::make(5, {0, kMaxPes - 1, 2}, 1).pe(1), kMaxPes - 1);

  const FarAddress place =
      FarAddress::of(FarAddress{kMaxPes - 1, kRegistered, 1UL << 47}.pointer());
  EXPECT_EQ(std::tuple(place.pe, place.segment, place.offset),
            std::tuple(kMaxPes - 1, kRegistered, 1UL << 47));
}

TEST(Timeouts, AreOnesThatTheSystemTakes) {
  const auto parts = [](long nanoseconds) {
    const timespec time = to_timespec(std::chrono::nanoseconds(nanoseconds));
    return std::array{time.tv_sec, time.tv_nsec};
  };
  EXPECT_THAT(parts(-17), ElementsAre(0, 0));
  EXPECT_THAT(parts(999'999'999), ElementsAre(0, 999'999'999));
  EXPECT_THAT(parts(2'000'000'005), ElementsAre(2, 5));
}

}  // namespace
}  // namespace anyshmem
