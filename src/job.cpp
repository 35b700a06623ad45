#include "job.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>

#include <algorithm>
#include <anyshmem/view.hpp>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <rocshmem/rocshmem_common.hpp>
#include <thread>

#include "settings.hpp"
#include "trace.hpp"

namespace anyshmem {
namespace {

std::atomic<Job*> current_job = nullptr;
std::atomic<bool> in_exit_handlers = false;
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
  if (current_job != nullptr) trace::flush(trace::Patience::full);
  if (status == 0) leave_pmix();  // Otherwise the launcher would call this a failure.
  _exit(status);
}

void send_if_there(const Channel& lifeline, std::string_view message) {
  try {
    lifeline.send(message);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): reading it will tell.
  }
}

}  // namespace

// For other machines: the verdict, an early exit, or what comes before news.
struct Job::Notice {
  static constexpr int kEarlyExit = -1;
  static constexpr int kNews = -2;

  int status;
  int pe;
  std::array<char, 512> line;
};

enum class Job::State : std::uint8_t { running, finalized, exited };

struct Job::Board {
  static constexpr int kDecided = 0x100;  // Beside the status, which may be zero.

  std::atomic<int> verdict;
  std::atomic<bool> has_notice;
  Notice notice;                // The verdict's.
  std::atomic<int> early_exit;  // The PE + 1.
  std::array<std::atomic<State>, kMaxNearPes> states;
  std::array<Pulse, kMaxNearPes> pulses;
};

Job::Job(Mesh& mesh)
    : mesh_(mesh),
      board_(mesh.share<Board>("anyshmem-job")),
      far_lifelines_(mesh.take_lifelines()) {
  own_pulse().init();
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "pipe");
  own_lifeline_ = Descriptor(ends[1]);
  near_lifelines_ = mesh.gather_descriptors(Descriptor(ends[0]));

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
    if (Job* job = current_job.exchange(nullptr)) {
      job->own_lifeline_ = {};
      job->far_lifelines_.clear();
    }
  });
}

void Job::at_exit(int status, void* /*unused*/) {
  const Job* job = current_job;
  if (job == nullptr) return;
  in_exit_handlers = true;
  if (status == 0 || job->mesh_.n_pes() == 1) {
    job->board_->states[job->mesh_.near_rank()] = State::exited;
  } else {
    job->post_verdict(status, concat("PE ", job->mesh_.my_pe(), " exited with status ", status,
                                     " before rocshmem_finalize"));
  }
}

Pulse& Job::own_pulse() const { return board_->pulses[mesh_.near_rank()]; }

int Job::post_verdict(int status, std::string_view message) const {
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    if (rank == mesh_.near_rank() || !board_->pulses[rank].has_stopped()) continue;
    if (board_->states[rank] == State::running)
      return post_first_verdict(kBystanderStatus, describe_death(mesh_.own_machine().first + rank));
  }
  return post_first_verdict(status, message);
}

int Job::post_first_verdict(int status, std::string_view message) const {
  int earlier = 0;
  if (!board_->verdict.compare_exchange_strong(earlier, (status & 0xff) | Board::kDecided)) {
    // Leaving now could end its author before the line is out. The author may be dead, though.
    using namespace std::chrono_literals;
    const auto limit = std::chrono::steady_clock::now() + 500ms;
    while (!board_->has_notice && std::chrono::steady_clock::now() < limit)
      std::this_thread::sleep_for(100us);
    return earlier & 0xff;
  }
  if (!message.empty()) print_line(message);
  Notice& notice = board_->notice = {status & 0xff, mesh_.my_pe(), {}};
  message.substr(0, message.find('\n')).copy(notice.line.data(), notice.line.size() - 1);
  board_->has_notice = true;
  return status;
}

std::vector<int> Job::lifelines() const {
  std::vector<int> fds;
  std::ranges::transform(near_lifelines_, std::back_inserter(fds), &Descriptor::get);
  fds[mesh_.near_rank()] = -1;
  std::ranges::transform(far_lifelines_, std::back_inserter(fds), &Channel::fd);
  return fds;
}

bool Job::is_exiting() { return in_exit_handlers; }

