// NVIDIA GPUs, from compute capability 7.0.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#ifndef __CUDACC_RTC__
#include <cuda_runtime.h>
#endif

#ifdef ANYSHMEM_HIP_ON_CUDA
#include <anyshmem/shim/hip/hip_runtime.h>
#endif

#include <anyshmem/target/gpu.hpp>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "AnySHMEM needs compute capability 7.0 or later: pass -arch=sm_70 or newer"
#endif

#if ANYSHMEM_HAS_BULK_ENGINE
#include <anyshmem/target/cuda_bulk.hpp>
#endif

struct CUmod_st;

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

using VendorHalf = __half;
using VendorBFloat16 = __nv_bfloat16;

namespace target {

#if ANYSHMEM_HAS_HOST
// Compiled into each file, because each shared object has a CUDA runtime of its own.
static const char* fill(const GpuView* view, void* stream) {
  const cudaError_t error =
      cudaMemcpyToSymbolAsync(anyshmem_view, view, sizeof *view, 0, cudaMemcpyHostToDevice,
                              static_cast<cudaStream_t>(stream));
  return error == cudaSuccess ? nullptr : cudaGetErrorString(cudaGetLastError());
}
static const library::Enrolment enrolment(library::Enrolment::cuda, fill);

using Stream = cudaStream_t;
using Module = CUmod_st*;

// Static, because what null means is each file's choice.
static inline void* handle_of(Stream stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) stream = cudaStreamPerThread;
#endif
  return stream;
}

// These two return null, or why they failed.
static inline const char* resident_blocks(const void* kernel, int threads, std::size_t shared_bytes,
                                          int& blocks) {
  int device = 0;
  int processors = 0;
  const bool found =
      cudaGetDevice(&device) == cudaSuccess &&
      cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device) == cudaSuccess &&
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes) ==
          cudaSuccess;
  blocks *= processors;
  return found ? nullptr : cudaGetErrorString(cudaGetLastError());
}

template <class... Parameters>
static const char* launch_resident(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                   std::size_t shared_bytes, Stream stream,
                                   Exactly<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  const cudaError_t error = cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel), grid,
                                                        block, addresses, shared_bytes, stream);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(cudaGetLastError());
}
#endif

inline constexpr unsigned kWaveSize = 32;
inline constexpr bool kAtomicsAreCheap = true;

// For a kernel that may start before the one ahead of it in the stream has ended. The first waits
// for that end, and the second lets the next such kernel start.
#if __CUDA_ARCH__ >= 900
ANYSHMEM_D void await_earlier_kernel() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
ANYSHMEM_D void admit_next_kernel() { asm volatile("griddepcontrol.launch_dependents;"); }
#else
ANYSHMEM_D void await_earlier_kernel() {}
ANYSHMEM_D void admit_next_kernel() {}
#endif

ANYSHMEM_D void nap(unsigned nanoseconds) { __nanosleep(nanoseconds); }

ANYSHMEM_D void sync_work_group() { __syncthreads(); }

// A full mask suits a short wave too: lanes that do not exist count as having exited.
ANYSHMEM_D void sync_wave() { __syncwarp(); }
ANYSHMEM_D std::uint64_t read_first_lane(std::uint64_t value) { return __shfl_sync(~0U, value, 0); }
ANYSHMEM_D bool in_step(bool done) { return __all_sync(~0U, done ? 1 : 0) != 0; }

#if ANYSHMEM_GPU_PASS

// A fence covers the stores of every thread that its caller has synchronised with.
ANYSHMEM_HD void drain_stores() {}

// Lanes are scheduled independently, so none has to wait for another to leave a loop.
ANYSHMEM_HD bool any_lane(bool value) { return value; }

ANYSHMEM_HD float widen_half(std::uint16_t bits) { return __half2float(__ushort_as_half(bits)); }
ANYSHMEM_HD std::uint16_t narrow_to_half(float value) {
  return __half_as_ushort(__float2half_rn(value));
}

[[noreturn]] ANYSHMEM_HD void trap() {
  __trap();
  __builtin_unreachable();
}

