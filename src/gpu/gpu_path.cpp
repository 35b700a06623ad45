#include "gpu/gpu_path.hpp"

#include <anyshmem/library.hpp>

#include "watch/standing.hpp"

namespace anyshmem {

GpuPath::GpuPath(Gpu& gpu, RingWriter& ring)
    : gpu_(gpu),
      ring_(ring),
      patience_([&gpu](RingWriter::Clock::duration waited) {
        gpu.check_ring();
        const std::uint32_t age = ticks_in(waited);
        if (age >= Stall::kLeastAge)
          library::post_stall({{Awaited::gpu}, age, {}, Stall::host, "an atomic on the GPU heap"});
      }),
      reply_(gpu.allocate_pinned(sizeof(std::uint64_t))) {}

void GpuPath::copy_rows(char* to, const char* from, Axis rows, std::size_t width, Done done) {
  ring_.finish(patience_);
  gpu_.enqueue_any_rows(to, from, rows, width);
  ++copies_posted_;
  if (done == Done::on_return) finish_copies();
}

void GpuPath::finish_copies() {
  const std::uint64_t posted = copies_posted_;
  if (copies_done_ >= posted) return;
  gpu_.wait_for_stream();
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
  ring_.finish(patience_);
  return std::atomic_ref(*reply).load(std::memory_order_relaxed);
}

void GpuPath::post_atomic(AtomicRequest request, std::uint64_t* pinned_reply) {
  finish_copies();
  if (const auto launch = ring_.post(atomic_entry(request, pinned_reply), patience_)) {
    gpu_.launch_ring(*launch);
  }
}

}  // namespace anyshmem
