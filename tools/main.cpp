// The anyshmem command.
#include <rocshmem/rocshmem_config.h>

#include <CLI/CLI.hpp>
#include <anyshmem/view.hpp>

#include "bench.hpp"
#include "info.hpp"
#include "job.hpp"
#include "run.hpp"

namespace {

using namespace anyshmem::tool;

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* run = app.add_subcommand("run", "Start a program on N PEs of this machine");
  run->add_option("-n,--np", options.n_pes, "Number of PEs")
      ->required()
      ->check(CLI::Range(1, anyshmem::kMaxNearPes));
  run->add_flag_callback("--no-bind", [&] { options.bind = false; }, "Let every PE use every core");
  run->add_flag_callback(
      "--no-mps", [&] { options.mps = false; }, "Start no MPS daemon when PEs share a GPU");
  run->footer("The program and its arguments follow the options.");
  return run;
}

CLI::App* add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App* bench = app.add_subcommand(
      "bench", "Time and check each operation, beside the peers that were built");
  bench->add_option("-n,--np", options.pe_counts, "Numbers of PEs, such as 2,4,8")
      ->delimiter(',')
      ->check(CLI::Range(2, anyshmem::kMaxNearGpuPes))
      ->capture_default_str();
  bench
      ->add_option(
          "--suite", options.suites,
          "host, gpu, examples, net (TCP on loopback), cpu (the CPU target), openshmem (<shmem.h>) "
          "or python (beside C++); "
          "by default host, and gpu if there is one")
      ->delimiter(',')
      ->transform(CLI::IsMember({"host", "gpu", "examples", "net", "cpu", "openshmem", "python"},
                                CLI::ignore_case));
  bench->add_option("--only", options.only, "Only operations whose name holds this text");
  bench->add_option("--sizes", options.sizes, "Bytes in place of the usual ones, such as 100,3K,1G")
      ->delimiter(',')
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(1, 1 << 30));
  bench
      ->add_option("--rounds", options.rounds,
                   "Runs of each contender, interleaved; the median counts")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  bench->add_flag("--quick", options.quick,
                  "Few repeats and small buffers: a check, not a measurement");
  bench->add_option("--json", options.json, "Also write every sample to this file");
  bench->add_option("--charts", options.charts,
                    "Also draw each suite's ratios, as SVG in this folder");
  return bench;
}

// Removes `run`'s program and its arguments from `words`, so that the parser cannot alter them.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  if (words.empty() || words.front() != "run") return {};
  auto word = words.begin() + 1;
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    if (*word == "-np") *word = "-n";  // As mpirun spells it.
    if ((*word == "-n" || *word == "--np") && word + 1 != words.end()) ++word;
  }
  std::vector command(word != words.end() && *word == "--" ? word + 1 : word, words.end());
  words.erase(word, words.end());
  return command;
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("AnySHMEM " ANYSHMEM_VERSION
               ": one-sided communication from GPU kernels and host code",
               "anyshmem");
  app.set_version_flag("--version", ANYSHMEM_VERSION);
  app.require_subcommand(1);
  RunOptions run_options;
  BenchOptions bench_options;
  const CLI::App* run_command = add_run(app, run_options);
  const CLI::App* bench_command = add_bench(app, bench_options);
  app.add_subcommand("info", "Say what was built and what is on this machine");
  run_options.command = take_command(words);
  std::ranges::reverse(words);  // As CLI11 takes them.
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  if (run_command->parsed()) return run(run_options);
  if (bench_command->parsed()) return bench(bench_options);
  return info();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    anyshmem::print_line(error.what());
    return 1;
  }
}
