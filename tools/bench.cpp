#include "bench.hpp"

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <format>
#include <fstream>
#include <iostream>

#include "chart.hpp"
#include "contenders.hpp"
#include "keeper.hpp"
#include "mps.hpp"
#include "results.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

using Words = std::vector<std::string>;

struct Example {
  std::string row;
  std::string program;
  Words options;          // For a GPU. The defaults suit the CPU target.
  Words floor_options{};  // Added to those, they leave only the work that no library can save.
};

std::vector<Example> examples() {
  const auto moe = [](const char* tokens, const char* rounds) -> Example {
    return {concat("moe, ", tokens, " tokens"),
            "moe",
            {"--tokens", tokens, "--hidden", "7168", "--top", "8", "--experts", "32", "--rounds",
             rounds},
            {"--sent", "8"}};
  };
  return {moe("128", "200"),
          moe("4096", "20"),
          {"halo", "halo", {"--rows", "512", "--columns", "2048", "--groups", "16"}},
          {"random access", "random_access", {"--words", "4194304", "--updates", "8388608"}}};
}

// The number before " us" in an example's line.
std::string time_in(const std::string& output) {
  const std::size_t end = output.rfind(" us");
  if (end == std::string::npos) return "";
  const std::size_t start = output.rfind(' ', end - 1) + 1;
  return output.substr(start, end - start);
}

// One suite, at one number of PEs.
class Heat {
 public:
  Heat(const BenchOptions& options, const Signals& signals, std::string suite, int pes,
       GpuCount gpus)
      : options_(options),
        signals_(signals),
        suite_(std::move(suite)),
        pes_(pes),
        uses_gpu_(gpus.nvidia + gpus.amd != 0 && (suite_ == "gpu" || suite_ == "examples")),
        contenders_(contenders(suite_, options, pes, gpus)),
        mps_(MpsDaemon::start_if_needed(pes, uses_gpu_ ? gpus.nvidia : 0)) {}

  Results run() {
    Words names;
    std::ranges::transform(contenders_, std::back_inserter(names), &Contender::name);
    Results results(names, pes_);
    for (int round = 1; round <= options_.rounds; ++round) {
      for (const Contender& contender : contenders_) {
        std::cerr << std::format("{} suite, {} PEs, round {} of {}: {}\n", suite_, pes_, round,
                                 options_.rounds, contender.name);
        results.add(contender.name,
                    suite_ == "examples" ? run_examples(contender) : run_suite(contender));
      }
    }
    return results;
  }

 private:
  // Both return the lines that bench/harness.hpp describes.
  std::string run_suite(const Contender& contender) const {
    Words arguments{options_.quick ? "quick" : suite_ == "net" ? "net" : "full", options_.only};
    for (const std::size_t size : options_.sizes) arguments.push_back(std::to_string(size));
    std::string lines = output_of(contender, contender.program, arguments);
    if (const std::string row = "launch to exit"; suite_ == "host" && row.contains(options_.only)) {
      const auto start = std::chrono::steady_clock::now();
      output_of(contender, contender.program, {"quick", "no row at all", "1"});
      const std::chrono::duration<double, std::micro> taken =
          std::chrono::steady_clock::now() - start;
      lines += std::format("{}\t0\t{}\n", row, taken.count());
    }
    return lines;
  }

  std::string run_examples(const Contender& contender) const {
    std::string lines;
    const bool is_full = uses_gpu_ && !options_.quick;
    for (const Example& example : examples()) {
      if (!example.row.contains(options_.only)) continue;
      Words options = is_full ? example.options : Words{};
      const auto run = [&](const char* ending) {
        const std::string time =
            time_in(output_of(contender, program_for(contender, example.program), options));
        if (time.empty()) return;
        lines +=
            std::format("{}\t0\t{}{}\n", is_full ? example.row : example.program, time, ending);
      };
      run("");
      if (contender.name != kOurName || example.floor_options.empty()) continue;
      options.append_range(example.floor_options);
      run("\tfloor");
    }
    return lines;
  }

  Words command_for(const Contender& contender, const std::filesystem::path& program) const {
    const std::string pes = std::to_string(pes_);
    if (contender.launcher.empty()) return {"python3", program, pes};
    Words words = contender.launcher;
    words.insert(words.end(), {"-n", pes});
    if (program.extension() == ".py") words.emplace_back("python3");
    words.push_back(program);
    return words;
  }

  std::string output_of(const Contender& contender, const std::filesystem::path& program,
                        const Words& arguments) const {
    Pipe pipe;
    const Descriptor null = open_null();
    Command command{command_for(contender, program),
                    mps_ ? mps_->client_environment() : Environment{},
                    {null.get(), pipe.writer.get(), STDERR_FILENO},
                    contender.prepare};
    command.words.insert(command.words.end(), arguments.begin(), arguments.end());
    command.environment.insert(contender.environment.begin(), contender.environment.end());
    const pid_t child = spawn(command);
    pipe.writer = {};

    std::string output;
    for (std::array<char, 4096> buffer{};;) {
      std::array<pollfd, 2> watched{{{pipe.reader.get(), POLLIN, 0}, {signals_.fd(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), -1);
      if (watched[1].revents != 0 && signals_.next().number != SIGCHLD) {
        kill(child, SIGTERM);
        wait_for(child);
        throw Error("interrupted");
      }
      if (watched[0].revents == 0) continue;
      const ssize_t bytes = check(read(pipe.reader.get(), buffer.data(), buffer.size()), "read");
      if (bytes == 0) break;
      output.append(buffer.data(), bytes);
    }
    if (const int status = wait_for(child); status != 0) {
      if (contender.name == kOurName) throw Error("the benchmark failed with status ", status);
      std::cerr << std::format("{} failed with status {}, so the rest of its round is left out\n",
                               contender.name, status);
    }
    return output;
  }

  const BenchOptions& options_;
  const Signals& signals_;
  std::string suite_;
  int pes_;
  bool uses_gpu_;
  std::vector<Contender> contenders_;
  std::unique_ptr<MpsDaemon> mps_;
};

void write_file(const std::filesystem::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw Error("cannot write ", quote(path.native()));
}

}  // namespace

int bench(const BenchOptions& options) {
  // Tried now, so as not to lose the run; without truncating, so as not to lose an earlier one.
  if (!options.json.empty() && !std::ofstream(options.json, std::ios::app)) {
    throw Error("cannot write ", quote(options.json));
  }
  if (!options.charts.empty()) std::filesystem::create_directories(options.charts);

  return run_kept([&](const Signals& signals) {
    const GpuCount gpus = count_gpus();
    Words suites = options.suites;
    if (suites.empty()) {
      suites.emplace_back("host");
      if (gpus.nvidia + gpus.amd != 0) suites.emplace_back("gpu");
    }

    nlohmann::ordered_json json;
    for (const std::string& suite : suites) {
      std::vector<Results> heats;
      for (const int pes : options.pe_counts) {
        Results results = Heat(options, signals, suite, pes, gpus).run();
        if (results.rows().empty()) continue;
        std::cout << std::format("\n{} suite, {} PEs: microseconds, median of {}\n{}\n", suite, pes,
                                 options.rounds, results.table())
                  << std::flush;
        results.append_to(json[suite]);
        heats.push_back(std::move(results));
        if (!options.json.empty()) write_file(options.json, json.dump(1) + '\n');
        if (!options.charts.empty())
          write_file(options.charts / (suite + ".svg"), chart_of(suite, heats));
      }
    }
    if (json.empty()) throw Error("no operation's name holds ", quote(options.only));
    return 0;
  });
}

}  // namespace anyshmem::tool
