// A program whose PEs each do as told: `deeds SCRIPT...`, with a script for each PE, and the last
// for any further ones. A script is deeds with commas between them, each NAME[:NUMBER[:NUMBER]].
// A PE that gets to the end of its script finalizes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <rocshmem/rocshmem.hpp>
#include <string>

using namespace rocshmem;

// What every PE has set up before its script. Blocks are zeros.
struct Props {
  static constexpr int kWords = 1024;

  long* words;
  long* spare;
  long* freed;
  rocshmem_team_t odd;   // Of the odd PEs.
  rocshmem_team_t copy;  // Of the world.
};

using Deeds = std::map<std::string, std::function<void(const Props&, int, int)>>;

Deeds host_deeds();
Deeds kernel_deeds();
Deeds checked_deeds();

// Prints a line at once.
void say(const std::string& line);

// Waits for this PE's kernels, and ends the job if one has failed.
void finish_kernels();
