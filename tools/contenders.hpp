// The programs that `anyshmem bench` compares, and how each is started.
#pragma once

#include "bench.hpp"
#include "machine.hpp"
#include "process.hpp"

namespace anyshmem::tool {

inline constexpr const char* kOurName = "AnySHMEM";

struct Contender {
  std::string name;
  // In the examples suite, `{}` in its file name stands for the example.
  std::filesystem::path program;
  std::vector<std::string> launcher;  // Empty for a script that starts its own PEs.
  Environment environment{};
  std::function<void()> prepare{};
};

// Ours first, then the peers that were built.
std::vector<Contender> contenders(const std::string& suite, const BenchOptions& options, int pes,
                                  GpuCount gpus);

std::filesystem::path program_for(const Contender& contender, const std::string& example);

}  // namespace anyshmem::tool
