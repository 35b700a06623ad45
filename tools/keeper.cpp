#include "keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "job.hpp"
#include "process.hpp"

namespace anyshmem::tool {
namespace {

std::vector<pid_t> children_outside(pid_t group) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    // A process is a child if it can be waited for, which needs no parsing of its status.
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    siginfo_t state{};
    if (pid > 0 && waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        getpgid(pid) != group) {
      children.push_back(pid);
    }
  }
  return children;
}

[[noreturn]] void keep(const std::function<int(const Signals&)>& body, const Signals& signals,
                       pid_t parent) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // With no terminal to share, a group of its own keeps a signal to the caller's from coming twice.
  if (Descriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)).get() < 0) setpgid(0, 0);
  int status = 1;
  try {
    if (getppid() == parent) status = body(signals);
  } catch (const std::exception& error) {
    print_line(error.what());
  }
  kill_children();
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

Signals::Signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, children would leave no status.
  sigaddset(&set, SIGCHLD);
  source_ = Descriptor(check(signalfd(-1, &set, SFD_CLOEXEC), "signalfd"));
  sigaddset(&set, SIGPIPE);  // A write reports it instead.
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

Signals::Signal Signals::next() const {
  signalfd_siginfo info{};
  check(TEMP_FAILURE_RETRY(read(source_.get(), &info, sizeof info)), "reading signals");
  return {static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP};
}

int run_kept(const std::function<int(const Signals&)>& body) {
  const Signals signals;
  const pid_t parent = getpid();
  const pid_t keeper = check(fork(), "fork");
  if (keeper == 0) keep(body, signals, parent);

  for (int status = 0;;) {
    const Signals::Signal signal = signals.next();
    if (signal.number != SIGCHLD) {
      if (!signal.from_terminal) kill(keeper, signal.number);
    } else if (waitpid(keeper, &status, WNOHANG) == keeper) {
      return shell_status(status);
    }
  }
}

void kill_children(pid_t spare) {
  for (auto children = children_outside(spare); !children.empty();
       children = children_outside(spare)) {
    for (const pid_t child : children) kill(child, SIGKILL);
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
}

}  // namespace anyshmem::tool
