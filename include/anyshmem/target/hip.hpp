// AMD GPUs. Compiled and inspected, but not yet run on AMD hardware.
#pragma once

#include <hip/hip_runtime.h>
// It needs the runtime's header first.
#include <hip/hip_fp16.h>

#if __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
#else
#include <anyshmem/shim/floats.hpp>
using __hip_bfloat16 = anyshmem::Float16<anyshmem::BFloat16>;
#endif

#include <anyshmem/target/gpu.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

using VendorHalf = __half;
using VendorBFloat16 = __hip_bfloat16;

namespace target {

#if ANYSHMEM_HAS_HOST
static const char* fill(const GpuView* view, void* stream) {
  const hipError_t error =
      hipMemcpyToSymbolAsync(HIP_SYMBOL(anyshmem_view), view, sizeof *view, 0,
                             hipMemcpyHostToDevice, static_cast<hipStream_t>(stream));
  return error == hipSuccess ? nullptr : hipGetErrorString(hipGetLastError());
}
static const library::Enrolment enrolment(library::Enrolment::hip, fill);

using Stream = hipStream_t;
using Module = hipModule_t;

// Static, because what null means is each file's choice.
static inline void* handle_of(Stream stream) {
#ifdef HIP_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) stream = hipStreamPerThread;
#endif
  return stream;
}

// These two return null, or why they failed.
inline const char* resident_blocks(const void* kernel, int threads, std::size_t shared_bytes,
                                   int& blocks) {
  int device = 0;
  int processors = 0;
  const bool found = hipGetDevice(&device) == hipSuccess &&
                     hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount,
                                           device) == hipSuccess &&
                     hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                                  shared_bytes) == hipSuccess;
  blocks *= processors;
  return found ? nullptr : hipGetErrorString(hipGetLastError());
}

template <class... Parameters>
const char* launch_resident(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                            std::size_t shared_bytes, Stream stream,
                            Exactly<Parameters>... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  const hipError_t error = hipLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel), grid,
                                                      block, addresses, shared_bytes, stream);
  return error == hipSuccess ? nullptr : hipGetErrorString(hipGetLastError());
}
#endif

#if defined(__AMDGCN_WAVEFRONT_SIZE__)
inline constexpr unsigned kWaveSize = __AMDGCN_WAVEFRONT_SIZE__;
#elif defined(__GFX9__)
inline constexpr unsigned kWaveSize = 64;
#else
inline constexpr unsigned kWaveSize = 32;
#endif

// A fence waits only for its own wave's stores. So every wave drains its own before a barrier
// after which another may signal or quiet; the program's __syncthreads may be that barrier.
#if ANYSHMEM_GPU_PASS
ANYSHMEM_HD void drain_stores() {
#if defined(__GFX9__)
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(__GFX10__) || defined(__GFX11__)
  asm volatile("s_waitcnt_vscnt null, 0" ::: "memory");
#else
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
#endif
}
#endif

// Kernels of one stream never overlap.
ANYSHMEM_D void await_earlier_kernel() {}
ANYSHMEM_D void admit_next_kernel() {}

ANYSHMEM_D void nap(unsigned /*nanoseconds*/) {}

ANYSHMEM_D void sync_work_group() {
#if ANYSHMEM_GPU_PASS
  drain_stores();
#endif
  __syncthreads();
}

// Lanes run in lockstep; the fences keep the compiler from moving accesses across this point.
ANYSHMEM_D void sync_wave() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Each atomic has a fence of its own here.
inline constexpr bool kAtomicsAreCheap = false;

ANYSHMEM_D bool in_step(bool done) { return done; }

ANYSHMEM_D std::uint64_t read_first_lane(std::uint64_t value) {
  return __shfl(static_cast<unsigned long long>(value), 0);
}

#if ANYSHMEM_GPU_PASS

ANYSHMEM_HD bool any_lane(bool value) { return __ballot(value) != 0; }

ANYSHMEM_HD float widen_half(std::uint16_t bits) { return bit_cast<_Float16>(bits); }
ANYSHMEM_HD std::uint16_t narrow_to_half(float value) {
  return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}

[[noreturn]] ANYSHMEM_HD void trap() { __builtin_trap(); }

ANYSHMEM_HD std::uint64_t nanoseconds() {
  return __builtin_readsteadycounter() * view().nanoseconds_per_tick;
}

class Backoff {
 public:
  template <class Chore>
  ANYSHMEM_HD void pause(Call /*call*/, Chore chore) {
    __builtin_amdgcn_s_sleep(1);
    if (++polls_ % kPollsBetweenChores == 0) chore();
  }

