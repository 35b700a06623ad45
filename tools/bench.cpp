#include "bench.hpp"

#include <poll.h>
#include <sys/personality.h>

#include <algorithm>
#include <csignal>
#include <format>
#include <fstream>
#include <iostream>

#include "keeper.hpp"
#include "machine.hpp"
#include "mps.hpp"
#include "results.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOurName = "AnySHMEM";

struct Contender {
  std::string name;
  fs::path program;
  std::vector<std::string> launcher;  // Empty for a script that starts its own PEs.
  Environment environment{};
  std::function<void()> prepare{};
};

fs::path self() { return fs::read_symlink("/proc/self/exe"); }

fs::path program(std::string_view name) {
  return self().parent_path().parent_path() / "libexec/anyshmem" / concat("bench_", name);
}

fs::path gpu_program(GpuCount gpus) {
  return program(gpus.amd > gpus.nvidia ? "kernels_hip" : "kernels_cuda");
}

Contender peer(const char* name, std::string_view program_name, const char* launcher,
               Environment settings) {
  // One machine, so Open MPI is kept to loopback, and unless the settings differ to shared memory.
  settings.insert({{"OMPI_MCA_oob_tcp_if_include", "lo"},
                   {"OMPI_MCA_btl_tcp_if_include", "lo"},
                   {"UCX_NET_DEVICES", "lo"},
                   {"UCX_TLS", "sm,self"}});
  return {
      name, program(program_name), {launcher, "--allow-run-as-root", "--oversubscribe"}, settings};
}

Contender openshmem(const char* name, Environment settings) {
  // Its memory hooks crash it on current C libraries, and so at times do random addresses.
  settings["OMPI_MCA_memory"] = "^patcher";
  Contender contender = peer(name, "host_openshmem", "mpirun", std::move(settings));
  contender.prepare = [] { personality(ADDR_NO_RANDOMIZE); };
  return contender;
}

Environment with(Environment settings, const char* name, const char* value) {
  settings[name] = value;
  return settings;
}

bool python_has(const char* module) {
  const Descriptor null = open_null();
  return wait_for(spawn({{"python3", "-c", concat("import ", module)},
                         {},
                         {null.get(), null.get(), null.get()}})) == 0;
}

