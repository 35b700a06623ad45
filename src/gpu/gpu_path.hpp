// The path through the GPU: the host's copies and atomics on memory that only the GPU may touch or
// update. Any thread may use it. Operations take effect in the order of the calls.
#pragma once

#include "gpu/gpu.hpp"
#include "gpu/ring.hpp"

namespace anyshmem {

class GpuPath {
 public:
  GpuPath(Gpu& gpu, RingWriter& ring);

  void copy(void* to, const void* from, std::size_t bytes, Done done) {
    if (bytes != 0)
      copy_rows(static_cast<char*>(to), static_cast<const char*>(from), {1, 0, 0}, bytes, done);
  }
  // Several rows need one end in the host's memory.
  void copy_rows(char* to, const char* from, Axis rows, std::size_t width,
                 Done done = Done::on_return);

  std::uint64_t atomic(AtomicRequest request, Done done);

  // Costs a few loads when nothing is in flight.
  void quiet() {
    finish_copies();
    ring_.finish(patience_);
  }

 private:
  void finish_copies();
  void post_atomic(AtomicRequest request, std::uint64_t* pinned_reply);

  Gpu& gpu_;
  std::atomic<std::uint64_t> copies_posted_ = 0;
  std::atomic<std::uint64_t> copies_done_ = 0;

  RingWriter& ring_;
  RingWriter::Patience patience_;
  std::mutex reply_mutex_;
  Gpu::Buffer reply_;
};

}  // namespace anyshmem
