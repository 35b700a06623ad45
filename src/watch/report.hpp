// Reads the job's long waits. Each function takes every PE that is not simply running, in order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "watch/standing.hpp"

namespace anyshmem {

using Standings = std::vector<Standing>;

// Who waits for what. Each line starts with a line break.
std::string describe_waits(const Standings& standings, int n_pes);

// Why the job cannot end, if a PE waits for one that has exited or is in finalize.
struct Abandonment {
  int leaver;
  int waiter;
};
std::optional<Abandonment> find_abandonment(const Standings& standings, int n_pes);

// Null for a PE that is simply running.
const Standing* standing_of(const Standings& standings, int pe);

}  // namespace anyshmem
