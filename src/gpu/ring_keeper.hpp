// The network's way to GPU memory, on which its threads never enter the GPU's driver.
//
// While the program waits for a kernel in a call such as cudaMemcpy or cudaFree, the driver holds
// up every other call that queues work. That kernel may be waiting for the network. So work goes in
// the ring, where a waiting kernel can get at it, and a thread that may be held up makes the
// launches.
#pragma once

#include <condition_variable>
#include <thread>

#include "gpu/gpu.hpp"
#include "gpu/ring.hpp"
#include "sizes.hpp"

namespace anyshmem {

class RingKeeper {
 public:
  // In a copy. It bounds the time for which a slow, waiting thread holds the ring.
  static constexpr std::size_t kMostInEntry = 128 * kKiB;

  // A wait that lasts for `timeout` throws.
  RingKeeper(Gpu& gpu, RingWriter& ring, std::chrono::milliseconds timeout);

  // Any thread may call these. Kernels can reach the entry's addresses.
  void post(const Ring::Entry& entry);
  void finish() { ring_.finish(patience_); }

 private:
  using Clock = RingWriter::Clock;

  void run(const std::stop_token& stop);
  bool is_stalled();
  void copy_by_engine();

  Gpu& gpu_;
  RingWriter& ring_;
  RingWriter::Patience patience_;
  std::atomic<bool> has_warned_ = false;

  // The keeper's thread alone uses these.
  Gpu::Buffer trial_on_gpu_;
  Gpu::Buffer trial_on_host_;
  std::uint32_t last_done_ = 0;
  Clock::time_point last_progress_;
  std::optional<std::uint32_t> stalled_after_;  // The last launch to have begun by then.

  std::mutex mutex_;  // Guards the next two.
  bool has_news_ = false;
  std::optional<RingLaunch> launch_;
  std::condition_variable_any bell_;
  std::jthread thread_;
};

}  // namespace anyshmem
