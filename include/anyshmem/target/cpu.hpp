// The CPU target: kernels are plain C++, and GPU threads are fibers. Memory is host.hpp's.
#pragma once

#include <anyshmem/shim/hip/hip_runtime.h>

#include <anyshmem/cpu/lanes.hpp>
#include <anyshmem/cpu/streams.hpp>
#include <anyshmem/library.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {
namespace target {

inline constexpr unsigned kWaveSize = ANYSHMEM_CPU_LANES;

inline void sync_work_group() { cpu::sync_work_group(); }
inline void sync_wave() { cpu::sync_wave(); }
inline std::uint64_t read_first_lane(std::uint64_t value) { return cpu::exchange(value).values[0]; }

static const library::Enrolment enrolment(cpu::synchronize_all);

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
