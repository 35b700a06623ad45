// The operations that kernels time, here and in the functional tests.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <type_traits>

#include "harness.hpp"

namespace bench {

// The word at byte `offset` of `pe`'s source. It is cheap, because `p` computes it as it goes.
__host__ __device__ inline std::uint64_t pattern(int pe, std::size_t offset) {
  return (offset / 8 + 1) * 0x9e3779b97f4a7c15 + pe * 0x0101010101010101;
}

enum class Scope { thread, wave, group };

// Calls the form of `name` for scope S.
#define BENCH_SCOPED(name, ...)                                \
  if constexpr (S == Scope::thread) LIB(name)(__VA_ARGS__);    \
  if constexpr (S == Scope::wave) LIB_WAVE(name)(__VA_ARGS__); \
  if constexpr (S == Scope::group) LIB_GROUP(name)(__VA_ARGS__)

// Defines Name<S>, whose `run(step)` or `run(step, ctx)` makes the call in scope S. The arguments
// go between the source and the PE.
#define BENCH_TRANSFER(Name, Direction, name, ...)                                        \
  template <Scope S>                                                                      \
  struct Name : Direction {                                                               \
    static constexpr Scope kScope = S;                                                    \
    template <class... Context>                                                           \
    __device__ static void run(const Step& step, Context... ctx) {                        \
      if constexpr (sizeof...(ctx) == 0) {                                                \
        BENCH_SCOPED(name, step.dest, step.source, __VA_ARGS__, step.peer);               \
      } else {                                                                            \
        BENCH_SCOPED(ctx_##name, ctx..., step.dest, step.source, __VA_ARGS__, step.peer); \
      }                                                                                   \
    }                                                                                     \
  }

// One step of a transfer. `offset` is where `source` lies in its buffer.
struct Step {
  char* dest;
  const char* source;
  std::size_t bytes;
  std::size_t offset;
  std::uint64_t* word;
  std::uint64_t number;  // From 1.
  int me;
  int peer = kPeer;
  int signal_op = LIB_CONSTANT(SIGNAL_SET);
  std::ptrdiff_t to_peer = 0;  // For a floor: from an address to the other PE's copy.
};

// The data goes from PE kFrom's source to PE kTo's destination. Other PEs run kernels if kShared.
template <int From, int To, bool Shared = false>
struct Flow {
  static constexpr int kFrom = From;
  static constexpr int kTo = To;
  static constexpr bool kShared = Shared;
  static constexpr bool kIsScalar = false;
  static constexpr By kBy = By::library;
  static constexpr unsigned kSharedBytes = 0;
};
using Outward = Flow<0, kPeer>;
using Inward = Flow<kPeer, 0>;

BENCH_TRANSFER(Put, Outward, putmem, step.bytes);
BENCH_TRANSFER(PutNbi, Outward, putmem_nbi, step.bytes);
BENCH_TRANSFER(Get, Inward, getmem, step.bytes);
BENCH_TRANSFER(GetNbi, Inward, getmem_nbi, step.bytes);
BENCH_TRANSFER(PutSignal, Outward, putmem_signal, step.bytes, step.word, step.number,
               step.signal_op);
BENCH_TRANSFER(PutSignalNbi, Outward, putmem_signal_nbi, step.bytes, step.word, step.number,
               step.signal_op);

struct GridPut : Outward {
  __device__ static void run(const Step& step) {
    const std::size_t share = ((step.bytes - 1) / gridDim.x / 4096 + 1) * 4096;
    const std::size_t start = blockIdx.x * share;
    const std::size_t left = step.bytes > start ? step.bytes - start : 0;
    if (left == 0) return;
    LIB_GROUP(putmem)(step.dest + start, step.source + start, left < share ? left : share, kPeer);
  }
};

template <bool Quiet>
struct PutValue : Outward {
  static constexpr bool kIsScalar = true;
  __device__ static void run(const Step& step) {
    LIB(uint64_p)(reinterpret_cast<std::uint64_t*>(step.dest), pattern(0, step.offset), kPeer);
    if constexpr (Quiet) LIB(quiet)();
  }
};

struct GetValue : Inward {
  static constexpr bool kIsScalar = true;
  __device__ static void run(const Step& step) {
    *reinterpret_cast<std::uint64_t*>(step.dest) =
        LIB(uint64_g)(reinterpret_cast<const std::uint64_t*>(step.source), kPeer);
  }
};

// The peer sends back what it got, so the data is right only if each signal follows it.
template <Scope S>
struct SignalRoundTrip : Flow<0, 0, true> {
  __device__ static void run(const Step& step) {
    if (step.me == 0) send(step, step.source, kPeer);
    if (step.me <= kPeer && threadIdx.x == 0) {
      LIB(uint64_wait_until)(step.word, LIB_CONSTANT(CMP_GE), step.number);
    }
    if (step.me == kPeer) send(step, step.dest, 0);
  }

  __device__ static void send(const Step& step, const char* from, int pe) {
    BENCH_SCOPED(putmem_signal, step.dest, from, step.bytes, step.word, step.number,
                 LIB_CONSTANT(SIGNAL_SET), pe);
  }
};

template <Scope S>
struct Barrier : Flow<0, 0, true> {
  __device__ static void run(const Step& /*step*/) { BENCH_SCOPED(barrier_all, ); }
};

template <Scope S>
struct Sync : Flow<0, 0, true> {
  __device__ static void run(const Step& /*step*/) { BENCH_SCOPED(sync_all, ); }
};

// Each atomic raises the peer's word from `count` by one, and returns how far off its reply was.
// That goes into the next one's operand, which makes it wait for the reply.
struct FetchAdd {
  __device__ static std::uint64_t run(std::uint64_t* word, std::uint64_t count,
                                      std::uint64_t error) {
    return LIB(uint64_atomic_fetch_add)(word, 1 + error, kPeer) - count;
  }
};

struct CompareSwap {
  __device__ static std::uint64_t run(std::uint64_t* word, std::uint64_t count,
                                      std::uint64_t error) {
    return LIB(uint64_atomic_compare_swap)(word, count, count + 1 + error, kPeer) - count;
  }
};

struct Add {
  __device__ static std::uint64_t run(std::uint64_t* word, std::uint64_t /*count*/,
                                      std::uint64_t /*error*/) {
    LIB(uint64_atomic_add)(word, 1, kPeer);
    return 0;
  }
};

#if defined(BENCH_ANYSHMEM) && defined(__CUDACC__)
inline constexpr unsigned kLentBytes = (96 << 10) + 256;

template <Scope S, bool IsPut>
struct InBulk : std::conditional_t<IsPut, Outward, Inward> {
  static constexpr unsigned kSharedBytes = kLentBytes;

  __device__ static void run(const Step& step) {
    HIP_DYNAMIC_SHARED(char, lent)
    if constexpr (IsPut) {
      BENCH_SCOPED(putmem_bulk, step.dest, step.source, step.bytes, kPeer, lent, kLentBytes);
    } else {
      BENCH_SCOPED(getmem_bulk, step.dest, step.source, step.bytes, kPeer, lent, kLentBytes);
    }
  }
};
#endif

#undef BENCH_TRANSFER

}  // namespace bench
