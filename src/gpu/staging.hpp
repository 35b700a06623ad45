// Copies between GPU memory and pageable memory, by way of a pinned buffer of the library's. The
// driver's own buffers may be held by a copy of the program's that is waiting for a kernel, and
// with a network that kernel may be waiting for these copies.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "gpu/gpu.hpp"

namespace anyshmem {

class Staging {
 public:
  using IsPageable = std::function<bool(const void* address)>;

  Staging(Gpu& gpu, IsPageable is_pageable);

  // As Gpu::enqueue_any_rows, but complete only after `finish`.
  void enqueue(char* to, const char* from, Axis rows, std::size_t width);
  void finish();

 private:
  struct Copy {
    char* to;
    const char* from;
    Axis rows;
    std::size_t width;

    void on_host() const;
  };

  void relay(char* to, const char* from, std::size_t bytes);
  char* take(std::size_t bytes);
  void stage(Copy piece, bool is_to_gpu);
  void empty_buffer();

  Gpu& gpu_;
  IsPageable is_pageable_;
  Gpu::Buffer buffer_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  std::vector<Copy> outward_;  // From the buffer, once the GPU has filled it.
};

}  // namespace anyshmem
