// Small programs for the process tests to start: `PROGRAM SCENARIO [ARGUMENT...]`.
#pragma once

#include <cstdio>
#include <functional>
#include <map>
#include <rocshmem/rocshmem.hpp>
#include <string>
#include <vector>

using namespace rocshmem;

using Arguments = std::vector<std::string>;
using Scenarios = std::map<std::string, std::function<void(const Arguments&)>>;

// Each program defines this.
Scenarios scenarios();

// Ends the job with status 99 unless `condition` holds.
void require(bool condition, const char* what);

// Runs `work` while the process can map nothing more. Small blocks of malloc's are still to be had.
void without_address_space(const std::function<void()>& work);

// Passes a value round the ring, and prints "PE i of n".
void greet();
