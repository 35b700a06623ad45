#include "gpu/ring.hpp"

#include <thread>

#include "sizes.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;

constexpr auto kSpinTime = 20us;
// Many times what a launch takes when nothing is in its way.
constexpr auto kOverdue = 500us;

// A small block finds room sooner.
unsigned threads_for(const Ring::Entry& entry) {
  constexpr unsigned kFew = 32;
  return entry.run * entry.rows.count <= 4 * kKiB ? kFew : kMostRingThreads;
}

}  // namespace

std::optional<RingLaunch> RingWriter::post(const Ring::Entry& entry, const Patience& patience) {
  std::unique_lock lock(posting_);
  while (posted() - done() == Ring::kEntries) {
    const std::uint32_t oldest = posted() - Ring::kEntries;
    lock.unlock();
    wait_for(oldest + 1, patience);
    lock.lock();
  }
  ring_.entries[posted() % Ring::kEntries] = entry;
  // Sequentially consistent: either a launch that has not begun sees this, or its beginning is
  // seen.
  ++std::atomic_ref(ring_.posted);
  if (begun() != launches_) return std::nullopt;
  return RingLaunch{&ring_, lock_, ++launches_, threads_for(entry)};
}

Ring::Entry RingWriter::entry(std::uint32_t number) {
  const std::scoped_lock lock(posting_);
  return ring_.entries[number % Ring::kEntries];
}

void RingWriter::wait_for(std::uint32_t count, const Patience& patience) {
  const auto is_over = [&] { return static_cast<std::int32_t>(done() - count) >= 0; };
  if (is_over()) return;
  const Clock::time_point start = Clock::now();
  for (Clock::duration next_look = kOverdue; !is_over();) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > kSpinTime) std::this_thread::yield();
    if (waited < next_look) continue;
    next_look = waited + kOverdue;
    std::atomic_ref(ring_.overdue).store(launches_);
    patience(waited);
  }
}

void RingWriter::take_over(
    const std::function<std::uint32_t(std::uint32_t, std::uint32_t)>& serve) {
  // Sequentially consistent, as the GPU's store and load are, so one sees the other.
  std::atomic_ref(ring_.host_serves).store(1);
  if (std::atomic_ref(ring_.gpu_serves).load() == 0) {
    std::atomic_ref(ring_.done).store(serve(done(), posted()));
  }
  std::atomic_ref(ring_.host_serves).store(0);
}

}  // namespace anyshmem
