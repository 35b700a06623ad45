// The cores and GPUs that this process may use.
#pragma once

#include <sched.h>

#include <vector>

namespace anyshmem::tool {

// One set of cores for each PE: an equal share of neighbours, so that a PE's own threads have room.
// Empty if there are more PEs than cores, where the scheduler does better.
std::vector<cpu_set_t> share_cores(int n_pes);

int count_cores();

struct GpuCount {
  int nvidia = 0;
  int amd = 0;
};

GpuCount count_gpus();

}  // namespace anyshmem::tool
