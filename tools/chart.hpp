// A suite's results as one picture.
#pragma once

#include <span>

#include "results.hpp"

namespace anyshmem::tool {

// SVG with a line for each operation, and on it a dot for each size and number of PEs: on the left
// our speed against the fastest peer, and on the right against the floor.
std::string chart_of(const std::string& suite, std::span<const Results> heats);

}  // namespace anyshmem::tool
