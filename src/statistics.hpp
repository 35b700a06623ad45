// The counters that files compiled with ROCSHMEM_PROFILE add to.
#pragma once

#include <anyshmem/view.hpp>
#include <array>

#include "gpu/gpu.hpp"

namespace anyshmem {

class Statistics {
 public:
  explicit Statistics(Gpu* gpu);

  Counter* of_host() { return host_.data(); }
  // A GPU's atomics hold only in its own memory, so each kind of kernel has its own.
  Counter* of_cpu_kernels() { return cpu_kernels_.data(); }
  Counter* of_gpu_kernels() const { return static_cast<Counter*>(gpu_kernels_.get()); }

  void print();
  void reset();

 private:
  using Counters = std::array<Counter, Counter::kKinds>;

  Gpu* gpu_;
  Counters host_{};
  Counters cpu_kernels_{};
  Gpu::Buffer gpu_kernels_;
};

}  // namespace anyshmem
