// Explains a CPU access to a heap that the CPU cannot map. Other faults go to the earlier handler.
#pragma once

#include "heap/heap.hpp"

namespace anyshmem {

class FaultGuard {
 public:
  explicit FaultGuard(const Heap& heap);
  FaultGuard(const FaultGuard&) = delete;
  FaultGuard& operator=(const FaultGuard&) = delete;
  ~FaultGuard();
};

}  // namespace anyshmem