ANYSHMEM_HD std::uint64_t nanoseconds() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

class Backoff {
 public:
  template <class Chore>
  ANYSHMEM_HD void pause(Call /*call*/, Chore chore) {
    if (++polls_ < kEagerPolls) return;
    __nanosleep(kSleepNs);
    if (polls_ % kPollsBetweenChores == 0) chore();
  }

 private:
  static constexpr unsigned kEagerPolls = 256;
  static constexpr unsigned kSleepNs = 128;

  unsigned polls_ = 0;
};

// clang-format off
#define ANYSHMEM_PTX_LOAD(instruction)                                                           \
  if constexpr (sizeof(W) == 8) {                                                                \
    W value;                                                                                     \
    asm volatile(instruction ".b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");             \
    return value;                                                                                \
  } else {                                                                                       \
    unsigned value;                                                                              \
    if constexpr (sizeof(W) == 4) asm volatile(instruction ".b32 %0, [%1];" : "=r"(value) : "l"(from) : "memory"); \
    if constexpr (sizeof(W) == 2) asm volatile(instruction ".u16 %0, [%1];" : "=r"(value) : "l"(from) : "memory"); \
    if constexpr (sizeof(W) == 1) asm volatile(instruction ".u8 %0, [%1];" : "=r"(value) : "l"(from) : "memory");  \
    return static_cast<W>(value);                                                                \
  }

#define ANYSHMEM_PTX_STORE(instruction)                                                          \
  if constexpr (sizeof(W) == 8) {                                                                \
    asm volatile(instruction "64 [%0], %1;" :: "l"(at), "l"(value) : "memory");                  \
  } else {                                                                                       \
    const unsigned wide = value;                                                                 \
    if constexpr (sizeof(W) == 4) asm volatile(instruction "32 [%0], %1;" :: "l"(at), "r"(wide) : "memory"); \
    if constexpr (sizeof(W) == 2) asm volatile(instruction "16 [%0], %1;" :: "l"(at), "r"(wide) : "memory"); \
    if constexpr (sizeof(W) == 1) asm volatile(instruction "8 [%0], %1;" :: "l"(at), "r"(wide) : "memory");  \
  }

#define ANYSHMEM_PTX_ATOM(operation, operands)                                                   \
  if constexpr (sizeof(W) == 8) {                                                                \
    asm volatile("atom.relaxed.sys.global." operation "64 %0, [%1], " operands ";"               \
                 : "=l"(old) : "l"(at), "l"(expected), "l"(operand) : "memory");                 \
  } else {                                                                                       \
    asm volatile("atom.relaxed.sys.global." operation "32 %0, [%1], " operands ";"               \
                 : "=r"(old) : "l"(at), "r"(expected), "r"(operand) : "memory");                 \
  }

template <class W>
ANYSHMEM_HD W load_relaxed(const W* from) { ANYSHMEM_PTX_LOAD("ld.relaxed.sys.global") }

template <class W>
ANYSHMEM_HD W load_acquire(const W* from) { ANYSHMEM_PTX_LOAD("ld.acquire.sys") }

template <class W>
ANYSHMEM_HD void store_relaxed(W* at, W value) { ANYSHMEM_PTX_STORE("st.relaxed.sys.global.b") }

ANYSHMEM_HD Chunk load_relaxed(const Chunk* from) {
  Chunk value;
  asm volatile("ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];"
               : "=l"(value.low), "=l"(value.high) : "l"(from) : "memory");
  return value;
}

ANYSHMEM_HD void store_relaxed(Chunk* at, Chunk value) {
  asm volatile("st.relaxed.sys.global.v2.b64 [%0], {%1, %2};"
               :: "l"(at), "l"(value.low), "l"(value.high) : "memory");
}

// PTX takes a vector access as one scalar access for each element.
ANYSHMEM_HD Chunk load_halves(const Chunk* from) { return load_relaxed(from); }
ANYSHMEM_HD void store_halves(Chunk* to, Chunk value) { store_relaxed(to, value); }

