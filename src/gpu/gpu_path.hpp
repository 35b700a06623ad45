// The path through the GPU: the host's copies and atomics on memory that only the GPU may touch or
// update. Any thread may use it. Operations take effect in the order of the calls.
#pragma once

#include <atomic>
#include <mutex>

#include "gpu/staging.hpp"

namespace anyshmem {

class GpuPath {
 public:
  // `lock` is in GPU memory. Without `staging`, the driver stages pageable memory.
  GpuPath(Gpu& gpu, HostAtomics& atomics, std::uint32_t* lock, std::unique_ptr<Staging> staging);

  Gpu& gpu() const { return gpu_; }

  void copy(void* to, const void* from, std::size_t bytes, Done done) {
    if (bytes != 0)
      copy_rows(static_cast<char*>(to), static_cast<const char*>(from), {1, 0, 0}, bytes, done);
  }
  // Several rows need one end in the host's memory.
  void copy_rows(char* to, const char* from, Axis rows, std::size_t width,
                 Done done = Done::on_return);

  std::uint64_t atomic(AtomicRequest request, Done done);
  // The old value is at `pinned_reply`, unless that is null, after a quiet.
  void post_atomic(AtomicRequest request, std::uint64_t* pinned_reply);

  // Costs a few loads when nothing is in flight.
  void quiet() {
    finish_copies();
    wait_for_atomics(atomics_posted());
  }

 private:
  std::uint64_t atomics_posted() const { return std::atomic_ref(atomics_.posted).load(); }
  void finish_copies();
  void wait_for_atomics(std::uint64_t count);

  Gpu& gpu_;
  std::unique_ptr<Staging> staging_;
  std::atomic<std::uint64_t> copies_posted_ = 0;
  std::atomic<std::uint64_t> copies_done_ = 0;

  HostAtomics& atomics_;
  std::mutex posting_;
  AtomicsLaunch last_launch_;
  std::mutex reply_mutex_;
  Gpu::Buffer reply_;
};

}  // namespace anyshmem
