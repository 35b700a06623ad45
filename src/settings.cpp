#include "settings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <iomanip>
#include <utility>

#include "error.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

using Text = std::string_view;

Text trim(Text text) {
  constexpr Text kBlank = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

bool is_one_of(Text text, std::initializer_list<Text> words) {
  return std::ranges::contains(words, text);
}

// Splits "1.5 gib" into its number and its unit.
std::pair<double, Text> parse_quantity(Text text, const char* expected) {
  if (text.contains(',')) {
    throw Error("a comma could mark thousands or decimals; write ", expected);
  }
  const bool hex = text.starts_with("0x");
  const char* const last = text.data() + text.size();
  double number = 0;
  const auto [unit, error] =
      std::from_chars(text.data() + (hex ? 2 : 0), last, number,
                      hex ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) {
    throw Error("expected ", expected);
  }
  return {number, trim({unit, last})};
}

std::size_t parse_size(Text text) {
  constexpr const char* kExpected = "a size such as 1048576, 512M or 1.5GiB";
  auto [bytes, unit] = parse_quantity(text, kExpected);
  if (!is_one_of(unit, {"", "b", "byte", "bytes"})) {
    const std::size_t power = Text("kmgt").find(unit.front());
    if (power == Text::npos || !is_one_of(unit.substr(1), {"", "b", "i", "ib"})) {
      throw Error("expected ", kExpected);
    }
    bytes *= std::pow(kKiB, power + 1);
  } else if (bytes != std::floor(bytes)) {
    throw Error("a fraction needs a unit; write ", kExpected);
  }
  if (bytes < 1 || bytes > 0x1p50) throw Error("the size must be from 1 byte to 1024T");
  return static_cast<std::size_t>(std::ceil(bytes));
}

std::chrono::milliseconds parse_duration(Text text) {
  constexpr const char* kExpected = "a time such as 30 (seconds), 500ms or 2min";
  auto [seconds, unit] = parse_quantity(text, kExpected);
  if (unit == "ms") {
    seconds /= 1000;
  } else if (is_one_of(unit, {"m", "min", "mins", "minute", "minutes"})) {
    seconds *= 60;
  } else if (is_one_of(unit, {"h", "hour", "hours"})) {
    seconds *= 3600;
  } else if (!is_one_of(unit, {"", "s", "sec", "secs", "second", "seconds"})) {
    throw Error("expected ", kExpected);
  }
  if (seconds <= 0 || seconds > 1e6) {
    throw Error("the time must be above 0 and at most 1e6 seconds");
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

// OpenSHMEM ignores whatever follows the unit's first letter.
void check_least_size(Text text) {
  constexpr const char* kExpected = "a size such as 1048576, 512M or 1.5G";
  const Text unit = parse_quantity(text, kExpected).second;
  if (!unit.empty() && !Text("bkmgt").contains(unit.front())) throw Error("expected ", kExpected);
}

bool is_off(Text text) { return is_one_of(text, {"0", "off", "no", "false"}); }

bool parse_switch(Text text) {
  if (is_one_of(text, {"1", "on", "yes", "true"})) return true;
  if (is_off(text)) return false;
  throw Error("expected 1 or 0 (or on, off, yes, no, true, false)");
}

std::size_t parse_count(Text text, std::size_t most = SIZE_MAX) {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (end != text.data() + text.size()) throw Error("expected a whole number");
  if (error != std::errc{} || count > most) throw Error("the most is ", most);
  return count;
}

void set_heap_kind(Settings& settings, Text text) {
  settings.host_heap = text == "host";
  if (!is_one_of(text, {"host", "gpu", "uncached", "finegrained", "coarsegrained", "vmm_posix",
                        "vmm_fabric"})) {
    throw Error("expected host or gpu");
  }
}

void set_backend(Settings& settings, Text text) {
  if (text == "gda") throw Error("no backend lets the GPU drive the network yet; use ro");
  if (!is_one_of(text, {"ipc", "ro", "auto"})) throw Error("expected ipc, ro or auto");
  settings.forces_network |= text == "ro";
  settings.forbids_network = text == "ipc";
}

void set_no_mixing(Settings& settings, Text text) {
  // As in rocSHMEM, it means nothing where there is no network to mix with.
  settings.forces_network |= parse_switch(text) && !settings.forbids_network;
}

void set_interfaces(Settings& settings, Text text) {
  const auto take = [&](char mark) {
    const bool is_there = text.starts_with(mark);
    text = trim(text.substr(is_there ? 1 : 0));
    return is_there;
  };
  Interfaces choice;
  choice.are_left_out = take('^');
  choice.are_whole_names = take('=');
  std::istringstream list{std::string(text)};
  for (std::string name; std::getline(list, name, ',');) {
    if (!trim(name).empty()) choice.names.emplace_back(trim(name));
  }
  if (choice.names.empty()) throw Error("expected names of interfaces, such as eth0,ib or ^docker");
  settings.interfaces = std::move(choice);
}

void set_ip_version(Settings& settings, Text text) {
  if (is_one_of(text, {"af_inet", "inet", "ipv4", "4"})) {
    settings.ip_version = 4;
  } else if (is_one_of(text, {"af_inet6", "inet6", "ipv6", "6"})) {
    settings.ip_version = 6;
  } else if (!is_one_of(text, {"af_unspec", "unspec", "auto"})) {
    throw Error("expected AF_INET or AF_INET6");
  }
}

void set_verbosity(Settings& settings, Text text) {
  const Text level =
      trim(text.substr(0, text.find(':')));  // rocSHMEM's suffixes mean nothing here.
  if (is_one_of(level, {"none", "error"})) {
    settings.verbosity = Verbosity::errors;
  } else if (is_one_of(level, {"warn", "warning"})) {
    settings.verbosity = Verbosity::warnings;
  } else if (is_one_of(level, {"env", "version", "info", "api", "trace"})) {
    settings.verbosity = Verbosity::info;
  } else {
    throw Error("expected NONE, ERROR, WARN, ENV, VERSION, INFO, API or TRACE");
  }
}

constexpr std::array kSettings = std::to_array<Setting>({
    {"ROCSHMEM_HEAP_SIZE", "none", "cap on the bytes allocated from each heap, per PE",
     [](Settings& settings, Text text) { settings.heap_size = parse_size(text); }},
    {"ROCSHMEM_HEAP_ALLOCATOR_TYPE", "gpu", "host puts a GPU program's heap in pinned host memory",
     set_heap_kind},
    {"ROCSHMEM_BOOTSTRAP_TIMEOUT", "none",
     "seconds that init waits for the other PEs; 120 with a unique id, 600 across machines",
     [](Settings& settings, Text text) { settings.bootstrap_timeout = parse_duration(text); }},
    {"ROCSHMEM_DEBUG_LEVEL", "WARN", "ERROR hides warnings; INFO describes each PE at init",
     set_verbosity},
    {"ROCSHMEM_REPORT_AFTER", "10", "seconds after which a wait is reported",
     [](Settings& settings, Text text) { settings.report_after = parse_duration(text); }},
    {"ROCSHMEM_TIMEOUT", "none", "seconds after which a wait ends the job",
     [](Settings& settings, Text text) {
       if (!is_one_of(text, {"0", "none", "off", "never"})) settings.timeout = parse_duration(text);
     }},
    {"ROCSHMEM_CHECK", "0",
     "1 checks ranges, scoped calls and teams, on the host and the CPU target",
     [](Settings& settings, Text text) { settings.is_checked = parse_switch(text); }},
    {"ROCSHMEM_REORDER", "off", "a seed from 1 up, to delay and reorder what the model allows",
     [](Settings& settings, Text text) {
       if (is_off(text) || text == "none") return;
       settings.reorder_seed = is_one_of(text, {"on", "yes", "true"}) ? 1 : parse_count(text);
     }},
    {"ROCSHMEM_TRACE", "none", "a file to record host and stream calls in, for Perfetto",
     [](Settings& settings, Text text) { settings.trace_file = text; }, true},
    {"ROCSHMEM_EMULATE_GPU", "0", "1 makes a PE without a GPU take the paths of one with a GPU",
     [](Settings& settings, Text text) { settings.emulate_gpu = parse_switch(text); }},
    {"ROCSHMEM_BACKEND", "auto", "ro uses the network within a machine too; ipc refuses to use it",
     set_backend},
    {"ROCSHMEM_DISABLE_MIXED_IPC", "0", "1 uses the network within a machine too", set_no_mixing},
    {"ROCSHMEM_NETWORK_TIMEOUT", "120", "seconds that a PE may take to answer over the network",
     [](Settings& settings, Text text) { settings.network_timeout = parse_duration(text); }},
    {"ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME", "all", "interfaces on which PE 0 waits for other machines",
     set_interfaces},
    {"ROCSHMEM_BOOTSTRAP_SOCKET_FAMILY", "both", "AF_INET or AF_INET6, for the same",
     set_ip_version},
    {"ROCSHMEM_BOOTSTRAP_HOSTID", "none", "PEs with different ones count as on different machines",
     [](Settings& settings, Text text) { settings.host_id = text; }},
    {"ROCSHMEM_MAX_NUM_TEAMS", "1024", "cap on the teams that a PE has split off, up to 4096",
     [](Settings& settings, Text text) { settings.teams = parse_count(text, kMostTeams); }},
    {"ROCSHMEM_MAX_NUM_CONTEXTS", "1024",
     "least size of rocshmem_ctx_array; other contexts never run out",
     [](Settings& settings, Text text) {
       settings.contexts = std::max(parse_count(text, kMostContexts), kDefaultContexts);
     }},
    {"ROCSHMEM_MAX_NUM_HOST_CONTEXTS", "none", "no effect: contexts never run out",
     [](Settings& /*settings*/, Text text) { parse_count(text); }},
    {"SHMEM_SYMMETRIC_SIZE", "none", "no effect: it is a least size, and the heap grows",
     [](Settings& /*settings*/, Text text) { check_least_size(text); }},
    {"SHMEM_VERSION", "0", "1 has shmem_init print the version",
     [](Settings& settings, Text text) { settings.prints_version = !is_off(text); }},
    {"SHMEM_INFO", "0", "1 has shmem_init print these settings",
     [](Settings& settings, Text text) { settings.prints_settings = !is_off(text); }},
    {"SHMEM_DEBUG", "0", "1 is ROCSHMEM_DEBUG_LEVEL=INFO",
     [](Settings& settings, Text text) {
       if (!is_off(text)) settings.verbosity = Verbosity::info;
     }},
});

// The variable that gives the setting. OpenSHMEM's once started with SMA_.
std::string variable_of(const Setting& setting) {
  constexpr Text kPrefix = "SHMEM_";
  const Text name = setting.name;
  if (!name.starts_with(kPrefix) || std::getenv(setting.name) != nullptr) return setting.name;
  const std::string old_name = concat("SMA_", name.substr(kPrefix.size()));
  return std::getenv(old_name.c_str()) != nullptr ? old_name : setting.name;
}

Settings read_settings(bool is_strict) {
  Settings settings;
  for (const Setting& setting : kSettings) {
    const std::string name = variable_of(setting);
    const char* value = std::getenv(name.c_str());
    std::string text(trim(value == nullptr ? "" : value));
    if (text.empty()) continue;
    for (char& letter : text) {
      if (!setting.keeps_case)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    try {
      setting.apply(settings, text);
    } catch (const Error& error) {
      if (is_strict) throw Error(name, "=", quote(value), ": ", error.what());
    }
  }
  return settings;
}

}  // namespace

std::span<const Setting> all_settings() { return kSettings; }

std::string describe(const Setting& setting) {
  const std::string name = variable_of(setting);
  const char* value = std::getenv(name.c_str());
  return concat(std::left, std::setw(34), name, std::setw(8),
                value == nullptr ? setting.by_default : quote(value), " ", setting.meaning);
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? '?' : letter;
  }
  return quoted + '"';
}

Settings Settings::from_environment() { return read_settings(true); }
Settings Settings::before_meeting() { return read_settings(false); }

}  // namespace anyshmem