template <AtomicOp Op, class W>
ANYSHMEM_HD W fetch_atomic(W* at, [[maybe_unused]] W operand, [[maybe_unused]] W expected) {
  W old;
  if constexpr (Op == AtomicOp::read) old = load_acquire(at);
  if constexpr (Op == AtomicOp::swap) { ANYSHMEM_PTX_ATOM("exch.b", "%3") }
  if constexpr (Op == AtomicOp::compare_swap) { ANYSHMEM_PTX_ATOM("cas.b", "%2, %3") }
  if constexpr (Op == AtomicOp::add) { ANYSHMEM_PTX_ATOM("add.u", "%3") }
  if constexpr (Op == AtomicOp::bit_and) { ANYSHMEM_PTX_ATOM("and.b", "%3") }
  if constexpr (Op == AtomicOp::bit_or) { ANYSHMEM_PTX_ATOM("or.b", "%3") }
  if constexpr (Op == AtomicOp::bit_xor) { ANYSHMEM_PTX_ATOM("xor.b", "%3") }
  return old;
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_atomic(W* at, W value) {
  if constexpr (Op == AtomicOp::swap) store_relaxed(at, value);
  if constexpr (Op == AtomicOp::add) { ANYSHMEM_PTX_STORE("red.relaxed.sys.global.add.u") }
  if constexpr (Op == AtomicOp::bit_and) { ANYSHMEM_PTX_STORE("red.relaxed.sys.global.and.b") }
  if constexpr (Op == AtomicOp::bit_or) { ANYSHMEM_PTX_STORE("red.relaxed.sys.global.or.b") }
  if constexpr (Op == AtomicOp::bit_xor) { ANYSHMEM_PTX_STORE("red.relaxed.sys.global.xor.b") }
}
// clang-format on

#undef ANYSHMEM_PTX_ATOM
#undef ANYSHMEM_PTX_STORE
#undef ANYSHMEM_PTX_LOAD

ANYSHMEM_HD std::size_t anew(std::size_t number) {
  asm volatile("" : "+l"(number));
  return number;
}

// Under clang, CUDA's own names for counting bits need a library that the bitcode's user may lack.
ANYSHMEM_HD unsigned leading_zeros(unsigned number) {
#ifdef __clang__
  return __builtin_clz(number);
#else
  return __clz(static_cast<int>(number));
#endif
}

ANYSHMEM_HD Tickets draw_tickets(std::uint32_t* next) {
  const unsigned together = __activemask();
  unsigned rank = 0;
  unsigned count = 0;
  unsigned last_lane = 0;
  asm("{ .reg .b32 lower; mov.u32 lower, %%lanemask_lt; and.b32 lower, lower, %3;"
      "popc.b32 %0, lower; popc.b32 %1, %3; bfind.u32 %2, %3; }"
      : "=r"(rank), "=r"(count), "=r"(last_lane)
      : "r"(together));
  std::uint32_t first = 0;
  if (rank + 1 == count) first = fetch_atomic<AtomicOp::add, std::uint32_t>(next, count, 0);
  first = __shfl_sync(together, first, static_cast<int>(last_lane));
  return {first + rank, first};
}

ANYSHMEM_HD void prefetch(const void* address) { asm volatile("prefetch.L2 [%0];" ::"l"(address)); }

ANYSHMEM_HD bool is_global(const void* address) { return __isGlobal(address) != 0; }

ANYSHMEM_HD void fence_acq_rel() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
// Each half alone, from PTX 8.6.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
ANYSHMEM_HD void fence_acquire() { asm volatile("fence.acquire.sys;" ::: "memory"); }
ANYSHMEM_HD void fence_release() { asm volatile("fence.release.sys;" ::: "memory"); }
#else
ANYSHMEM_HD void fence_acquire() { fence_acq_rel(); }
ANYSHMEM_HD void fence_release() { fence_acq_rel(); }
#endif
ANYSHMEM_HD void fence_seq_cst() { asm volatile("fence.sc.sys;" ::: "memory"); }

#endif

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
