// The ROCSHMEM_* and SHMEM_* environment variables.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace anyshmem {

enum class Verbosity { errors, warnings, info };

inline constexpr unsigned kDefaultTeams = 1024;
inline constexpr unsigned kMostTeams = 4096;
inline constexpr std::size_t kDefaultContexts = 1024;
inline constexpr std::size_t kMostContexts = std::size_t{1} << 20;

// Network interfaces, by the start of their names. With none, all but the loopback.
struct Interfaces {
  std::vector<std::string> names;
  bool are_whole_names = false;
  bool are_left_out = false;
};

struct Settings {
  std::optional<std::size_t> heap_size;
  unsigned teams = kDefaultTeams;
  std::size_t contexts = kDefaultContexts;  // In rocshmem_ctx_array.
  bool host_heap = false;
  bool emulate_gpu = false;
  bool forces_network = false;
  bool forbids_network = false;
  std::optional<std::chrono::milliseconds> bootstrap_timeout;
  std::chrono::milliseconds network_timeout = std::chrono::minutes(2);
  std::chrono::milliseconds report_after = std::chrono::seconds(10);
  std::optional<std::chrono::milliseconds> timeout;
  bool is_checked = false;
  std::optional<std::uint64_t> reorder_seed;
  std::string trace_file;
  Interfaces interfaces;
  std::optional<int> ip_version;
  std::string host_id;
  Verbosity verbosity = Verbosity::warnings;
  bool prints_version = false;  // These two in shmem_init.
  bool prints_settings = false;

  // Throws Error, naming the variable and its value. An empty variable counts as unset.
  static Settings from_environment();
  // Passes over a malformed one, which is reported once the PEs have met, in one line for the job.
  static Settings before_meeting();
};

struct Setting {
  const char* name;
  const char* by_default;
  const char* meaning;
  // `text` is trimmed and in lower case. Throws Error, saying what is wrong with it.
  void (*apply)(Settings& settings, std::string_view text);
  bool keeps_case = false;
};

std::span<const Setting> all_settings();
// Its name, value and meaning, in columns.
std::string describe(const Setting& setting);

// `text` in quotes and on one line, whatever it holds.
std::string quote(std::string_view text);

}  // namespace anyshmem
