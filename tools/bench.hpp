// anyshmem bench: runs each contender's build of the benchmark in turn, and compares them.
#pragma once

#include <string>
#include <vector>

namespace anyshmem::tool {

struct BenchOptions {
  int n_pes = 2;
  int rounds = 3;
  bool quick = false;
  std::vector<std::string> suites;
  std::string only;
  std::string json;
};

int bench(const BenchOptions& options);

}  // namespace anyshmem::tool
