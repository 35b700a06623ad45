// The library's calls for a step. They lean on nothing but what docs/ordering.md promises. A call
// that gives an error does nothing, which the check then finds.
#pragma once

#include "mix_step.hpp"

namespace mix {

__host__ __device__ inline void atomics(const Step& step, rocshmem_ctx_t ctx, int piece) {
  const long operand = step.shift + step.rank + piece;
  long* shared = step.areas().dest;
  rocshmem_ctx_long_atomic_add(ctx, shared + kSum, operand, step.root());
  rocshmem_ctx_long_atomic_fetch_inc(ctx, shared + kSum, step.root());
  rocshmem_ctx_int64_atomic_xor(ctx, shared + kToggled, operand, step.root());

  long* word = step.areas(piece).dest + kPrivate;
  long* seen = step.areas(piece).seen;
  const int peer = step.peer(piece);
  const auto then = [=](int index, long value) {
    rocshmem_ctx_long_p(ctx, seen + index, value, step.rank);
    rocshmem_ctx_fence(ctx);
  };
  then(0, rocshmem_ctx_long_atomic_swap(ctx, word, operand, peer));
  then(1, rocshmem_ctx_long_atomic_fetch_add(ctx, word, 3, peer));
  then(2, rocshmem_ctx_long_atomic_compare_swap(ctx, word, operand + 3, 0x5a5a, peer));
  then(3, rocshmem_ctx_int64_atomic_fetch_and(ctx, word, operand, peer));
  rocshmem_ctx_int64_atomic_fetch_or_nbi(ctx, seen + 4, word, 0x10000, peer);
  rocshmem_ctx_quiet(ctx);
  then(5, rocshmem_ctx_long_atomic_fetch(ctx, word, peer));
}

// The kinds that only one thread can make.
__host__ __device__ inline void by_one_thread(const Step& step, rocshmem_ctx_t ctx, int piece) {
  const Areas at = step.areas(piece);
  const int peer = step.peer(piece);
  if (step.kind == Kind::atomics) {
    atomics(step, ctx, piece);
  } else if (step.kind == Kind::strided) {
    rocshmem_ctx_long_iput(ctx, at.dest, at.source, step.stride, 1, step.n / step.stride, peer);
    rocshmem_ctx_long_iget(ctx, at.seen, at.source, 1, step.stride, step.n / step.stride, peer);
  } else if (step.kind == Kind::values) {
    for (int i = 0; i < kLeastPiece; ++i) {
      rocshmem_ctx_long_p(ctx, at.dest + i, rocshmem_ctx_long_g(ctx, at.source + i, step.rank),
                          peer);
      rocshmem_ctx_long_p(ctx, at.seen + i, rocshmem_ctx_long_g(ctx, at.source + i, peer),
                          step.rank);
    }
  } else {
    if (!step.is_nbi || rocshmem_test_lock(step.lock) != 0) rocshmem_set_lock(step.lock);
    long* counter = step.areas().dest;
    const int owner = step.pe(step.root());
    rocshmem_long_p(counter, rocshmem_long_g(counter, owner) + step.rank + 1, owner);
    rocshmem_clear_lock(step.lock);
  }
}

// A macro, since a template cannot be for the host with one caller and for kernels with another.
// It defines the steps that are made of a caller's put, get, fence, quiet, signal and wait.
#define MIX_TRANSFERS(where)                                                             \
  where void look(long* seen, const long* dest, int words) const {                       \
    get(seen, dest, words * sizeof(long), step.rank, false);                             \
  }                                                                                      \
  where void transfer(int piece) const {                                                 \
    const Areas at = step.areas(piece);                                                  \
    const int peer = step.peer(piece);                                                   \
    char* source = step.bytes_of(at.source);                                             \
    char* dest = step.bytes_of(at.dest);                                                 \
    if (step.kind == Kind::signal) {                                                     \
      auto* signal = reinterpret_cast<std::uint64_t*>(at.signals);                       \
      put_signal(dest, source, signal,                                                   \
                 step.adds_to_signal ? ROCSHMEM_SIGNAL_ADD : ROCSHMEM_SIGNAL_SET, peer); \
      wait(signal);                                                                      \
      return look(at.seen, at.dest, step.n);                                             \
    }                                                                                    \
    if (step.kind == Kind::get) {                                                        \
      get(dest, source, step.bytes(), peer, step.is_nbi);                                \
      if (step.is_nbi) quiet();                                                          \
      return look(at.seen, at.dest, step.n);                                             \
    }                                                                                    \
    if (step.kind == Kind::overwrite) {                                                  \
      put(dest, at.seen, peer, false);                                                   \
      fence();                                                                           \
    }                                                                                    \
    put(dest, source, peer, step.is_nbi);                                                \
    if (step.kind == Kind::read_back || step.kind == Kind::sync) quiet();                \
    if (step.kind == Kind::read_back)                                                    \
      get(step.bytes_of(at.seen), dest, step.bytes(), peer, false);                      \
  }

// The collectives that the host, waves and work-groups spell alike.
#define MIX_COLLECTIVES(scope)                                                                     \
  switch (const Areas at = step.areas(); step.kind) {                                              \
    case Kind::broadcast:                                                                          \
      rocshmem_ctx_long_broadcast##scope(ctx, step.team, at.dest, at.source, step.n, step.root()); \
      break;                                                                                       \
    case Kind::fcollect:                                                                           \
      rocshmem_ctx_long_fcollect##scope(ctx, step.team, at.dest, at.source, step.n);               \
      break;                                                                                       \
    case Kind::collect:                                                                            \
      rocshmem_ctx_long_collect##scope(ctx, step.team, at.dest, at.source,                         \
                                       step.share(step.rank, 0));                                  \
      break;                                                                                       \
    case Kind::alltoall:                                                                           \
      rocshmem_ctx_long_alltoall##scope(ctx, step.team, at.dest, at.source, step.n);               \
      break;                                                                                       \
    case Kind::alltoalls:                                                                          \
      rocshmem_ctx_long_alltoalls##scope(ctx, step.team, at.dest, at.source, step.stride, 1,       \
                                         step.n);                                                  \
      break;                                                                                       \
    case Kind::reduce_scatter:                                                                     \
      rocshmem_ctx_long_sum_reduce_scatter##scope(ctx, step.team, at.dest, at.source, step.n);     \
      break;                                                                                       \
    default:                                                                                       \
      rocshmem_ctx_long_sum_reduce##scope(ctx, step.team, at.dest, step.terms(), step.n);          \
  }

