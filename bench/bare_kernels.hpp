// Floors for kernels' calls: the target's own instructions, with the same scope and order, on
// addresses that have been worked out ahead.
#pragma once

#include "operations.hpp"

namespace bench::bare {

namespace target = anyshmem::target;
using anyshmem::AtomicOp;

template <class Direction, bool IsScalar = false>
struct Floor : Direction {
  static constexpr By kBy = By::floor;
  static constexpr bool kIsScalar = IsScalar;
};

template <class W = std::uint64_t>
__device__ W* at(const void* address, std::ptrdiff_t distance = 0) {
  return reinterpret_cast<W*>(anyshmem::address_of(address) + distance);
}

__device__ inline void await_at_least(std::uint64_t value, const std::uint64_t* word) {
  while (target::load_acquire(word) < value) target::yield_lane();
}

template <bool Quiet>
struct PutValue : Floor<Outward, true> {
  __device__ static void run(const Step& step) {
    target::store_relaxed(at(step.dest, step.to_peer), pattern(0, step.offset));
    if constexpr (Quiet) target::fence_seq_cst();  // As a quiet's.
  }
};

struct GetValue : Floor<Inward, true> {
  __device__ static void run(const Step& step) {
    *at(step.dest) = target::load_relaxed(at(step.source, step.to_peer));
  }
};

// Eight bytes for each thread, at most.
template <Scope S>
struct Put : Floor<Outward> {
  __device__ static void run(const Step& step) {
    sync();
    if (const unsigned mine = 8 * threadIdx.x; mine < step.bytes) {
      target::store_relaxed(at(step.dest + mine, step.to_peer), *at(step.source + mine));
    }
    sync();
  }

  __device__ static void sync() {
    if constexpr (S == Scope::wave) target::sync_wave();
    if constexpr (S == Scope::group) target::sync_work_group();
  }
};

// Of eight bytes, by a thread.
struct SignalRoundTrip : Floor<Flow<0, 0, true>> {
  __device__ static void run(const Step& step) {
    if (step.me == 0) send(step, step.source);
    if (step.me <= kPeer) await_at_least(step.number, step.word);
    if (step.me == kPeer) send(step, step.dest);
  }

  __device__ static void send(const Step& step, const char* from) {
    target::store_relaxed(at(step.dest, step.to_peer), *at(from));
    target::fence_acq_rel();  // The data before the signal.
    target::store_relaxed(at(step.word, step.to_peer), step.number);
  }
};

// As in operations.hpp, but `word` is the peer's copy.
template <AtomicOp Op, bool Fetches = true>
struct Atomic {
  __device__ static std::uint64_t run(std::uint64_t* word, std::uint64_t count,
                                      std::uint64_t error) {
    if constexpr (Fetches) {
      return target::fetch_atomic<Op>(word, (Op == AtomicOp::add ? 1 : count + 1) + error, count) -
             count;
    } else {
      target::post_atomic<Op>(word, std::uint64_t{1});
      return 0;
    }
  }
};

// The least that checking an address can cost: one comparison, and a branch that is not taken.
template <class Operation>
struct Checked : Operation {
  __device__ static void run(const Step& step) {
    check(step.dest);
    Operation::run(step);
  }
  __device__ static std::uint64_t run(std::uint64_t* word, std::uint64_t count,
                                      std::uint64_t error) {
    check(word);
    return Operation::run(word, count, error);
  }

