#include "options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <string_view>

namespace functional {
namespace {

constexpr std::size_t kMaxCount = 1 << 24;
constexpr std::size_t kMaxBytes = std::size_t{1} << 40;

using Setter = std::function<void(const std::string& name, const std::string& value)>;

struct Setting {
  std::string name;
  std::string value;  // Empty for a flag that takes none.
  std::string meaning;
  Setter set;
};

template <class... Fields>
Setter number(std::size_t least, std::size_t most, Fields&... fields) {
  return [least, most, &fields...](const std::string& name, const std::string& value) {
    ((fields = static_cast<Fields>(parse_number(name, value, least, most))), ...);
  };
}

Setter constant(bool& field, bool value) {
  return [&field, value](const std::string&, const std::string&) { field = value; };
}

Setter memory(Memory& field) {
  return [&field](const std::string& name, const std::string& value) {
    constexpr std::array<std::string_view, 6> kNames{"heap", "host",     "device",
                                                     "fine", "uncached", "managed"};
    const auto* found = std::ranges::find(kNames, value);
    if (found == kNames.end()) {
      throw Refusal(name + " takes heap, host, device, fine, uncached or managed, not \"" + value +
                    '"');
    }
    field = static_cast<Memory>(found - kNames.begin());
  };
}

std::vector<Setting> flags(Options& o) {
  // clang-format off
  return {
      {"-a", "TESTS", "A test's number or name, several with commas between, or all (0)",
       [&o](const std::string&, const std::string& value) { o.tests = value; }},
      {"-w", "N", "Work-groups (1)", number(1, 65535, o.groups)},
      {"-z", "N", "Threads in a work-group (64)", number(1, kMaxGroupSize, o.threads)},
      {"--num-wf", "N", "Waves in a work-group, instead of -z", number(1, 32, o.waves)},
      {"-s", "BYTES", "Largest message (1048576)", number(1, kMaxBytes, o.largest)},
      {"-v", "BYTES", "Largest volume of a loop, instead of -s", number(0, kMaxBytes, o.volume)},
      {"-nloop", "N", "Timed loops (10)", number(1, kMaxCount, o.loops)},
      {"-nlarge", "N", "Timed loops above 32768 bytes (10)", number(1, kMaxCount, o.large_loops)},
      {"-n", "N", "Both of those", number(1, kMaxCount, o.loops, o.large_loops)},
      {"-nskip", "N", "Warm-up loops (10)", number(0, kMaxCount, o.warm_up)},
      {"-batch", "N", "Slots to rotate through, with a quiet at each wrap (the timed loops)",
       number(0, kMaxCount, o.batch)},
      {"-localbuftype", "KIND", "Local operand: heap, host, device, fine, uncached or managed (heap)",
       memory(o.local_memory)},
      {"-noverif", "", "Check no data", constant(o.verify, false)},
      {"-x", "N", "Context options (4)", number(0, 15, o.context_options)},
      {"-m", "0|1", "Atomics meet on one word for the grid, or for each work-group (1)",
       number(0, 1, o.atomic_word_per_group)},
      {"-o", "0|1", "RandomAccess puts, or gets (0)", number(0, 1, o.random_gets)},
      {"-ta", "N", "RandomAccess: active threads in a work-group (64)",
       number(1, kMaxGroupSize, o.random_threads)},
      {"-c", "N", "RandomAccess: threads whose messages are adjacent (64)",
       number(1, kMaxGroupSize, o.random_run)},
      {"-t", "N", "Service threads: no effect, as a PE has one",
       [](const std::string& name, const std::string& value) { parse_number(name, value, 1, kMaxCount); }},
      {"-timeout", "SECONDS", "Limit on each size of a test, or 0 for none (300)",
       number(0, kMaxCount, o.timeout_seconds)},
      {"-corrupt", "", "Flip a bit of what arrives, to show that the checks notice", constant(o.corrupt, true)},
      {"--list", "", "List the tests", constant(o.list, true)},
      {"--help", "", "Print this; so does -h", constant(o.help, true)}};
  // clang-format on
}

std::vector<Setting> variables(Options& o) {
  return {{"TEST_UUID", "0|1", "Start from a unique id (0)", number(0, 1, o.unique_id)},
          {"TEST_NUM_STREAMS", "N", "Streams in stream tests (-w)", number(1, 1024, o.streams)},
          {"TEST_USE_DEFAULT_STREAM", "0|1", "Use the default stream for each of them (0)",
           number(0, 1, o.default_stream)}};
}

std::string describe(const std::vector<Setting>& settings, char separator) {
  std::string text;
  for (const Setting& setting : settings) {
    std::string form = setting.name + separator + setting.value;
    form.resize(29, ' ');
    text += "  " + form + setting.meaning + '\n';
  }
  return text;
}

}  // namespace

std::size_t parse_number(const std::string& what, const std::string& text, std::size_t least,
                         std::size_t most) {
  std::size_t value = 0;
  const char* end = text.data() + text.size();
  const auto [last, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || last != end || value < least || value > most) {
    throw Refusal(what + " takes a whole number from " + std::to_string(least) + " to " +
                  std::to_string(most) + ", not \"" + text + '"');
  }
  return value;
}

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  const std::vector<Setting> known = flags(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto flag = std::ranges::find(known, *word == "-h" ? "--help" : *word, &Setting::name);
    if (flag == known.end()) throw Refusal("\"" + *word + "\" is not a flag; --help lists them");
    if (!flag->value.empty() && ++word == words.end()) throw Refusal(flag->name + " needs a value");
    flag->set(flag->name, *word);
  }
  for (const Setting& variable : variables(options)) {
    const char* value = std::getenv(variable.name.c_str());
    if (value != nullptr && *value != '\0') variable.set(variable.name, value);
  }
  return options;
}

std::string usage() {
  Options unused;
  return "Usage: [SLR_NP=PES | LAUNCHER] rocshmem_functional_tests [FLAG...]\n\n" +
         describe(flags(unused), ' ') + '\n' + describe(variables(unused), '=');
}

}  // namespace functional