struct OnHost {
  const Step& step;
  rocshmem_ctx_t ctx;

  void put(void* to, const void* from, int rank, bool is_nbi) const {
    is_nbi ? rocshmem_ctx_putmem_nbi(ctx, to, from, step.bytes(), rank)
           : rocshmem_ctx_putmem(ctx, to, from, step.bytes(), rank);
  }
  void get(void* to, const void* from, std::size_t bytes, int rank, bool is_nbi) const {
    is_nbi ? rocshmem_ctx_getmem_nbi(ctx, to, from, bytes, rank)
           : rocshmem_ctx_getmem(ctx, to, from, bytes, rank);
  }
  void fence() const { rocshmem_ctx_fence(ctx); }
  void quiet() const { rocshmem_ctx_quiet(ctx); }
  void put_signal(void* to, const void* from, std::uint64_t* signal, int op, int rank) const {
    put(to, from, rank, false);
    fence();
    op == ROCSHMEM_SIGNAL_ADD ? rocshmem_ctx_uint64_atomic_inc(ctx, signal, rank)
                              : rocshmem_ctx_uint64_atomic_set(ctx, signal, 1, rank);
  }
  static void wait(std::uint64_t* signal) {
    rocshmem_uint64_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
  }
  MIX_TRANSFERS()

