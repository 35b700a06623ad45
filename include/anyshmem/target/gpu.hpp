// What the two GPU targets have in common: the view, in a constant block of each file.
#pragma once

#include <anyshmem/library.hpp>
#include <anyshmem/words.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {
namespace target {

#if !ANYSHMEM_HAS_HOST
// rocshmem_hipmodule_init finds a module's block by this name.
extern "C" {
#ifdef __clang__
__attribute__((weak, used))
#endif
__constant__ GpuView anyshmem_view;  // NOLINT(misc-definitions-in-headers)
}
#elif defined(__CUDACC_RDC__)
// Files linked with -rdc share one 64 KiB constant bank, so they share the block too.
inline __constant__ GpuView anyshmem_view;
#else
static __constant__ GpuView anyshmem_view;
#endif

#if ANYSHMEM_GPU_PASS
ANYSHMEM_HD const GpuView& view() { return anyshmem_view; }

// A GPU's view covers the whole reservation, so growth leaves running kernels alone.
ANYSHMEM_HD std::size_t size_of(const Segment<kMaxNearGpuPes>& segment) { return segment.size; }

ANYSHMEM_HD constexpr bool in_kernel() { return true; }
ANYSHMEM_HD void yield_lane() {}
ANYSHMEM_HD void pace_reads() {}
ANYSHMEM_HD void give_way() {}

ANYSHMEM_HD void untype() { asm volatile("" ::: "memory"); }
ANYSHMEM_HD void untype(char* /*to*/, const char* /*from*/) { untype(); }
#endif

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