// A PE that is on its way out is left to finish its exit handlers, unless one of them waits.
bool Job::examine(std::size_t lifeline, const Listener& listener) const {
  if (lifeline < near_lifelines_.size()) {
    examine_near(static_cast<int>(lifeline));
    return false;
  }
  return !is_exiting() && examine_far(lifeline - near_lifelines_.size(), listener);
}

void Job::examine_near(int rank) const {
  const int pe = mesh_.own_machine().first + rank;
  const State state = board_->states[rank];
  if (state == State::finalized) return;
  exited_.insert(pe);
  if (!is_exiting()) state == State::running ? end_for_death(pe) : note_early_exit(pe);
}

bool Job::examine_far(std::size_t index, const Listener& listener) const {
  const int sender = mesh_.my_pe() == 0 ? mesh_.machines()[index + 1].first : 0;
  std::string message;
  try {
    message = far_lifelines_[index].receive();
  } catch (const LinkLost&) {
    end_job(kBystanderStatus,
            concat("the link to ", mesh_.name_of(sender), " is down, so the job ends (seen by ",
                   mesh_.name_of(mesh_.my_pe()), ")"));
  } catch (const PeerLost&) {
    // Nobody gets through finalize before all have got this far.
    if (board_->states[mesh_.near_rank()] == State::finalized) return false;
    end_for_death(sender);
  }
  const Notice notice = from_message<Notice>(message.substr(0, sizeof notice), 1)[0];
  if (notice.status == Notice::kNews) {
    listener(sender, std::string_view(message).substr(sizeof notice));
    return true;
  }
  if (notice.status == Notice::kEarlyExit) {
    note_early_exit(notice.pe);
    return notice.pe != sender;
  }
  tell_other_machines(notice);
  // Each machine may have a log of its own.
  const bool is_news = notice.line[0] != '\0' && machine_of(mesh_.machines(), notice.pe).identity !=
                                                     mesh_.own_machine().identity;
  end_job(notice.status,
          is_news ? concat("from ", mesh_.name_of(notice.pe), ": ", notice.line.data()) : "");
}

std::string Job::describe_death(int pe) const {
  return concat(mesh_.name_of(pe), " died, so the job ends (seen by PE ", mesh_.my_pe(), ")");
}

void Job::end_for_death(int pe) const { end_job(kBystanderStatus, describe_death(pe)); }

void Job::note_early_exit(int pe) const {
  exited_.insert(pe);
  int none = 0;
  board_->early_exit.compare_exchange_strong(none, pe + 1);
  // A leader passes on its own machine's, and PE 0 everyone's.
  if (mesh_.my_pe() == 0 || &machine_of(mesh_.machines(), pe) == &mesh_.own_machine()) {
    if (!std::exchange(has_told_of_exit_, true)) tell_other_machines({Notice::kEarlyExit, pe, {}});
  }
}

std::optional<int> Job::early_exit() const {
  const int pe = board_->early_exit - 1;
  return pe < 0 || is_exiting() ? std::nullopt : std::optional(pe);
}

void Job::send_news(int pe, std::string_view news) const {
  const std::size_t index = pe == 0 ? 0 : &machine_of(mesh_.machines(), pe) - &mesh_.machines()[1];
  send_if_there(far_lifelines_[index],
                to_message(Notice{Notice::kNews, mesh_.my_pe(), {}}).append(news));
}

void Job::tell_other_machines(const Notice& notice) const {
  for (const Channel& lifeline : far_lifelines_) send_if_there(lifeline, to_message(notice));
}

void Job::cut_lifeline() const {
  std::ignore = write(own_lifeline_.get(), "", 1);
  say_goodbye();
}

void Job::say_goodbye() const {
  const int verdict = board_->verdict;
  const Notice bare{verdict == 0 ? Notice::kEarlyExit : verdict & 0xff, mesh_.my_pe(), {}};
  tell_other_machines(board_->has_notice ? board_->notice : bare);
}

void Job::mark_finalized() const { board_->states[mesh_.near_rank()] = State::finalized; }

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

void warn(std::string_view message) {
  if (Settings::before_meeting().verbosity >= Verbosity::warnings) print_line(message);
}

void print_line(std::string_view message) {
  const std::string line = concat("anyshmem: ", message, "\n");
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace anyshmem
