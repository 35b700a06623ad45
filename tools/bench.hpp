// anyshmem bench: runs each contender's build of the benchmark in turn, and compares them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace anyshmem::tool {

struct BenchOptions {
  std::vector<int> pe_counts{2};
  int rounds = 3;
  bool quick = false;
  std::vector<std::string> suites;
  std::string only;
  std::vector<std::size_t> sizes;
  std::string json;
  std::filesystem::path charts;
};

int bench(const BenchOptions& options);

}  // namespace anyshmem::tool
