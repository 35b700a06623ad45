#include "run.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <deque>

#include "job.hpp"
#include "keeper.hpp"
#include "machine.hpp"
#include "mps.hpp"
#include "relay.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// After a failure, PEs that have called init leave by themselves and flush their output.
constexpr auto kTimeToLeave = 500ms;
constexpr auto kTimeToHandleTerm = 1s;
// After the user's own signal, the program may have work to save.
constexpr auto kTimeToHandleSignal = 10s;

bool is_same_file(int a, int b) {
  struct stat first{};
  struct stat second{};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

class Launcher {
 public:
  Launcher(const RunOptions& options, const Signals& signals)
      : options_(options), signals_(signals) {}

  void start(Environment environment, int gpus) {
    const std::vector<cpu_set_t> cores =
        options_.bind ? share_cores(options_.n_pes) : std::vector<cpu_set_t>{};
    const Descriptor null = open_null();
    environment[kRunTicketVariable] = ticket_.to_text();
    environment[kRunSizeVariable] = std::to_string(options_.n_pes);
    for (int pe = 0; pe < options_.n_pes; ++pe) {
      environment[kRunPeVariable] = std::to_string(pe);
      // rocSHMEM programs pass this to hipSetDevice.
      environment["OMPI_COMM_WORLD_LOCAL_RANK"] = std::to_string(gpus == 0 ? pe : pe % gpus);
      const Descriptor output = relays_.emplace_back(output_).take_writer();
      const Descriptor errors = relays_.emplace_back(errors_).take_writer();
      const auto bind = [&] {
        if (!cores.empty()) sched_setaffinity(0, sizeof cores[pe], &cores[pe]);
      };
      running_[spawn({options_.command,
                      environment,
                      {pe == 0 ? STDIN_FILENO : null.get(), output.get(), errors.get()},
                      bind})] = pe;
    }
  }

  void supervise() {
    while (!running_.empty()) {
      wait_for_news();
      if (deadline_ && Clock::now() >= *deadline_) escalate();
    }
  }

  // For when no process is left to write.
  int conclude() {
    for (Relay& relay : relays_) relay.drain();
    const int status = explain_outcome();
    // The reader may take its time, unless the user has asked to stop.
    deadline_.reset();
    if (interrupted_) deadline_ = Clock::now() + kTimeToHandleTerm;
    while ((output_.has_backlog() || errors_.has_backlog()) &&
           (!deadline_ || Clock::now() < *deadline_)) {
      wait_for_news();
    }

    if (status != 0 || !output_.is_broken() || output_.error() == EPIPE) return status;
    print_line(concat("cannot write the job's output: ", std::strerror(output_.error())));
    return 1;
  }

 private:
  struct Failure {
    int pe;
    int status;
  };

  void wait_for_news() {
    std::vector<pollfd> watched;
    watched.reserve(relays_.size() + 3);
    for (const Relay& relay : relays_) watched.push_back({relay.reader(), POLLIN, 0});
    for (const Sink* sink : {&output_, &errors_}) {
      watched.push_back({sink->has_backlog() ? sink->fd() : -1, POLLOUT, 0});
    }
    watched.push_back({signals_.fd(), POLLIN, 0});
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(
        deadline_.value_or(Clock::now()) - Clock::now());
    poll(watched.data(), watched.size(),
         deadline_ ? static_cast<int>(std::max(left, 0ms).count()) : -1);

    output_.flush();
    errors_.flush();
    for (std::size_t i = 0; i < relays_.size(); ++i) {
      if (watched[i].revents != 0) relays_[i].pump();
    }
    if (watched.back().revents != 0) handle(signals_.next());
  }

  int explain_outcome() {
    if (failure_ && (WIFSIGNALED(failure_->status) || stopped_others_)) {
      const int status = failure_->status;
      report(concat("PE ", failure_->pe,
                    WIFSIGNALED(status) ? concat(" was killed by signal ", WTERMSIG(status), " (",
                                                 strsignal(WTERMSIG(status)), ")")
                                        : concat(" exited with status ", WEXITSTATUS(status)),
                    stopped_others_ ? ", so the others were stopped" : ""));
    }
    if (failure_) return shell_status(failure_->status);
    return stopped_others_ ? 128 + SIGKILL : 0;
  }

  void handle(Signals::Signal signal) {
    if (signal.number == SIGCHLD) return reap();
    if (!signal.from_terminal) signal_all(signal.number);
    if (signal.number == SIGUSR1 || signal.number == SIGUSR2) return;
    interrupted_ = true;
    if (deadline_) return;
    deadline_ = Clock::now() + (running_.empty() ? kTimeToHandleTerm : kTimeToHandleSignal);
    next_signal_ = SIGKILL;
  }

  void reap() {
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto ended = running_.extract(child);
      if (!ended) continue;
      if (status == 0) {
        exit_notices_.push_back(announce_exit(ticket_, ended.mapped()));
        continue;
      }
      // A PE that only saw another die can be reaped before the one that did.
      const bool by_launcher = has_escalated_ && WIFSIGNALED(status) &&
                               (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
      stopped_others_ |= by_launcher;
      if (!by_launcher && (!failure_ || (shell_status(failure_->status) == kBystanderStatus &&
                                         shell_status(status) != kBystanderStatus))) {
        failure_ = {ended.mapped(), status};
      }
      if (!deadline_) deadline_ = Clock::now() + kTimeToLeave;
    }
  }

  void escalate() {
    if (running_.empty()) return;
    signal_all(std::exchange(next_signal_, SIGKILL));
    has_escalated_ = true;
    deadline_ = Clock::now() + kTimeToHandleTerm;
  }

  void signal_all(int number) const {
    for (const auto& [pid, pe] : running_) kill(pid, number);
  }

  void report(const std::string& message) {
    errors_.write(nullptr, concat("anyshmem: ", message, "\n"));
  }

  const RunOptions& options_;
  const Signals& signals_;
  Sink output_{STDOUT_FILENO};
  Sink own_errors_{STDERR_FILENO};
  // Two streams into one file share one current line.
  Sink& errors_ = is_same_file(STDOUT_FILENO, STDERR_FILENO) ? output_ : own_errors_;
  Ticket ticket_ = Ticket::make();
  std::vector<Descriptor> exit_notices_;
  std::deque<Relay> relays_;
  std::map<pid_t, int> running_;
  std::optional<Failure> failure_;
  std::optional<Clock::time_point> deadline_;
  int next_signal_ = SIGTERM;
  bool has_escalated_ = false;
  bool stopped_others_ = false;  // A PE that was only slow to leave does not count.
  bool interrupted_ = false;
};

// The launcher holds up to three descriptors for each PE, and each PE as many for each peer.
void allow_descriptors(int n_pes) {
  rlimit limit{};
  check(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur =
      std::min<rlim_t>(limit.rlim_max, std::max<rlim_t>(limit.rlim_cur, 256 + 3 * n_pes));
  check(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

}  // namespace

int run(const RunOptions& options) {
  if (options.command.empty()) {
    throw Error("run needs a program: anyshmem run -n N PROGRAM [ARGUMENT...]");
  }
  const std::string& program = options.command.front();
  if (program.contains('/') ? access(program.c_str(), F_OK) != 0 : !is_on_path(program)) {
    print_line(concat("cannot find ", quote(program),
                      access(program.c_str(), F_OK) == 0 ? " on PATH; put ./ before it" : ""));
    return 127;
  }
  allow_descriptors(options.n_pes);
  return run_kept([&](const Signals& signals) {
    const GpuCount gpus = count_gpus();
    const auto mps = options.mps ? MpsDaemon::start_if_needed(options.n_pes, gpus.nvidia) : nullptr;
    Launcher launcher(options, signals);
    launcher.start(mps ? mps->client_environment() : Environment{},
                   std::max(gpus.nvidia, gpus.amd));
    launcher.supervise();
    kill_children(mps ? mps->process_group() : -1);
    return launcher.conclude();
  });
}

}  // namespace anyshmem::tool
