// The command line and the environment, with the names and defaults of rocSHMEM's driver.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace functional {

// A request that cannot be met. Every PE throws the same one, and PE 0 prints it.
struct Refusal : std::runtime_error {
  static constexpr int kBadUsage = 2;
  static constexpr int kSkipped = 125;

  explicit Refusal(const std::string& reason, int status = kBadUsage)
      : std::runtime_error(reason), status(status) {}

  int status;
};

enum class Memory { heap, host, device, fine, uncached, managed };

inline constexpr int kMaxGroupSize = 1024;

// A count of 0 stands for the default that `usage` gives.
struct Options {
  std::string tests = "0";
  int groups = 1;
  int threads = 64;
  int waves = 0;
  std::size_t largest = std::size_t{1} << 20;
  std::size_t volume = 0;
  int loops = 10;
  int large_loops = 10;
  int warm_up = 10;
  int batch = 0;
  Memory local_memory = Memory::heap;
  bool verify = true;
  int context_options = 4;
  bool atomic_word_per_group = true;
  bool random_gets = false;
  int random_threads = 64;
  int random_run = 64;
  int timeout_seconds = 300;
  bool corrupt = false;
  bool list = false;
  bool help = false;
  bool unique_id = false;
  bool default_stream = false;
  int streams = 0;
};

Options parse_options(const std::vector<std::string>& words);
std::string usage();

// Throws a Refusal that names `what` unless `text` is a whole number in the range.
std::size_t parse_number(const std::string& what, const std::string& text, std::size_t least,
                         std::size_t most);

}  // namespace functional
