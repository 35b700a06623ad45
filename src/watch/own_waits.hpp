// Gathers this PE's long waits, from its threads, its GPU and its queue.
#pragma once

#include <sys/types.h>

#include <anyshmem/mailbox.hpp>
#include <atomic>
#include <thread>
#include <vector>

#include "gpu/gpu.hpp"
#include "watch/standing.hpp"

namespace anyshmem {

// For its scope, says for whom a thread of the library's is waiting.
class WaitsAs {
 public:
  enum Role { program, errand, timed_errand, timed_barrier };

  explicit WaitsAs(Role role);
  WaitsAs(const WaitsAs&) = delete;
  WaitsAs& operator=(const WaitsAs&) = delete;
  ~WaitsAs();
};

// One thread uses it at a time.
class OwnWaits {
 public:
  using Clock = std::chrono::steady_clock;

  // On the thread that calls init. `gpu` may be null.
  OwnWaits(Mailbox& mailbox, Gpu* gpu, int pe);

  // Notes which of the kernels' requests the network has not answered. Nobody is serving the queue.
  void look_at_queue(Clock::time_point now);

  // `is_settled`: nothing of this PE's is on its way over the network. Whether the PE is stuck is
  // worked out only if `peer_is_leaving`.
  Standing gather(Clock::time_point now, bool is_settled, bool peer_is_leaving);

 private:
  struct Sighting {
    std::uint32_t number = 0;
    Clock::time_point time{};
    Stall stall{};
  };

  void add_gpu_stalls(std::vector<Stall>& stalls, Clock::time_point now);
  bool kernels_have_ended(bool wants_to_know);

  Mailbox& mailbox_;
  Gpu* gpu_;
  int pe_;
  pid_t main_thread_;
  Clock::time_point last_gathered_ = Clock::now();
  Clock::time_point resumed_{};  // When this process last went on after being stopped.
  std::array<Sighting, StallSlot::kCount> gpu_stalls_{};
  std::vector<Sighting> requests_;  // By slot of the queue, since when one has had no answer.
  std::vector<Stall> slow_requests_;
  std::atomic<bool> has_seen_kernels_end_ = false;
  bool is_watcher_late_ = false;  // More kernels may have been launched since it began.
  std::jthread kernel_watcher_;
};

}  // namespace anyshmem
