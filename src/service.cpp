#include "service.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>

#include "blocked_signals.hpp"
#include "kernel_files.hpp"
#include "timeout.hpp"
#include "trace.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;

// A kernel cannot wake a thread, so the queue is polled: without a pause while there is work, and
// then with sleeps in proportion to the silence.
constexpr auto kEagerTime = 200us;
constexpr int kSilencePerSleep = 16;
constexpr auto kLongestSleep = 2ms;
// How often a busy thread looks at the other PEs.
constexpr auto kWatchInterval = 10ms;
// How long the thread stands back for a helper, which keeps putting its alarm off. Waking for each
// message, or to see whether the helper is still there, would take the helper's core. In a virtual
// machine, putting it off costs as much as a round trip, so the time doubles while the helper
// stays.
constexpr auto kFirstHelpedSleep = 500us;
constexpr auto kCheckInterval = 500ms;

enum Watched { kBell, kAlarm, kLink, kFirstLifeline };

}  // namespace

Service::Service(const Job& job, Watchdog& watchdog, Mailbox& mailbox, Gpu* gpu,
                 std::unique_ptr<Network> network)
    : job_(job),
      watchdog_(watchdog),
      gpu_(gpu),
      network_(std::move(network)),
      queue_(mailbox, network_.get()),
      link_uses_gpu_(network_ && network_->link().reaches_gpu()),
      bell_(check(eventfd(0, EFD_CLOEXEC), "eventfd")),
      alarm_(check(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create")),
      watched_{{bell_.get(), POLLIN, 0}, {alarm_.get(), POLLIN, 0}, {-1, POLLIN, 0}} {
  for (const int lifeline : job.lifelines()) watched_.push_back({lifeline, POLLIN, 0});
  const BlockedSignals blocked;
  thread_ = std::thread([this] { guarded({"service thread"}, [this] { run(); }); });
  pthread_setname_np(thread_.native_handle(), "anyshmem");
}

Service::~Service() {
  is_stopping_ = true;
  eventfd_write(bell_.get(), 1);
  thread_.join();
  with_gpu_current([&] { network_.reset(); });
}

void Service::put_off_alarm(Clock::time_point now) {
  const std::unique_lock lock(alarm_mutex_, std::try_to_lock);
  if (!lock) return;
  helped_sleep_ = now < helped_until_.load()
                      ? std::min<Clock::duration>(2 * helped_sleep_, kLongestSleep)
                      : kFirstHelpedSleep;
  helped_until_ = now + helped_sleep_;
  const itimerspec later{{}, to_timespec(helped_sleep_)};
  check(timerfd_settime(alarm_.get(), 0, &later, nullptr), "timerfd_settime");
}

bool Service::help(Clock::time_point now) {
  if (helped_until_.load() - now < kFirstHelpedSleep / 2) put_off_alarm(now);
  if (is_listening_ && is_listening_.exchange(false)) eventfd_write(bell_.get(), 1);
  return work();
}

void Service::drain(Clock::time_point deadline) {
  with_network([](Network& network) { network.follow_up(); });
  for (bool is_drained = false; !is_drained && Clock::now() < deadline;) {
    if (!help()) std::this_thread::yield();
    with_network([&](const Network& network) { is_drained = network.is_drained(); });
  }
}

// Kernels for the CPU need the queue only for the network, and may be loaded at any time.
bool Service::polls_queue() const {
  return gpu_ != nullptr || (network_ && kernel_files::cpu_launcher() != nullptr);
}

void Service::run() {
  const std::scoped_lock alive(job_.own_pulse());
  for (Clock::time_point last_watch = Clock::now(); !is_stopping_;) {
    const bool has_worked = work();
    const Clock::time_point now = Clock::now();
    const bool is_helped = now < helped_until_.load();
    const Clock::duration silence = now - last_work();  // Negative, if a helper has worked since.
    const bool is_eager = has_worked || (polls_queue() && silence < kEagerTime);
    if (is_eager && !is_helped && now - last_watch < kWatchInterval) {
      if (!has_worked) std::this_thread::yield();
      continue;
    }
    watch(prepare_to_sleep(silence, is_helped));
    last_watch = now;
    try {
      if (Clock::now() >= next_look_) run_watchdog();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
      // The program may yet free some memory, and the next look makes up for this one.
    }
  }
}

bool Service::work() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  bool has_worked = false;
  with_gpu_current([&] {
    has_worked = queue_.serve();
    if (!network_) return;
    network_->flush();
    has_worked |= network_->progress();
  });
  if (has_worked) last_work_ = Clock::now();
  return has_worked;
}

Service::Clock::duration Service::prepare_to_sleep(Clock::duration silence, bool is_helped) {
  Clock::duration time = next_look_ - Clock::now();
  const auto at_most = [&](Clock::duration limit) { time = std::min(time, limit); };
  if (!is_helped && polls_queue()) {
    at_most(std::min<Clock::duration>(silence / kSilencePerSleep, kLongestSleep));
  }
  if (!network_) return time;

  watched_[kLink].fd = -1;
  const Clock::duration elapsed = Clock::now() - last_check_;
  if (is_helped && elapsed < kCheckInterval) return time;
  with_network([&](Network& network) {
    if (elapsed >= kCheckInterval) {
      last_check_ += elapsed;
      // If this process was itself stopped, that time is nobody's fault.
      network.check_peers(std::min<Clock::duration>(elapsed, 2 * kCheckInterval));
    }
    if (is_helped) return;
    is_listening_ = true;
    watched_[kLink].fd = network.link().fd();
    if (!network.link().arm()) at_most(0s);
  });
  return time;
}

void Service::watch(Clock::duration time) {
  const timespec timeout = to_timespec(time);
  check(TEMP_FAILURE_RETRY(ppoll(watched_.data(), watched_.size(), &timeout, nullptr)), "poll");
  is_listening_ = false;
  for (const Watched counter : {kBell, kAlarm}) {
    if (eventfd_t rings = 0; watched_[counter].revents != 0)
      eventfd_read(watched_[counter].fd, &rings);
  }

  const auto listen = [&](int sender, std::string_view news) { watchdog_.receive(sender, news); };
  for (std::size_t i = kFirstLifeline; i < watched_.size() && !is_stopping_; ++i) {
    if (watched_[i].revents != 0 && !job_.examine(i - kFirstLifeline, listen)) watched_[i].fd = -1;
  }
}

void Service::run_watchdog() {
  const Clock::time_point now = Clock::now();
  next_look_ = now + Watchdog::kInterval;
  if (!runs_watchdog_) return;
  trace::flush(trace::Patience::none);
  bool is_drained = true;
  if (network_) {
    with_network([&](Network& network) {
      if (has_long_wait_ && !job_.early_exit()) network.follow_up();
      is_drained = network.is_drained();
      if (polls_queue()) watchdog_.own_waits().look_at_queue(now);
    });
  }
  has_long_wait_ = watchdog_.look(is_drained);
}

}  // namespace anyshmem