// Ours first, then the peers that were built.
std::vector<Contender> contenders(const std::string& suite, const std::string& only,
                                  GpuCount gpus) {
  std::vector<Contender> all{{kOurName, {}, {self(), "run"}}};
  if (suite == "host" || suite == "openshmem") {
    all[0].program = program(suite == "host" ? "host" : "host_shmem_h");
    // Its collectives are MPI's or its own basic ones, and each kind wins somewhere.
    all.push_back(openshmem("OpenSHMEM", {}));
    all.push_back(openshmem("OSHMEM basic", {{"OMPI_MCA_scoll_mpi_enable", "0"}}));
    all.push_back(peer("MPI", "host_mpi", "mpirun", {}));
  } else if (suite == "net") {
    const Environment tcp{{"UCX_TLS", "tcp,self"}, {"UCX_NET_DEVICES", "lo"}};
    all[0].program = program("host");
    all[0].environment = with(tcp, "ROCSHMEM_BACKEND", "ro");
    // The peers get the large segments that the library chooses for itself.
    Environment tuned = tcp;
    tuned.insert({{"UCX_TCP_TX_SEG_SIZE", "512k"},
                  {"UCX_TCP_RX_SEG_SIZE", "512k"},
                  {"OMPI_MCA_pml", "ob1"}});
    all.push_back(openshmem("OpenSHMEM", with(tuned, "OMPI_MCA_btl", "self,tcp")));
    all.push_back(peer("bare UCX", "host_ucx", "mpirun", tuned));
  } else if (suite == "python") {
    if (!python_has("rocshmem4py")) throw Error("the python suite needs rocshmem4py in python3");
    all[0].program = program("host");
    all.push_back({"Python", program("python.py"), {self(), "run"}});
  } else if (suite == "gpu") {
    if (gpus.nvidia + gpus.amd == 0) {
      throw Error("the gpu suite needs a GPU; anyshmem info says why none was found");
    }
    all[0].program = gpu_program(gpus);
    all.push_back(peer("NVSHMEM", "kernels_nvshmem", "mpirun",
                       {{"NVSHMEM_BOOTSTRAP", "MPI"},
                        {"NVSHMEM_REMOTE_TRANSPORT", "none"},
                        {"NVSHMEM_DISABLE_NCCL", "1"},
                        {"NVSHMEM_IGNORE_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "1"}}));
    // It takes seconds to start, so only for its own rows.
    if (std::string_view("stream all-reduce, graph").contains(only) && python_has("torch")) {
      all.push_back(
          {"PyTorch",
           program("torch.py"),
           {},
           {{"TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES", "1"}, {"GLOO_SOCKET_IFNAME", "lo"}}});
    }
  } else {
    all[0].program = program("kernels_cpu64");
  }
  if (!fs::exists(all[0].program)) {
    throw Error("the ", suite, " suite was not built; see anyshmem info");
  }
  std::erase_if(all, [](const Contender& contender) { return !fs::exists(contender.program); });
  return all;
}

class Bench {
 public:
  Bench(const BenchOptions& options, const Signals& signals)
      : options_(options), signals_(signals) {}

  nlohmann::ordered_json run_suite(const std::string& suite, GpuCount gpus) {
    const std::vector<Contender> all = contenders(suite, options_.only, gpus);
    const auto mps = MpsDaemon::start_if_needed(options_.n_pes, suite == "gpu" ? gpus.nvidia : 0);
    std::vector<std::string> names;
    std::ranges::transform(all, std::back_inserter(names), &Contender::name);

    Results results(names);
    for (int round = 1; round <= options_.rounds; ++round) {
      for (const Contender& contender : all) {
        std::cerr << std::format("{} suite, round {} of {}: {}\n", suite, round, options_.rounds,
                                 contender.name);
        results.add(contender.name,
                    output_of(suite, contender, mps ? mps->client_environment() : Environment{}));
      }
    }
    if (!results.empty()) {
      std::cout << std::format("\n{} suite, {} PEs: microseconds, median of {}\n{}\n", suite,
                               options_.n_pes, options_.rounds, results.table());
      std::cout.flush();
    }
    return results.to_json();
  }

 private:
  std::vector<std::string> words_of(const std::string& suite, const Contender& contender) const {
    const std::string pes = std::to_string(options_.n_pes);
    std::vector<std::string> words = contender.launcher;
    if (words.empty()) {
      words = {"python3", contender.program, pes};
    } else {
      words.insert(words.end(), {"-n", pes});
      if (contender.program.extension() == ".py") words.emplace_back("python3");
      words.push_back(contender.program);
    }
    words.emplace_back(options_.quick ? "quick" : suite == "net" ? "net" : "full");
    if (!options_.only.empty()) words.push_back(options_.only);
    return words;
  }

  std::string output_of(const std::string& suite, const Contender& contender,
                        Environment environment) {
    Pipe pipe;
    const Descriptor null = open_null();
    environment.insert(contender.environment.begin(), contender.environment.end());
    const Command command{words_of(suite, contender),
                          environment,
                          {null.get(), pipe.writer.get(), STDERR_FILENO},
                          contender.prepare};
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
};

}  // namespace

int bench(const BenchOptions& options) {
  // Tried now, so as not to lose the run; without truncating, so as not to lose an earlier one.
  if (!options.json.empty() && !std::ofstream(options.json, std::ios::app)) {
    throw Error("cannot write ", quote(options.json));
  }

  return run_kept([&](const Signals& signals) {
    const GpuCount gpus = count_gpus();
    std::vector<std::string> suites = options.suites;
    if (suites.empty()) {
      suites.emplace_back("host");
      if (gpus.nvidia + gpus.amd != 0) suites.emplace_back("gpu");
    }

    Bench bench(options, signals);
    nlohmann::ordered_json json{{"pes", options.n_pes}};
    bool any = false;
    for (const std::string& suite : suites) {
      json[suite] = bench.run_suite(suite, gpus);
      any |= !json[suite].empty();
    }
    if (!any) throw Error("no operation's name holds ", quote(options.only));
    if (!options.json.empty() && !(std::ofstream(options.json) << json.dump(1) << '\n'
                                                               << std::flush)) {
      throw Error("cannot write ", quote(options.json));
    }
    return 0;
  });
}

}  // namespace anyshmem::tool
