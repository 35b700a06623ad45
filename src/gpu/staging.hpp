// The network's copies and atomics on GPU memory, in order. Kernels make them, so what is in
// pageable memory goes by way of a pinned buffer. Any thread may use it.
#pragma once

#include <vector>

#include "gpu/ring_keeper.hpp"

namespace anyshmem {

class Staging {
 public:
  using IsPageable = std::function<bool(const void* address)>;

  Staging(Gpu& gpu, RingWriter& ring, std::chrono::milliseconds timeout, IsPageable is_pageable);

  Gpu& gpu() const { return gpu_; }

  // These two are complete after `finish`.
  void copy(char* to, const char* from, Axis rows, std::size_t width);
  void execute(AtomicRequest request, std::uint64_t* pinned_reply) {
    keeper_.post(atomic_entry(request, pinned_reply));
  }
  void finish();

 private:
  struct Copy {
    char* to;
    const char* from;
    Axis rows;
    std::size_t width;

    void on_host() const;
  };

  void post(const Copy& copy);
  char* take(std::size_t bytes, const char* aligned_as);
  void stage(Copy piece, bool is_to_gpu);
  void empty_buffer();

  Gpu& gpu_;
  IsPageable is_pageable_;
  Gpu::Buffer buffer_;
  RingKeeper keeper_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  std::vector<Copy> outward_;  // From the buffer, once the GPU has filled it.
};

}  // namespace anyshmem
