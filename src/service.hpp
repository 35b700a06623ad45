// Each PE's service thread. It answers the queue out of kernels, and watches the other PEs.
#pragma once

#include <poll.h>

#include <anyshmem/request.hpp>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "job.hpp"

namespace anyshmem {

class Service {
 public:
  // Without `has_queue` the thread sleeps until a PE goes.
  Service(const Mesh& mesh, const Job& job, Mailbox& mailbox, bool has_queue);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  bool answer_next();
  // Sleeps for up to `time`, or with none until something happens. False once told to stop.
  bool watch(std::optional<Clock::duration> time);

  const Job& job_;
  Mailbox& mailbox_;
  bool has_queue_;
  std::uint64_t next_ticket_ = 0;
  Descriptor stop_;
  std::vector<pollfd> watched_;    // Each PE's lifeline, with `stop_` in this PE's place.
  std::optional<int> early_exit_;  // A PE that exited with status 0 and no finalize.
  std::thread thread_;
};

}  // namespace anyshmem
