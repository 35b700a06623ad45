// The kernels of a stream's put, with or without a signal.
#pragma once

#include <anyshmem/signal.hpp>

#include "stream_work.hpp"

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Each belongs to one stream, and is zero between its launches.
static __device__ std::uint32_t finished_blocks[StreamWork::kCounters];

ANYSHMEM_D Threads whole_grid() {
  const WorkGroup block;
  return {blockIdx.x * block.size() + block.rank(), gridDim.x * block.size()};
}

// True for one thread, whose next fence covers what the whole grid has stored.
ANYSHMEM_D bool finishes_grid(const StreamWork& work) {
  WorkGroup{}.sync();
  if (threadIdx.x != 0) return false;
  if (gridDim.x == 1) return true;
  std::uint32_t* const finished = finished_blocks + work.counter;
  target::fence_release();  // The block's stores before its count.
  if (target::fetch_atomic<AtomicOp::add>(finished, 1U, 0U) + 1 != gridDim.x) return false;
  target::store_relaxed(finished, 0U);
  return true;
}

ANYSHMEM_D void run_stream_put(const StreamWork& work) {
  const Call call{"a put on a stream"};
  const bool signals = work.signal.address != nullptr;
  if (signals) {
    // Brings the route and the page into their caches.
    const UsualRoute usual =
        usual_route(call, Access::atomic, work.signal.address, sizeof work.signal.value, work.pe);
    if (usual.holds) target::prefetch(usual.address);
  }
  target::await_earlier_kernel();
  if (reorders()) finish_far(call);  // What a fence has put before this.
  if (!work.may_wait) target::admit_next_kernel();
  copy<Direction::put, Skews::shifted_words>(whole_grid(), work.to, work.from, work.bytes);
  if (signals && finishes_grid(work)) send_signal(call, work.signal, work.pe);
}

// Its few instructions lie together, and most come before the earlier kernel ends.
ANYSHMEM_D void run_stream_put_words(const StreamWork& work) {
  const unsigned at = (blockIdx.x * blockDim.x + threadIdx.x) * work.width;
  const bool signals = work.signal.address != nullptr;
  char* const word = target::anew(translate(kernels_heap(), work.signal.address, work.pe));
  if (signals) target::prefetch(word);
  target::await_earlier_kernel();
  target::admit_next_kernel();
  target::untype();
  MovingWord<Direction::put>(work.from + at, at < work.bytes ? work.width : 0).land(work.to + at);
  target::untype();
  if (signals && finishes_grid(work)) send_signal({}, work.signal, Route{word, Path::direct});
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