  void run() const {
    for (int piece = 0; piece < step.pieces; ++piece) {
      if (step.is_transfer()) transfer(piece);
      if (step.is_for_one_thread()) by_one_thread(step, ctx, piece);
    }
    if (!step.is_collective()) return;
    if (step.kind == Kind::barrier) {
      rocshmem_barrier(step.team);
    } else if (step.kind == Kind::sync) {
      rocshmem_team_sync(step.team);
    } else if (step.kind == Kind::active_set) {
      rocshmem_ctx_long_sum_to_all(ROCSHMEM_CTX_DEFAULT, step.areas().dest, step.areas().source,
                                   step.n, 0, 0, step.size, nullptr, nullptr);
    } else {
      MIX_COLLECTIVES()
    }
    look(step.areas().seen, step.areas().dest, step.length);
  }
};

struct OnStream {
  const Step& step;
  hipStream_t stream;

  void put(void* to, const void* from, int rank, bool /*is_nbi*/) const {
    rocshmem_putmem_on_stream(to, from, step.bytes(), step.pe(rank), stream);
  }
  void get(void* to, const void* from, std::size_t bytes, int rank, bool /*is_nbi*/) const {
    rocshmem_getmem_on_stream(to, from, bytes, step.pe(rank), stream);
  }
  void fence() const { quiet(); }
  void quiet() const { rocshmem_quiet_on_stream(stream); }
  void put_signal(void* to, const void* from, std::uint64_t* signal, int op, int rank) const {
    rocshmem_putmem_signal_on_stream(to, from, step.bytes(), signal, 1, op, step.pe(rank), stream);
  }
  void wait(std::uint64_t* signal) const {
    rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 1, stream);
  }
  MIX_TRANSFERS()

  void run() const {
    for (int piece = 0; step.is_transfer() && piece < step.pieces; ++piece) transfer(piece);
    if (!step.is_collective()) return;
    const Areas at = step.areas();
    const std::size_t bytes = step.n * sizeof(long);
    switch (step.kind) {
      case Kind::barrier:
        rocshmem_barrier_on_stream(step.team, stream);
        break;
      case Kind::sync:
        rocshmem_team_sync_on_stream(step.team, stream);
        break;
      case Kind::broadcast:
        rocshmem_broadcastmem_on_stream(step.team, at.dest, at.source, bytes, step.root(), stream);
        break;
      case Kind::alltoall:
        rocshmem_alltoallmem_on_stream(step.team, at.dest, at.source, bytes, stream);
        break;
      default:
        rocshmem_ctx_long_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, step.team, at.dest,
                                               step.terms(), step.n, stream);
    }
    look(at.seen, at.dest, step.length);
  }
};

struct Pair {
  int values[2];

  __device__ int get(int dim) const { return values[dim]; }
};

struct Matrix {
  using element_type = long;
  static constexpr int ndim = 2;

  long* data;
  Pair strides;

  __device__ long* data_handle() const { return data; }
  __device__ int stride(int dim) const { return strides.get(dim); }
};

