// The timed loop of every kernel here and in the functional tests, and its clock.
#pragma once

#include <hip/hip_runtime.h>

#include <anyshmem/compiler.hpp>
#include <chrono>
#include <thread>
#include <utility>

namespace bench {

__device__ inline long long ticks_now() {
#if defined(__HIP__) && !ANYSHMEM_GPU_PASS
  return 0;  // Never called. HIP 5 declares its clock for the GPU pass alone.
#else
  return wall_clock64();
#endif
}

// Calls `body` with 0 to `warm_up + repeats - 1`, and returns the tick at which the warm-up ended.
// Both counts are multiples of Unroll: left to itself, the compiler would unroll one library's loop
// and not the other's.
template <int Unroll, class Body>
__device__ long long run_steps(int warm_up, int repeats, Body body) {
  long long start = 0;
  // Two passes through one loop, so that the warm-up runs the very instructions that are timed.
  int i = 0;
  ANYSHMEM_NO_UNROLL
  for (int end = warm_up; i < warm_up + repeats; end += repeats) {
    start = ticks_now();
    ANYSHMEM_NO_UNROLL
    for (; i + Unroll <= end; i += Unroll) {
      ANYSHMEM_UNROLL
      for (int k = 0; k < Unroll; ++k) body(i + k);
    }
  }
  return start;
}

template <class Ticks>
__global__ void read_clock(Ticks* ticks) {
  *ticks = ticks_now();
}

// Ticks per microsecond, which not every runtime reports. `check` takes each HIP result.
template <class Check>
double measure_clock_rate(std::chrono::milliseconds span, Check check) {
  long long* pinned = nullptr;
  check(hipHostMalloc(reinterpret_cast<void**>(&pinned), sizeof *pinned));
  const auto read = [&] {
    hipLaunchKernelGGL(read_clock<long long>, 1, 1, 0, nullptr, pinned);
    check(hipGetLastError());
    check(hipDeviceSynchronize());
    return std::pair(*pinned, std::chrono::steady_clock::now());
  };
  read();
  const auto [first_ticks, first_time] = read();
  std::this_thread::sleep_for(span);
  const auto [ticks, time] = read();
  check(hipHostFree(pinned));
  return static_cast<double>(ticks - first_ticks) /
         std::chrono::duration<double, std::micro>(time - first_time).count();
}

}  // namespace bench
