// The inline half of stream calls, and of launches whose blocks all run at once.
#pragma once

#include <anyshmem/modes.hpp>
#include <anyshmem/statistics.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#ifdef ANYSHMEM_CPU_KERNELS
inline constexpr bool kIsCpuTarget = true;
#else
inline constexpr bool kIsCpuTarget = false;
#endif

#if ANYSHMEM_HAS_HOST
inline StreamHandle queue_on(void* stream) {
  tally(Thread{}, Counter::stream);
  return {stream, kIsCpuTarget};
}
#endif

#if ANYSHMEM_HAS_HOST && ANYSHMEM_HAS_KERNELS
inline double volume(dim3 shape) { return 1.0 * shape.x * shape.y * shape.z; }

// Static, like the target's functions that they call.
template <class Kernel>
static int largest_grid(Call call, Kernel kernel, dim3 block, std::size_t shared_bytes,
                        int* blocks) {
  constexpr int most_threads = 1024;
  require_init(call);
  if (blocks == nullptr) return rocshmem::ROCSHMEM_ERROR;
  *blocks = 0;
  if (volume(block) < 1 || volume(block) > most_threads) {
    return library::reject_launch(call, "a block has 1 to 1024 threads");
  }
  int resident = 0;
  if (const char* problem =
          target::resident_blocks(reinterpret_cast<const void*>(kernel),
                                  static_cast<int>(volume(block)), shared_bytes, resident)) {
    return library::reject_launch(call, problem);
  }
  *blocks = kIsCpuTarget ? resident : resident / library::view.gpu_sharers;
  return rocshmem::ROCSHMEM_SUCCESS;
}

template <class... Parameters>
static int launch_collectively(Call call, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                               std::size_t shared_bytes, target::Stream stream,
                               Exactly<Parameters>... arguments) {
  const TraceSpan span(call);
  int most = 0;
  if (largest_grid(call, kernel, block, shared_bytes, &most) != rocshmem::ROCSHMEM_SUCCESS ||
      library::check_grid(call, volume(grid), most) != rocshmem::ROCSHMEM_SUCCESS) {
    return rocshmem::ROCSHMEM_ERROR;
  }
  const char* problem =
      target::launch_resident(kernel, grid, block, shared_bytes, stream, arguments...);
  return problem == nullptr ? rocshmem::ROCSHMEM_SUCCESS : library::reject_launch(call, problem);
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
