// Copies and atomics on memory of either kind, which take effect in the order of the calls.
#pragma once

#include <anyshmem/work.hpp>

#include "gpu/staging.hpp"
#include "net/wire.hpp"

namespace anyshmem {

class Copier {
 public:
  // `gpu` may be null.
  explicit Copier(Staging* gpu) : gpu_(gpu) {}

  bool is_on_gpu(unsigned segment) const {
    return gpu_ != nullptr && !is_host_memory(static_cast<SegmentId>(segment));
  }

  // If an end is in GPU memory, the copy is complete only after `finish`.
  void copy(char* to, const char* from, std::size_t run, Axis rows, bool on_gpu);
  // For an atomic on the GPU, `old` is pinned or null.
  void execute(AtomicRequest request, std::uint64_t* old, bool on_gpu);
  // Combines the near members' copies of a symmetric range, in order, into host memory. Complete on
  // return.
  void combine(char* to, Members members, SegmentId segment, const char* symmetric,
               std::size_t bytes, ReductionId reduction);

  void finish();
  // For memory that a NIC has written. Running kernels may not see that until the GPU has been
  // given other work on it.
  void settle(Link::Body landed);

 private:
  Staging* gpu_;
  bool is_pending_ = false;
};

}  // namespace anyshmem
