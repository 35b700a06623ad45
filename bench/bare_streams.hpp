// Kernels that do only what a stream call must beyond its launch: a fence, a flag, or a meeting.
#pragma once

#include "bare_kernels.hpp"

namespace bench::bare {

// As the library launches its own: where the GPU allows, during the kernel before.
template <class... Arguments>
hipError_t launch_early(void (*kernel)(Arguments...), int threads, hipStream_t stream,
                        Arguments... arguments) {
#ifdef __CUDACC__
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaFuncAttributes compiled{};
  static const bool can_overlap =
      cudaFuncGetAttributes(&compiled, kernel) == cudaSuccess && compiled.ptxVersion >= 90;
  const cudaLaunchConfig_t config{1, dim3(threads), 0, stream, &overlap, can_overlap ? 1U : 0};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
#else
  hipLaunchKernelGGL(kernel, 1, threads, 0, stream, arguments...);
  return hipGetLastError();
#endif
}

// One thread's kernels take the caller's two words and the peer's, and count themselves in the
// first.

template <AtomicOp Op>
__global__ void fence(std::uint64_t* mine, std::uint64_t* /*theirs*/) {
  target::await_earlier_kernel();
  target::admit_next_kernel();
  target::fence_seq_cst();  // As a quiet's.
  target::post_atomic<Op>(mine, std::uint64_t{1});
}

template <AtomicOp Op>
__global__ void put_signal(std::uint64_t* mine, std::uint64_t* theirs) {
  target::await_earlier_kernel();
  target::admit_next_kernel();
  target::store_relaxed(theirs + 1, mine[1]);
  target::fence_acq_rel();  // The word before the signal.
  target::post_atomic<Op>(theirs, std::uint64_t{1});
}

// A thread for each PE.
template <int Barriers>
__global__ void meet(std::uint64_t* words, std::uint64_t* /*theirs*/) {
  Barrier barrier(words);
  target::await_earlier_kernel();
  target::admit_next_kernel();
  barrier.pass_counted(Barriers);
}

}  // namespace bench::bare
