#include "heap/machine_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "error.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

namespace fs = std::filesystem;

// The number after `key` at the start of a line, or with no key the file's first word.
std::optional<std::size_t> read_number(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

fs::path own_control_group() {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("0::")) return line.substr(3);
  }
  return "/";
}

}  // namespace

std::size_t installed_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::size_t available_memory() {
  std::size_t available =
      read_number("/proc/meminfo", "MemAvailable:").value_or(installed_memory() / kKiB) * kKiB;
  fs::path group = "/sys/fs/cgroup";
  for (const fs::path& step : own_control_group()) {
    group /= step.relative_path();
    const std::optional<std::size_t> limit = read_number(group / "memory.max");
    if (!limit) continue;
    // The rest of its use is cache, which the kernel gives back.
    const std::size_t used = read_number(group / "memory.stat", "anon").value_or(0) +
                             read_number(group / "memory.stat", "shmem").value_or(0);
    available = std::min(available, *limit - std::min(*limit, used));
  }
  return available;
}

std::string in_mebibytes(std::size_t bytes) { return concat(round_up(bytes, kMiB) / kMiB, " MiB"); }

}  // namespace anyshmem