  __device__ static void check([[maybe_unused]] const void* address) {
#if ANYSHMEM_GPU_PASS
    if (target::anew(anyshmem::address_of(address)) == 0) target::trap();
#endif
  }
};

// The least that a put of any few bytes adds: a check of its address, and a word whose size is
// found as it runs.
template <Scope S>
struct CheckedPut : Put<S> {
  __device__ static void run(const Step& step) {
    using namespace anyshmem;
    const auto bytes = static_cast<unsigned>(step.bytes);
    const unsigned width = width_dividing(address_of(step.dest) | address_of(step.source) | bytes);
    const unsigned mine = width * threadIdx.x;
    Put<S>::sync();
    const MovingWord<Direction::put> word(step.source + mine, mine < bytes ? width : 0);
    const UsualRoute route =
        usual_route({}, Access::buffer, target::anew(step.dest), bytes, step.peer);
    word.land(target::anew((route.holds ? route.address : step.dest + step.to_peer) + mine));
    Put<S>::sync();
  }
};

// A block's barrier with the other PEs: a thread for each fences, sends a flag and waits for one.
class Barrier {
 public:
  // `flags` is symmetric and starts as zeros: a flag for each PE, and then a count for each.
  __device__ explicit Barrier(std::uint64_t* flags) {
    const int peer = static_cast<int>(threadIdx.x);
    if (peer >= LIB(n_pes)() || peer == LIB(my_pe)()) return;
    to_ = static_cast<std::uint64_t*>(LIB(ptr)(flags + LIB(my_pe)(), peer));
    from_ = flags + peer;
    count_ = flags + LIB(n_pes)() + peer;
  }

  // So many barriers, with their count in memory before and after.
  __device__ void pass_counted(int barriers) {
    if (count_ != nullptr) epoch_ = target::load_relaxed(count_);
    for (int i = 0; i < barriers; ++i) pass();
    if (count_ != nullptr) target::store_relaxed(count_, epoch_);
  }

  __device__ void pass() {
    __syncthreads();
    if (to_ != nullptr) {
      target::fence_acq_rel();  // The block's earlier accesses before the flag.
      target::store_relaxed(to_, ++epoch_);
      await_at_least(epoch_, from_);
    }
    __syncthreads();
  }

 private:
  std::uint64_t* to_ = nullptr;
  const std::uint64_t* from_ = nullptr;
  std::uint64_t* count_ = nullptr;
  std::uint64_t epoch_ = 0;
};

#ifdef __CUDACC__
// One thread's loop over the bulk copy engine, with six stages of 16 KiB, on whole 16-byte words.
template <bool IsPut>
struct InBulk : Floor<std::conditional_t<IsPut, Outward, Inward>> {
  static constexpr unsigned kSharedBytes = kLentBytes;

  __device__ static void run([[maybe_unused]] const Step& step) {
#if ANYSHMEM_HAS_BULK_ENGINE
    constexpr unsigned stages = 6;
    constexpr std::size_t piece = 16 << 10;
    HIP_DYNAMIC_SHARED(char, lent)
    char* const gates = lent + -anyshmem::address_of(lent) % 128;
    const target::BulkEngine engine(true, gates, gates + 128, piece);
    char* const to = at<char>(step.dest, IsPut ? step.to_peer : 0);
    const char* const from = at<char>(step.source, IsPut ? 0 : step.to_peer);
    const auto pieces = static_cast<unsigned>((step.bytes + piece - 1) / piece);
    const auto length = [&](unsigned i) { return anyshmem::lesser(step.bytes - i * piece, piece); };
    for (unsigned i = 0; i < stages && i < pieces; ++i) engine.open_gate(i);
    engine.fence();  // The gates before the engine's use of them.
    for (unsigned i = 0; i < stages && i < pieces; ++i) engine.load(i, from + i * piece, length(i));
    for (unsigned i = 0; i < pieces; ++i) {
      engine.await_load(i % stages, i / stages);
      engine.store(to + i * piece, i % stages, length(i));
      if (const unsigned next = i - 1 + stages; i != 0 && next < pieces) {
        engine.await_reads_but_last();
        engine.load(next % stages, from + next * piece, length(next));
      }
    }
    engine.await_stores();
    engine.fence();  // The engine's stores before a later fence or signal.
    for (unsigned i = 0; i < stages && i < pieces; ++i) engine.close_gate(i);
#endif
  }
};
#endif

}  // namespace bench::bare