 private:
  unsigned polls_ = 0;
};

// Symmetric memory is global, which lets the compiler use global rather than flat instructions.
template <class W>
ANYSHMEM_HD auto global(W* at) {
  return reinterpret_cast<__attribute__((address_space(1))) W*>(address_of(at));
}

template <class W>
ANYSHMEM_HD W load_relaxed(const W* from) {
  return __hip_atomic_load(global(from), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

template <class W>
ANYSHMEM_HD void store_relaxed(W* to, W value) {
  __hip_atomic_store(global(to), value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

ANYSHMEM_HD Chunk load_halves(const Chunk* from) {
  return {load_relaxed(&from->low), load_relaxed(&from->high)};
}

ANYSHMEM_HD void store_halves(Chunk* to, Chunk value) {
  store_relaxed(&to->low, value.low);
  store_relaxed(&to->high, value.high);
}

// There are no 16-byte atomics. Both heaps are uncached, so these accesses reach memory too.
using ChunkVector = std::uint64_t __attribute__((ext_vector_type(2)));

ANYSHMEM_HD Chunk load_relaxed(const Chunk* from) {
  return bit_cast<Chunk>(
      __builtin_nontemporal_load(global(reinterpret_cast<const ChunkVector*>(from))));
}

ANYSHMEM_HD void store_relaxed(Chunk* to, Chunk value) {
  __builtin_nontemporal_store(bit_cast<ChunkVector>(value),
                              global(reinterpret_cast<ChunkVector*>(to)));
}

template <class W>
ANYSHMEM_HD W load_acquire(const W* from) {
  return __hip_atomic_load(from, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM);
}

// The wait is spelt out: clang 19 drops its own when it sees no earlier access in this wave, and
// then nothing waits for the cache's write-back.
ANYSHMEM_HD void fence_release() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "");
  drain_stores();
}

ANYSHMEM_HD void fence_acquire() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, ""); }

ANYSHMEM_HD void fence_acq_rel() {
  fence_release();
  fence_acquire();
}

// Earlier stores have reached memory, so later loads cannot pass them either.
ANYSHMEM_HD void fence_seq_cst() { fence_acq_rel(); }

template <AtomicOp Op, class W>
ANYSHMEM_HD W fetch_atomic(W* word, W operand, [[maybe_unused]] W expected) {
  if constexpr (Op == AtomicOp::read) return load_acquire(word);
  fence_release();  // As rocSHMEM's do: programs for AMD send a flag after a put with no fence.
  constexpr int order = __ATOMIC_RELAXED;
  constexpr int scope = __HIP_MEMORY_SCOPE_SYSTEM;
  const auto at = global(word);
  if constexpr (Op == AtomicOp::swap) return __hip_atomic_exchange(at, operand, order, scope);
  if constexpr (Op == AtomicOp::add) return __hip_atomic_fetch_add(at, operand, order, scope);
  if constexpr (Op == AtomicOp::bit_and) return __hip_atomic_fetch_and(at, operand, order, scope);
  if constexpr (Op == AtomicOp::bit_or) return __hip_atomic_fetch_or(at, operand, order, scope);
  if constexpr (Op == AtomicOp::bit_xor) return __hip_atomic_fetch_xor(at, operand, order, scope);
  if constexpr (Op == AtomicOp::compare_swap) {
    __hip_atomic_compare_exchange_strong(at, &expected, operand, order, order, scope);
  }
  return expected;
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_atomic(W* at, W operand) {
  fetch_atomic<Op>(at, operand, W{});
}

ANYSHMEM_HD std::size_t anew(std::size_t number) {
  asm volatile("" : "+v"(number));
  return number;
}

ANYSHMEM_HD unsigned leading_zeros(unsigned number) { return __builtin_clz(number); }

ANYSHMEM_HD Tickets draw_tickets(std::uint32_t* next) {
  const std::uint64_t together = __ballot(1);
  const unsigned rank = __popcll(together & ((std::uint64_t{1} << __lane_id()) - 1));
  std::uint32_t first = 0;
  if (rank == 0) first = fetch_atomic<AtomicOp::add, std::uint32_t>(next, __popcll(together), 0);
  first = __shfl(first, __builtin_ctzll(together));
  return {first + rank, first};
}

ANYSHMEM_HD void prefetch(const void* /*address*/) {}

ANYSHMEM_HD bool is_global(const void* address) {
  const auto* flat =
      reinterpret_cast<const __attribute__((address_space(0))) void*>(address_of(address));
  return !__builtin_amdgcn_is_shared(flat) && !__builtin_amdgcn_is_private(flat);
}

#endif

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
