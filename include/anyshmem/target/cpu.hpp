// The CPU target: kernels are plain C++, and GPU threads are fibers. Memory is host.hpp's.
#pragma once

#include <anyshmem/shim/hip/hip_runtime.h>

#include <anyshmem/cpu/lanes.hpp>
#include <anyshmem/cpu/streams.hpp>
#include <anyshmem/library.hpp>
#include <anyshmem/words.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

using VendorHalf = __half;
using VendorBFloat16 = __hip_bfloat16;

namespace target {

inline constexpr unsigned kWaveSize = ANYSHMEM_CPU_LANES;
inline constexpr bool kAtomicsAreCheap = true;

// Kernels of one stream never overlap.
ANYSHMEM_D void await_earlier_kernel() {}
ANYSHMEM_D void admit_next_kernel() {}

inline void nap(unsigned /*nanoseconds*/) {}

inline void sync_work_group() { cpu::sync_work_group(); }
inline void sync_wave() { cpu::sync_wave(); }
inline std::uint64_t read_first_lane(std::uint64_t value) { return cpu::exchange(value).values[0]; }
inline bool in_step(bool done) { return done; }

static const library::Enrolment enrolment(cpu::launcher());

using Stream = hipStream_t;
using Module = hipModule_t;

inline void* handle_of(Stream stream) { return stream; }

// These two return null, or why they failed.
inline const char* resident_blocks(const void* /*kernel*/, int threads,
                                   std::size_t /*shared_bytes*/, int& blocks) {
  blocks = static_cast<int>(cpu::resident_groups(threads));
  return nullptr;
}

template <class... Parameters>
const char* launch_resident(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                            std::size_t shared_bytes, Stream stream,
                            Exactly<Parameters>... arguments) {
  const hipError_t error = anyshmem_launch(kernel, grid, block, shared_bytes, stream, arguments...);
  return error == hipSuccess ? nullptr : hipGetErrorString(hipGetLastError());
}

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
