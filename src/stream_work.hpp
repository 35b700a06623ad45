// What the library's kernel is asked to do for a stream call. The host has checked it.
#pragma once

#include <anyshmem/mailbox.hpp>
#include <anyshmem/target.hpp>

namespace anyshmem {

// In a full block, on a GPU.
inline constexpr unsigned kStreamThreads = 512;

inline constexpr unsigned kMostRingThreads = 256;

// The argument of the kernel that empties the ring.
struct RingLaunch {
  Ring* ring;
  std::uint32_t* lock;
  std::uint32_t number;
  unsigned threads;
};

struct StreamWork {
  // `far` is a transfer with a far address at one end, or else a collective with far members.
  enum Kind : std::uint32_t {
    put,
    get,
    strided,
    wait,
    quiet,
    barrier,
    collective,
    far,
    claim,
    release
  };

  // Of a collective. A reduce's slices take two rounds, and rows are in stream_rows.hpp.
  // What has no kernel for rows takes them as moves.
  enum Form : std::uint32_t { moves, rows, whole_messages, sliced_messages };

  static constexpr int kMostPesInRows = 8;
  static constexpr unsigned kCounters = 1024;

  Kind kind;
  bool may_wait = false;  // A far signal can, for work that needs room on the GPU.
  // A put or get, between addresses as this process sees them.
  char* to = nullptr;
  const char* from = nullptr;
  std::size_t bytes = 0;  // For a strided copy, in each of its elements.
  // Unless it is zero, a put has a word of this size for each thread at most, and its signal is in
  // a near PE's copy of `kernels_heap`.
  unsigned width = 0;
  unsigned counter = 0;  // Where the blocks of a put that signals count themselves, if it has more.
  Axis elements{};
  // A put's signal to `pe`, unless the address is null; or a wait's word, value and comparison.
  Signal signal{};
  int pe = 0;
  // A barrier, a claim and a release have only the team.
  Collective request{};
  ReductionId reduction{};
  unsigned steps = 0;
  // Unless it is zero, each block makes a collective of its own from this many bytes, on its lane.
  std::size_t piece = 0;
  Form form = moves;

  ANYSHMEM_HD bool has_messages() const { return form >= whole_messages; }
};

inline namespace ANYSHMEM_TARGET {
// Where kernels have their own atomics.
ANYSHMEM_HD SegmentId kernels_heap() {
  return ANYSHMEM_GPU_PASS != 0 || target::view().has_gpu ? kGpuHeap : kHostHeap;
}
}  // namespace ANYSHMEM_TARGET

// Calls X(name, body) for each kernel that takes a StreamWork. A kernel starts with cold caches, in
// which each jump costs it time, so the usual calls have their own.
#define ANYSHMEM_STREAM_KERNELS(X)                       \
  X(stream, run_stream_work)                             \
  X(put, run_stream_put)                                 \
  X(put_words, run_stream_put_words)                     \
  X(wait, run_stream_wait)                               \
  X(quiet, run_stream_quiet)                             \
  X(barrier, run_stream_barrier)                         \
  X(broadcast, run_stream_copies<Collective::broadcast>) \
  X(alltoall, run_stream_copies<Collective::alltoall>)   \
  X(alltoall_rows, run_stream_alltoall_in_rows)          \
  X(reduce, run_stream_reduce)                           \
  X(float_sum, run_stream_sum<float>)                    \
  X(float_rows, run_stream_sum_in_rows<float>)           \
  X(half_sum, run_stream_sum<Half>)                      \
  X(half_rows, run_stream_sum_in_rows<Half>)             \
  X(bfloat16_sum, run_stream_sum<BFloat16>)              \
  X(bfloat16_rows, run_stream_sum_in_rows<BFloat16>)

#define ANYSHMEM_ENUMERATOR(name, body) name,
#define ANYSHMEM_SYMBOL(name, body) "anyshmem_" #name,
struct StreamKernel {
  enum Index { ANYSHMEM_STREAM_KERNELS(ANYSHMEM_ENUMERATOR) kCount };
  static constexpr const char* kSymbols[] = {ANYSHMEM_STREAM_KERNELS(ANYSHMEM_SYMBOL)};

  static constexpr Index of(const StreamWork& work) {
    if (work.kind == StreamWork::put) return work.width != 0 ? put_words : put;
    if (work.kind == StreamWork::wait) return wait;
    if (work.kind == StreamWork::quiet) return quiet;
    if (work.kind == StreamWork::barrier) return barrier;
    if (work.kind != StreamWork::collective) return stream;
    const bool in_rows = work.form == StreamWork::rows;
    if (work.request.kind == Collective::broadcast) return broadcast;
    if (work.request.kind == Collective::alltoall) return in_rows ? alltoall_rows : alltoall;
    if (work.reduction.op != rocshmem::ROCSHMEM_SUM || (work.steps & kMove) == 0) return reduce;
    if (work.reduction.type == ReductionId::float32) return in_rows ? float_rows : float_sum;
    if (work.reduction.type == ReductionId::half) return in_rows ? half_rows : half_sum;
    if (work.reduction.type != ReductionId::bfloat16) return reduce;
    return in_rows ? bfloat16_rows : bfloat16_sum;
  }
};
#undef ANYSHMEM_SYMBOL
#undef ANYSHMEM_ENUMERATOR

}  // namespace anyshmem
