// What allocations and splits cost while few or many others are live.
#pragma once

#include <array>

#include "teams.hpp"

namespace bench {

// The rows follow each other on the same blocks, so all of them run if one is wanted.
inline void run_among_blocks(const Harness& harness, int count) {
  const std::string among = " among " + std::to_string(count);
  const std::array names{"malloc" + among, "free alternate" + among, "align past gaps" + among,
                         "free and merge" + among};
  if (std::ranges::none_of(names, [&](const std::string& name) { return harness.wants(name); }))
    return;
  std::vector<void*> blocks(count);
  const auto row = [&](const std::string& name, int repeats, auto step) {
    const double microseconds = time_on_host(0, repeats, step);
    harness.require(std::ranges::count(blocks, nullptr) == 0, name);
    if (harness.wants(name)) harness.report(name, 0, microseconds);
  };
  row(names[0], count, [&](int i) { blocks[i] = LIB(malloc)(128); });
  row(names[1], count / 2, [&](int i) { LIB(free)(blocks[2 * i]); });
  // Every gap has the right size, and nearly all are in the wrong place.
  row(names[2], count / 2, [&](int i) { blocks[2 * i] = LIB(align)(1024, 128); });
  row(names[3], count, [&](int i) { LIB(free)(blocks[i]); });
}

inline void run_among_teams(const Harness& harness, int count) {
  const std::string name = "team split + destroy among " + std::to_string(count);
  if (!harness.wants(name)) return;
  std::vector<LIB(team_t)> others(count - 1);
  for (LIB(team_t) & team : others) {
    LIB(team_split_strided)(LIB_CONSTANT(TEAM_WORLD), 0, 1, LIB(n_pes)(), nullptr, 0, &team);
  }
  run_teams(harness, 2000, name);
  for (LIB(team_t) team : others) LIB(team_destroy)(team);
}

inline void run_crowds(const Harness& harness) {
  if (harness.is_on_network()) return;
  run_among_blocks(harness, 1000);
  run_among_teams(harness, 16);
  if (harness.is_quick()) return;
  run_among_blocks(harness, 100000);
  run_among_teams(harness, 1024);
}

}  // namespace bench
