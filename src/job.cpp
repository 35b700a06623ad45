#include "job.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>

#include <anyshmem/view.hpp>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {
namespace {

enum class State : std::uint8_t { running, finalized, exited };

std::atomic<Job*> current_job = nullptr;
std::atomic<bool> is_exiting = false;
std::atomic<int> reporting_pe = -1;

// Skips exit handlers, which could wait for a kernel that never ends. Flushing can block too, on a
// stream that another thread holds, so it gets a second.
[[noreturn]] void flush_and_exit(int status) {
  static std::atomic_flag is_leaving;
  if (is_leaving.test_and_set()) {
    for (;;) pause();  // Another thread is flushing, and must not be cut short.
  }
  static std::atomic<int> exit_status;
  exit_status = status;
  std::signal(SIGALRM, [](int /*signal*/) { _exit(exit_status); });
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarm_only, nullptr);
  alarm(1);

  std::cout.flush();
  std::fflush(nullptr);
  if (status == 0) leave_pmix();  // Otherwise the launcher would call this a failure.
  _exit(status);
}

}  // namespace

struct Job::Board {
  static constexpr int kDecided = 0x100;  // Beside the status, which may be zero.

  std::atomic<int> verdict;
  std::array<std::atomic<State>, kMaxPes> states;
};

Job::Job(const Mesh& mesh) : my_pe_(mesh.my_pe()) {
  const Descriptor file = mesh.share_file("anyshmem-job", sizeof(Board));
  void* board =
      checked_mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file.get());
  board_ = {static_cast<Board*>(board), Unmap{sizeof(Board)}};

  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "pipe");
  own_lifeline_ = Descriptor(ends[1]);
  lifelines_ = mesh.gather_descriptors(Descriptor(ends[0]));

  static std::once_flag once;
  std::call_once(once, install_process_hooks);
  current_job = this;
}

Job::~Job() { current_job = nullptr; }

void Job::install_process_hooks() {
  // Unlike atexit, on_exit is told the status, but it is not undone when its code is unloaded.
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&Job::at_exit), &self);
  dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  on_exit(at_exit, nullptr);

  // A forked child is no PE: it must not keep its parent's lifeline open, or speak for it.
  pthread_atfork(nullptr, nullptr, [] {
    if (Job* job = current_job.exchange(nullptr)) job->own_lifeline_ = {};
  });
}

void Job::at_exit(int status, void* /*unused*/) {
  const Job* job = current_job;
  if (job == nullptr) return;
  is_exiting = true;
  if (status == 0 || job->lifelines_.size() == 1) {
    job->board_->states[job->my_pe_] = State::exited;
  } else {
    job->post_verdict(status, concat("PE ", job->my_pe_, " exited with status ", status,
                                     " before rocshmem_finalize"));
  }
}

int Job::post_verdict(int status, std::string_view message) const {
  int earlier = 0;
  if (!board_->verdict.compare_exchange_strong(earlier, (status & 0xff) | Board::kDecided)) {
    return earlier & 0xff;
  }
  if (!message.empty()) print_line(message);
  return status;
}

bool Job::examine(int pe) const {
  const State state = board_->states[pe];
  // A PE that is on its way out is left to finish its exit handlers.
  if (state == State::running && !is_exiting) {
    end_job(kBystanderStatus,
            concat("PE ", pe, " died, so the job ends (seen by PE ", my_pe_, ")"));
  }
  return state == State::finalized || is_exiting;
}

void Job::cut_lifeline() const { std::ignore = write(own_lifeline_.get(), "", 1); }

void Job::mark_finalized() const { board_->states[my_pe_] = State::finalized; }

void end_job(int status, std::string_view message) {
  if (const Job* job = current_job) {
    status = job->post_verdict(status, message);
    job->cut_lifeline();
  } else if (!message.empty()) {
    print_line(message);
  }
  flush_and_exit(status);
}

void fail(Call call, std::string_view problem, int status) {
  end_job(status, concat(reporting_name(), ": ", call.name, ": ", problem));
}

int reject(Call call, std::string_view problem) {
  print_line(concat(reporting_name(), ": ", call.name, ": ", problem));
  return rocshmem::ROCSHMEM_ERROR;
}

void set_reporting_pe(int pe) { reporting_pe = pe; }

std::string reporting_name() {
  return concat("PE ", reporting_pe >= 0 ? reporting_pe.load() : launcher_rank().value_or(0));
}

void print_line(std::string_view message) {
  const std::string line = concat("anyshmem: ", message, "\n");
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace anyshmem
