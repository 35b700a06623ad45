#include "gpu/gpu_path.hpp"

#include <thread>

namespace anyshmem {

GpuPath::GpuPath(Gpu& gpu, HostAtomics& atomics, std::uint32_t* lock,
                 std::unique_ptr<Staging> staging)
    : gpu_(gpu),
      staging_(std::move(staging)),
      atomics_(atomics),
      last_launch_{&atomics, lock, 0},
      reply_(gpu.allocate_pinned(sizeof(std::uint64_t))) {}

void GpuPath::copy_rows(char* to, const char* from, Axis rows, std::size_t width, Done done) {
  wait_for_atomics(atomics_posted());
  staging_ ? staging_->enqueue(to, from, rows, width)
           : gpu_.enqueue_any_rows(to, from, rows, width);
  ++copies_posted_;
  if (done == Done::on_return) finish_copies();
}

void GpuPath::finish_copies() {
  const std::uint64_t posted = copies_posted_;
  if (copies_done_ >= posted) return;
  staging_ ? staging_->finish() : gpu_.wait_for_stream();
  copies_done_ = posted;  // A race can only lower it, which costs a needless wait.
}

std::uint64_t GpuPath::atomic(AtomicRequest request, Done done) {
  if (done == Done::after_quiet) {
    post_atomic(request, nullptr);
    return 0;
  }
  const std::scoped_lock lock(reply_mutex_);
  auto* reply = static_cast<std::uint64_t*>(reply_.get());
  post_atomic(request, reply);
  wait_for_atomics(atomics_posted());
  return *reply;
}

void GpuPath::post_atomic(AtomicRequest request, std::uint64_t* pinned_reply) {
  finish_copies();
  const std::scoped_lock lock(posting_);
  const std::uint64_t number = atomics_posted();
  if (number >= HostAtomics::kEntries) wait_for_atomics(number - HostAtomics::kEntries + 1);
  atomics_.entries[number % HostAtomics::kEntries] = {request, pinned_reply};
  // Sequentially consistent: either a launch that has not begun sees this, or its beginning is
  // seen.
  std::atomic_ref(atomics_.posted).store(number + 1);
  if (std::atomic_ref(atomics_.begun).load() != last_launch_.number) return;
  ++last_launch_.number;
  gpu_.launch_atomics(last_launch_);
}

void GpuPath::wait_for_atomics(std::uint64_t count) {
  constexpr unsigned kEagerPolls = 1 << 14;
  constexpr unsigned kYieldsBetweenChecks = 1 << 10;
  for (unsigned polls = 1; std::atomic_ref(atomics_.done).load() < count; ++polls) {
    if (polls < kEagerPolls) continue;
    std::this_thread::yield();
    if (polls % kYieldsBetweenChecks == 0) gpu_.check_atomics();
  }
}

}  // namespace anyshmem
