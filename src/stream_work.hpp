// What the library's kernel is asked to do for a stream call. The host has checked it.
#pragma once

#include <anyshmem/mailbox.hpp>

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

  Kind kind;
  // A put or get, between addresses as this process sees them.
  char* to = nullptr;
  const char* from = nullptr;
  std::size_t bytes = 0;  // For a strided copy, in each of its elements.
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
  bool is_sliced = false;    // A reduce by messages, in two rounds.
  bool admits_late = false;  // The next kernel may start after a collective's move, not before.
};

// Calls X(name, body) for each kernel that takes a StreamWork. A kernel starts with cold caches, in
// which each jump costs it time, so the usual calls have their own.
#define ANYSHMEM_STREAM_KERNELS(X)    \
  X(stream, run_stream_work)          \
  X(put, run_stream_put)              \
  X(wait, run_stream_wait)            \
  X(quiet, run_stream_quiet)          \
  X(barrier, run_stream_barrier)      \
  X(broadcast, run_stream_broadcast)  \
  X(alltoall, run_stream_alltoall)    \
  X(reduce, run_stream_reduce)        \
  X(float_sum, run_stream_sum<float>) \
  X(half_sum, run_stream_sum<Half>)   \
  X(bfloat16_sum, run_stream_sum<BFloat16>)

#define ANYSHMEM_ENUMERATOR(name, body) name,
#define ANYSHMEM_SYMBOL(name, body) "anyshmem_" #name,
struct StreamKernel {
  enum Index { ANYSHMEM_STREAM_KERNELS(ANYSHMEM_ENUMERATOR) kCount };
  static constexpr const char* kSymbols[] = {ANYSHMEM_STREAM_KERNELS(ANYSHMEM_SYMBOL)};

  static constexpr Index of(const StreamWork& work) {
    if (work.kind == StreamWork::put) return put;
    if (work.kind == StreamWork::wait) return wait;
    if (work.kind == StreamWork::quiet) return quiet;
    if (work.kind == StreamWork::barrier) return barrier;
    if (work.kind != StreamWork::collective) return stream;
    if (work.request.kind == Collective::broadcast) return broadcast;
    if (work.request.kind == Collective::alltoall) return alltoall;
    if (work.reduction.op != rocshmem::ROCSHMEM_SUM || (work.steps & kMove) == 0) return reduce;
    if (work.reduction.type == ReductionId::float32) return float_sum;
    if (work.reduction.type == ReductionId::half) return half_sum;
    return work.reduction.type == ReductionId::bfloat16 ? bfloat16_sum : reduce;
  }
};
#undef ANYSHMEM_SYMBOL
#undef ANYSHMEM_ENUMERATOR

}  // namespace anyshmem
