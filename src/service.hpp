// Each PE's service thread. It answers the queue out of kernels, drives the network, watches
// the other PEs, and runs the watchdog. A thread that is waiting anyway does the first two in its
// place, which spares both a trip through the scheduler.
#pragma once

#include <poll.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "job.hpp"
#include "queue_reader.hpp"
#include "watch/watchdog.hpp"

namespace anyshmem {

class Service {
 public:
  using Clock = std::chrono::steady_clock;

  // `gpu` and `network` may be null.
  Service(const Job& job, Watchdog& watchdog, Mailbox& mailbox, Gpu* gpu,
          std::unique_ptr<Network> network);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  // Calls `use(network)` alone. What that has gathered goes now if it `sends`, or else with the
  // next.
  template <class Use>
  void with_network(Use use, bool sends = true) {
    const std::scoped_lock lock(mutex_);
    with_gpu_current([&] {
      use(*network_);
      if (sends) network_->flush();
    });
  }

  // For a thread that is waiting. Returns whether it found work.
  bool help(Clock::time_point now = Clock::now());
  Clock::time_point last_work() const { return last_work_; }

  // The watchdog reads the view, so it waits for this.
  void start_watchdog() { runs_watchdog_ = true; }

  bool link_uses_gpu() const { return link_uses_gpu_; }

  // Waits until this PE owes the network nothing, or until the deadline.
  void drain(Clock::time_point deadline = Clock::time_point::max());
  // From now on nobody enters the link, so that its library can be unloaded.
  void fall_silent() { mutex_.lock(); }

 private:
  template <class Use>
  void with_gpu_current(Use use) {
    link_uses_gpu_ ? gpu_->enqueue_with([&](void* /*stream*/) { use(); }) : use();
  }

  void run();
  bool work();
  void put_off_alarm(Clock::time_point now);
  Clock::duration prepare_to_sleep(Clock::duration silence, bool is_helped);
  // Sleeps for up to `time`.
  void watch(Clock::duration time);
  void run_watchdog();
  bool polls_queue() const;

  const Job& job_;
  Watchdog& watchdog_;
  Gpu* gpu_;
  std::mutex mutex_;  // Guards the next two.
  std::unique_ptr<Network> network_;
  QueueReader queue_;
  bool link_uses_gpu_;

  std::mutex alarm_mutex_;  // Guards the next, and setting the alarm along with `helped_until_`.
  Clock::duration helped_sleep_{};
  std::atomic<Clock::time_point> last_work_ = Clock::now();
  std::atomic<Clock::time_point> helped_until_{};  // The alarm rings no sooner.
  std::atomic<bool> is_listening_ = false;         // Asleep until the link has something.
  std::atomic<bool> runs_watchdog_ = false;
  std::atomic<bool> is_stopping_ = false;
  Descriptor bell_;
  Descriptor alarm_;
  std::vector<pollfd> watched_;  // The bell, the alarm, the link, and the job's lifelines.
  Clock::time_point last_check_ = Clock::now();
  bool has_long_wait_ = false;
  Clock::time_point next_look_ = Clock::now();
  std::thread thread_;
};

}  // namespace anyshmem
