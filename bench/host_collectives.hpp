// Collectives on the host, with floats in warm buffers. A size is what one PE sends to one other.
#pragma once

#include "harness.hpp"

namespace bench {

void run_host_collectives(const Harness& harness);

}  // namespace bench
