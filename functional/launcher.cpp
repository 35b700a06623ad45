// rocshmem_functional_tests: becomes the build of the driver that suits this machine, under
// `anyshmem run` if SLR_NP asks for PEs.
#include <unistd.h>

#include <anyshmem/view.hpp>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "bootstrap/member.hpp"
#include "machine.hpp"
#include "options.hpp"

namespace functional {
namespace {

namespace fs = std::filesystem;

fs::path choose_program(const fs::path& prefix) {
  const anyshmem::tool::GpuCount gpus = anyshmem::tool::count_gpus();
  for (const auto& [flavour, devices] : {std::pair("functional_cuda", gpus.nvidia),
                                         {"functional_hip", gpus.amd},
                                         {"functional_cpu64", 1}}) {
    fs::path program = prefix / "libexec/anyshmem" / flavour;
    if (devices != 0 && fs::exists(program)) return program;
  }
  throw Refusal("built neither for a GPU that is here nor for the CPU target; see anyshmem info",
                Refusal::kSkipped);
}

[[noreturn]] void become_driver(std::vector<std::string> words) {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  words.front() = choose_program(prefix);
  const char* pes = std::getenv("SLR_NP");
  if (pes != nullptr && *pes != '\0' && !anyshmem::launcher_rank()) {
    parse_number("SLR_NP", pes, 1, anyshmem::kMaxNearPes);
    parse_options({words.begin() + 1, words.end()});  // A bad flag then starts no job.
    words.insert(words.begin(), {prefix / "bin/anyshmem", "run", "-n", pes});
  }
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  execv(pointers.front(), pointers.data());
  throw Refusal("cannot run " + words.front() + ": " + std::strerror(errno));
}

}  // namespace
}  // namespace functional

int main(int argc, char** argv) {
  try {
    functional::become_driver({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rocshmem_functional_tests: %s\n", error.what());
    const auto* refusal = dynamic_cast<const functional::Refusal*>(&error);
    return refusal == nullptr ? 1 : refusal->status;
  }
}
