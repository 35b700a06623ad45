// Threads for kernels' errands, and the host's timed barriers. An errand waits for other PEs, so
// each starts at once, on a thread that is idle or else on a new one.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "blocked_signals.hpp"

namespace anyshmem {

class Runners {
 public:
  void start(std::function<void()> errand) {
    const std::scoped_lock lock(mutex_);
    errands_.push_back(std::move(errand));
    if (errands_.size() <= idle_) return has_errand_.notify_one();
    const BlockedSignals blocked;
    ++idle_;
    threads_.emplace_back([this](const std::stop_token& stop) { run(stop); });
  }

 private:
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "anyshmem-errand");
    std::unique_lock lock(mutex_);
    while (has_errand_.wait(lock, stop, [&] { return !errands_.empty(); })) {
      const std::function<void()> errand = std::move(errands_.front());
      errands_.pop_front();
      --idle_;
      lock.unlock();
      errand();
      lock.lock();
      ++idle_;
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_errand_;
  std::deque<std::function<void()>> errands_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace anyshmem
