#include "gpu/ring_keeper.hpp"

#include "blocked_signals.hpp"
#include "job.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;

// Waking takes longer than a launch, so the thread stays up this long after a post.
constexpr auto kAwakeTime = 200us;
constexpr auto kLookInterval = 1ms;
// After this long, no thread of a kernel is waiting in the library.
constexpr auto kStall = 100ms;
constexpr auto kWorthAWord = 10s;

constexpr const char* kStalled =
    "another PE's operation on this GPU's memory is waiting for a kernel that fills the GPU, or "
    "that the program awaits in a call such as cudaMemcpy; if that kernel polls, have it call "
    "rocshmem_wait_until instead";

}  // namespace

RingKeeper::RingKeeper(Gpu& gpu, RingWriter& ring, std::chrono::milliseconds timeout)
    : gpu_(gpu),
      ring_(ring),
      // The origin will time out too, and cannot know why, so the reason comes before that.
      patience_([this, timeout](Clock::duration waited) {
        if (waited > timeout) throw Error(kStalled, " (ROCSHMEM_NETWORK_TIMEOUT)");
        if (waited > std::min<Clock::duration>(kWorthAWord, timeout / 2) &&
            !has_warned_.exchange(true)) {
          print_line(concat(reporting_name(), ": ", kStalled));
        }
      }),
      trial_on_gpu_(gpu.allocate(kMostInEntry)),
      trial_on_host_(gpu.allocate_pinned(kMostInEntry)) {
  const BlockedSignals blocked;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    guarded({"serving the network"}, [&] { run(stop); });
  });
}

void RingKeeper::post(const Ring::Entry& entry) {
  const std::optional<RingLaunch> launch = ring_.post(entry, patience_);
  const std::scoped_lock lock(mutex_);
  if (launch) launch_ = launch;
  has_news_ = true;
  bell_.notify_one();
}

void RingKeeper::run(const std::stop_token& stop) {
  for (Clock::time_point last_news; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const bool is_eager = Clock::now() - last_news < kAwakeTime;
    if (!is_eager && ring_.done() == ring_.posted()) {
      bell_.wait(lock, stop, [&] { return has_news_; });
      last_progress_ = Clock::now();
    } else if (!is_eager) {
      bell_.wait_for(lock, stop, kLookInterval, [&] { return has_news_; });
    }
    if (std::exchange(has_news_, false)) last_news = Clock::now();
    const std::optional<RingLaunch> launch = std::exchange(launch_, std::nullopt);
    lock.unlock();

    if (launch) {
      gpu_.launch_ring(*launch);
    } else if (is_stalled()) {
      gpu_.check_ring();
      copy_by_engine();
    } else {
      std::this_thread::yield();
    }
  }
}

// Once it is, it stays so until the library's kernel gets to run.
bool RingKeeper::is_stalled() {
  const std::uint32_t done = ring_.done();
  const bool is_empty = done == ring_.posted();
  if (std::exchange(last_done_, done) != done || is_empty) last_progress_ = Clock::now();
  if (Clock::now() - last_progress_ > kStall) stalled_after_ = ring_.begun();
  return !is_empty && stalled_after_ == ring_.begun();
}

// For a kernel that fills the GPU, and computes or polls with its own loads. A copy engine needs no
// room, but a copy cannot be taken back from a driver that holds it up. So a trial goes first.
void RingKeeper::copy_by_engine() {
  const Ring::Entry head = ring_.entry(ring_.done());
  if (head.run == 0 || gpu_.launcher() == nullptr) return;
  const bool is_inward = gpu_.is_gpu_memory(head.to);
  // Between the GPU and pinned memory. Within a GPU the driver may use a kernel.
  const auto goes_that_way = [&](const Ring::Entry& entry) {
    const char* host_end = is_inward ? entry.from : entry.to;
    return entry.run != 0 && gpu_.is_gpu_memory(is_inward ? entry.to : entry.from) &&
           !gpu_.is_gpu_memory(host_end) && gpu_.launcher()->reaches(host_end);
  };
  if (!goes_that_way(head)) return;
  gpu_.enqueue_any_rows(static_cast<char*>((is_inward ? trial_on_gpu_ : trial_on_host_).get()),
                        head.from, {1, 0, 0}, head.run);
  gpu_.wait_for_stream();

  ring_.take_over([&](std::uint32_t next, std::uint32_t end) {
    for (; next != end; ++next) {
      const Ring::Entry entry = ring_.entry(next);
      if (!goes_that_way(entry)) break;
      gpu_.enqueue_any_rows(entry.to, entry.from, entry.rows, entry.run);
    }
    gpu_.wait_for_stream();
    return next;
  });
}

}  // namespace anyshmem