#define MIX_SCOPED(name, ...)                             \
  (step.agent == Agent::thread ? name(__VA_ARGS__)        \
   : step.agent == Agent::wave ? name##_wave(__VA_ARGS__) \
                               : name##_wg(__VA_ARGS__))

struct InKernel {
  const Step& step;
  rocshmem_ctx_t ctx;

  // Threads in each of those that make a call together.
  __device__ unsigned width() const {
    return step.agent == Agent::thread ? 1 : step.agent == Agent::wave ? warpSize : blockDim.x;
  }
  __device__ bool is_last_member() const {
    return (threadIdx.x + 1) % width() == 0 || threadIdx.x + 1 == blockDim.x;
  }

  __device__ __attribute__((noinline)) void put(void* to, const void* from, int rank,
                                                bool is_nbi) const {
    is_nbi ? MIX_SCOPED(rocshmem_ctx_putmem_nbi, ctx, to, from, step.bytes(), rank)
           : MIX_SCOPED(rocshmem_ctx_putmem, ctx, to, from, step.bytes(), rank);
  }
  __device__ __attribute__((noinline)) void get(void* to, const void* from, std::size_t bytes,
                                                int rank, bool is_nbi) const {
    is_nbi ? MIX_SCOPED(rocshmem_ctx_getmem_nbi, ctx, to, from, bytes, rank)
           : MIX_SCOPED(rocshmem_ctx_getmem, ctx, to, from, bytes, rank);
  }
  // Any one member may do these three for its group, whose next call starts by synchronising.
  __device__ void fence() const {
    if (is_last_member()) rocshmem_ctx_fence(ctx);
  }
  __device__ void quiet() const {
    if (is_last_member()) rocshmem_ctx_quiet(ctx);
  }
  __device__ void wait(std::uint64_t* signal) const {
    if (is_last_member()) rocshmem_signal_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
  }
  __device__ void put_signal(void* to, const void* from, std::uint64_t* signal, int op,
                             int rank) const {
    if (step.is_nbi) {
      MIX_SCOPED(rocshmem_ctx_putmem_signal_nbi, ctx, to, from, step.bytes(), signal, 1, op, rank);
      quiet();
    } else {
      MIX_SCOPED(rocshmem_ctx_putmem_signal, ctx, to, from, step.bytes(), signal, 1, op, rank);
    }
  }
  MIX_TRANSFERS(__device__)

  __device__ void tile(int piece) const {
    const Areas at = step.areas(piece);
    const Matrix source{at.source, {{step.width(), 1}}};
    const Matrix dest{at.dest, source.strides};
    const Matrix turned{at.dest, {{1, 2}}};
    const Pair start{{0, 1}};
    const Pair end{{2, step.width()}};
    switch (step.kind) {
      case Kind::tile_put:
        MIX_SCOPED(rocshmem_ctx_tile_put, ctx, turned, source, start, end, step.peer(piece), 0);
        break;
      case Kind::tile_get:
        MIX_SCOPED(rocshmem_ctx_tile_get, ctx, turned, source, start, end, step.peer(piece), 0);
        break;
      case Kind::tile_broadcast:
        rocshmem_tile_broadcast_wg(step.team, dest, source, start, end, step.root(), 0);
        break;
      case Kind::tile_allgather:
        rocshmem_tile_allgather_wg(step.team, dest, source, start, end, 0);
        break;
      default:
        rocshmem_tile_sum_reduce_wg(step.team, dest, source, start, end, step.root(), 0);
    }
  }

  __device__ void alltoallv() const {
    __shared__ std::size_t sent[kMostPes];
    __shared__ std::size_t received[kMostPes];
    __shared__ std::size_t places[kMostPes];
    for (int rank = threadIdx.x; rank < step.size; rank += blockDim.x) {
      sent[rank] = step.share(step.rank, rank);
      received[rank] = step.share(rank, step.rank);
      places[rank] = rank * step.n;
    }
    __syncthreads();
    rocshmem_long_alltoallv_wg(step.team, step.areas().dest, received, places, step.areas().source,
                               sent, places);
  }

  // A collective's grid is one thread, wave or work-group.
  __device__ void run() const {
    const unsigned in_block = (blockDim.x + width() - 1) / width();
    for (int piece = blockIdx.x * in_block + threadIdx.x / width(); piece < step.pieces;
         piece += gridDim.x * in_block) {
      if (step.is_transfer()) transfer(piece);
      if (step.is_for_one_thread()) by_one_thread(step, ctx, piece);
      if (step.is_tile()) tile(piece);
    }
    if (!step.is_collective()) return;
    if (step.kind == Kind::barrier) {
      MIX_SCOPED(rocshmem_ctx_barrier, ctx, step.team);
    } else if (step.kind == Kind::sync) {
      MIX_SCOPED(rocshmem_ctx_sync, ctx, step.team);
    } else if (step.kind == Kind::alltoallv) {
      alltoallv();
    } else if (step.agent == Agent::wave) {
      MIX_COLLECTIVES(_wave)
    } else if (!step.is_tile()) {
      MIX_COLLECTIVES(_wg)
    }
    look(step.areas().seen, step.areas().dest, step.length);
  }
};

#undef MIX_SCOPED
#undef MIX_COLLECTIVES
#undef MIX_TRANSFERS

}  // namespace mix
