// anyshmem run: starts a job on this machine, and sees it to its end.
#pragma once

#include <string>
#include <vector>

namespace anyshmem::tool {

struct RunOptions {
  int n_pes = 1;
  bool bind = true;
  bool mps = true;
  std::vector<std::string> command;
};

// Returns the status of the first PE to fail, or 0.
int run(const RunOptions& options);

}  // namespace anyshmem::tool
