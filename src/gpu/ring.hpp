// The host's end of the ring (anyshmem/execute.hpp). Any thread may use it, and it never enters the
// GPU's driver.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "stream_work.hpp"

namespace anyshmem {

// The old value goes to `pinned_reply`, unless that is null.
inline Ring::Entry atomic_entry(AtomicRequest request, std::uint64_t* pinned_reply) {
  return {nullptr, nullptr, {}, 0, 0, request, pinned_reply};
}

class RingWriter {
 public:
  using Clock = std::chrono::steady_clock;
  // Called now and then in a long wait, with its length so far.
  using Patience = std::function<void(Clock::duration waited)>;

  // `lock` is in GPU memory.
  RingWriter(Ring& ring, std::uint32_t* lock) : ring_(ring), lock_(lock) {}

  // Returns a launch, if the caller must see to one.
  [[nodiscard]] std::optional<RingLaunch> post(const Ring::Entry& entry, const Patience& patience);
  // Waits for what has been posted so far.
  void finish(const Patience& patience) { wait_for(posted(), patience); }

  std::uint32_t posted() const { return std::atomic_ref(ring_.posted).load(); }
  std::uint32_t done() const { return std::atomic_ref(ring_.done).load(); }
  std::uint32_t begun() const { return std::atomic_ref(ring_.begun).load(); }
  Ring::Entry entry(std::uint32_t number);

  // Unless the GPU is serving, keeps it out while `serve(first, end)` executes some of those
  // entries, and returns the number after its last. For one thread.
  void take_over(const std::function<std::uint32_t(std::uint32_t, std::uint32_t)>& serve);

 private:
  void wait_for(std::uint32_t count, const Patience& patience);

  Ring& ring_;
  std::uint32_t* lock_;
  std::mutex posting_;
  std::atomic<std::uint32_t> launches_ = 0;
};

}  // namespace anyshmem
