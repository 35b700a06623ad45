// The path through the GPU: host calls on memory that only the GPU may touch or update. All
// threads share one stream, which never holds a wait.
#pragma once

#include <atomic>
#include <mutex>

#include "gpu/gpu.hpp"

namespace anyshmem {

// With one end in the host's memory, and steps of any size.
inline void enqueue_rows(Gpu& gpu, char* to, const char* from, Axis rows, std::size_t width) {
  const auto fits = [&](std::size_t step) { return step >= width && step <= INT32_MAX; };
  if (rows.count == 1 || (rows.to == rows.from && rows.to == static_cast<std::ptrdiff_t>(width))) {
    gpu.enqueue_copy(to, from, rows.count * width);
  } else if (fits(rows.to) && fits(rows.from)) {
    gpu.enqueue_rows(to, from, rows, width);
  } else {
    gpu.Gpu::enqueue_rows(to, from, rows, width);
  }
}

class GpuPath {
 public:
  explicit GpuPath(Gpu& gpu) : gpu_(gpu), reply_(gpu.allocate_pinned(sizeof(std::uint64_t))) {}

  void copy(void* to, const void* from, std::size_t bytes, Done done) {
    gpu_.enqueue_copy(to, from, bytes);
    if (done == Done::on_return) {
      gpu_.wait_for_stream();
    } else {
      ++posted_;
    }
  }

  // Done on return.
  void copy_rows(char* to, const char* from, Axis rows, std::size_t width) {
    enqueue_rows(gpu_, to, from, rows, width);
    gpu_.wait_for_stream();
  }

  std::uint64_t atomic(AtomicRequest request, Done done) {
    if (done == Done::after_quiet) {
      gpu_.enqueue_atomic(request, nullptr);
      ++posted_;
      return 0;
    }
    const std::scoped_lock lock(reply_mutex_);
    auto* reply = static_cast<std::uint64_t*>(reply_.get());
    gpu_.enqueue_atomic(request, reply);
    gpu_.wait_for_stream();
    return *reply;
  }

  // Costs two loads when nothing is in flight.
  void quiet() {
    const std::uint64_t posted = posted_;
    if (finished_ >= posted) return;
    gpu_.wait_for_stream();
    finished_ = posted;  // A race can only lower it, which costs a needless wait.
  }

 private:
  Gpu& gpu_;
  std::atomic<std::uint64_t> posted_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::mutex reply_mutex_;
  Gpu::Buffer reply_;
};

}  // namespace anyshmem
