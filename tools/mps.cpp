#include "mps.hpp"

#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "job.hpp"

namespace anyshmem::tool {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr const char* kPipeVariable = "CUDA_MPS_PIPE_DIRECTORY";
constexpr int kMostClientsPerGpu = 48;
constexpr auto kPatience = 5s;

template <class Condition>
bool await(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (; !condition(); std::this_thread::sleep_for(2ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<MpsDaemon> MpsDaemon::start_if_needed(int n_pes, int nvidia_gpus) {
  if (n_pes <= nvidia_gpus || n_pes > kMostClientsPerGpu * nvidia_gpus) return nullptr;
  if (std::getenv(kPipeVariable) != nullptr || !is_on_path(kMpsControl)) return nullptr;
  auto daemon = std::make_unique<MpsDaemon>();
  return daemon->wait_until_ready() ? std::move(daemon) : nullptr;
}

MpsDaemon::MpsDaemon() {
  // Not under TMPDIR, which can be too long for the name of a socket.
  std::string folder = "/tmp/anyshmem-mps-XXXXXX";
  check(mkdtemp(folder.data()) == nullptr ? -1 : 0, "making a folder for MPS");
  folder_ = folder;
  const Descriptor null = open_null();
  daemon_ = spawn({.words = {kMpsControl, "-f"},
                   .environment = {{kPipeVariable, folder}, {"CUDA_MPS_LOG_DIRECTORY", folder}},
                   .streams = {null.get(), null.get(), null.get()},
                   // A group of its own keeps Ctrl-C from reaching it before its clients have gone.
                   .prepare = [] { setpgid(0, 0); }});
}

MpsDaemon::~MpsDaemon() {
  if (!has_exited()) {
    try {
      Pipe input;
      constexpr std::string_view kQuit = "quit -t 2\n";
      check(write(input.writer.get(), kQuit.data(), kQuit.size()), "write");
      input.writer = {};
      const Descriptor null = open_null();
      const pid_t control = spawn({.words = {kMpsControl},
                                   .environment = client_environment(),
                                   .streams = {input.reader.get(), null.get(), null.get()}});
      await([&] { return has_exited(); });
      kill(control, SIGKILL);
      wait_for(control);
    } catch (const std::system_error& error) {
      print_line(concat("cannot ask MPS to quit, so it is killed: ", error.what()));
    }
  }
  if (!has_exited()) {
    kill(-daemon_, SIGKILL);
    waitpid(daemon_, nullptr, 0);
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

// The daemon has applied CUDA_VISIBLE_DEVICES, and its clients see only those GPUs, renumbered.
Environment MpsDaemon::client_environment() const {
  return {{kPipeVariable, folder_.string()}, {"CUDA_VISIBLE_DEVICES", std::nullopt}};
}

bool MpsDaemon::wait_until_ready() {
  return await([&] { return has_exited() || fs::exists(folder_ / "control"); }) && !has_exited();
}

bool MpsDaemon::has_exited() {
  if (daemon_ > 0 && waitpid(daemon_, nullptr, WNOHANG) != 0) daemon_ = -1;
  return daemon_ < 0;
}

}  // namespace anyshmem::tool
