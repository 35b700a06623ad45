#include "service.hpp"

#include <pthread.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "execute.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;

// A kernel cannot wake a thread, so the queue is polled: without a pause while requests are coming,
// then with sleeps in proportion to the silence.
constexpr auto kEagerTime = 200us;
constexpr int kSilencePerSleep = 16;
constexpr auto kLongestSleep = 2ms;
// How often a busy thread looks at the other PEs.
constexpr auto kWatchInterval = 10ms;

// The program's signals are for its own threads.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_{};
};

}  // namespace

Service::Service(const Mesh& mesh, const Job& job, Mailbox& mailbox, bool has_queue)
    : job_(job),
      mailbox_(mailbox),
      has_queue_(has_queue),
      stop_(check(eventfd(0, EFD_CLOEXEC), "eventfd")) {
  for (int pe = 0; pe < mesh.n_pes(); ++pe) {
    watched_.push_back({pe == mesh.my_pe() ? stop_.get() : job.lifeline(pe), POLLIN, 0});
  }
  const BlockedSignals blocked;
  thread_ = std::thread([this] { guarded({"service thread"}, [this] { run(); }); });
  pthread_setname_np(thread_.native_handle(), "anyshmem");
}

Service::~Service() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void Service::run() {
  if (!has_queue_) {
    while (watch(early_exit_ ? std::optional<Clock::duration>(kWatchInterval) : std::nullopt)) {
    }
    return;
  }
  Clock::time_point last_request = Clock::now();
  Clock::time_point last_watch = last_request;
  for (;;) {
    std::uint64_t answered = 0;
    while (answered < kQueueSlots && answer_next()) ++answered;
    const Clock::time_point now = Clock::now();
    if (answered != 0) last_request = now;

    const Clock::duration silence = now - last_request;
    if (silence > kEagerTime || now - last_watch > kWatchInterval) {
      if (!watch(std::min<Clock::duration>(silence / kSilencePerSleep, kLongestSleep))) return;
      last_watch = now;
    } else if (answered == 0) {
      std::this_thread::yield();
    }
  }
}

bool Service::answer_next() {
  QueueSlot& slot = mailbox_.slots[next_ticket_ % kQueueSlots];
  if (target::load_acquire(&slot.sent) != next_ticket_ + 1) return false;
  if (slot.kind == QueueSlot::report) library::refuse({slot.call, slot.team}, slot.misuse);
  target::store_relaxed(&slot.reply, execute(slot.request));
  // Releases the atomic and its reply to the kernel.
  std::atomic_ref(slot.answered).store(++next_ticket_, std::memory_order_release);
  return true;
}

bool Service::watch(std::optional<Clock::duration> time) {
  const timespec timeout{0, std::chrono::nanoseconds(time.value_or(0s)).count()};
  const std::atomic_ref long_wait(mailbox_.long_wait);
  check(TEMP_FAILURE_RETRY(
            ppoll(watched_.data(), watched_.size(), time ? &timeout : nullptr, nullptr)),
        "poll");

  for (int pe = 0; pollfd & lifeline : watched_) {
    if (lifeline.revents != 0) {
      if (lifeline.fd == stop_.get()) return false;
      lifeline.fd = -1;
      if (!job_.examine(pe) && !early_exit_) {
        early_exit_ = pe;
        long_wait = 0;
      }
    }
    ++pe;
  }
  // Leaving without finalize does no harm until somebody is left waiting.
  if (early_exit_ && long_wait != 0) {
    end_job(1, concat("PE ", *early_exit_, " exited without rocshmem_finalize, and PE ",
                      library::view.my_pe, " is still waiting"));
  }
  return true;
}

}  // namespace anyshmem
