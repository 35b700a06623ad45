// The CPU target needs only the setting.
#ifndef ANYSHMEM_CPU_KERNELS
#define ROCSHMEM_CHECKED
#endif

#include <hip/hip_runtime.h>

#include "../plane.hpp"
#include "deeds.hpp"

namespace {

constexpr int kWords = Props::kWords;

__global__ void access(int which, Props props) {
  const long local = 0;
  long* const words = props.words;
  if (which == 0) rocshmem_long_put_wg(words, props.spare, kWords, 0);
  if (which == 1) rocshmem_long_put_wg(words + 1, props.spare, kWords, 0);
  if (which == 2) rocshmem_long_atomic_inc(props.freed, 0);
  if (which == 3) rocshmem_long_atomic_inc(const_cast<long*>(&local), 0);
  if (which == 4) rocshmem_long_atomic_inc(words, 9);
  if (which == 5)
    rocshmem_long_atomic_inc(reinterpret_cast<long*>(reinterpret_cast<char*>(words) + 4), 0);
}

__global__ void disagree(int which, Props props) {
  const int odd_one = threadIdx.x == 5 ? 1 : 0;
  if (which == 0) rocshmem_long_put_wg(props.words, props.spare, 8 + odd_one, 0);
  if (which == 1) rocshmem_long_get_wave(props.words + odd_one, props.spare, 8, 0);
  if (which == 2) rocshmem_long_put_wg(props.words, props.spare, 8, -odd_one);
  if (which == 3)
    rocshmem_ctx_barrier_wg(ROCSHMEM_CTX_DEFAULT, odd_one != 0 ? props.copy : ROCSHMEM_TEAM_WORLD);
}

__global__ void broadcast(long* dest, const long* source, int count) {
  rocshmem_ctx_long_broadcast_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, dest, source, count, 0);
}

__global__ void put_rows(long* dest, long* source, int rows) {
  rocshmem_tile_put_wg(Plane{reinterpret_cast<float*>(dest), {64, 1}},
                       Plane{reinterpret_cast<float*>(source), {1, 1}}, Pair{0, 0}, Pair{rows, 16},
                       0, 0);
}

__global__ void meet() { rocshmem_barrier_all_wg(); }

}  // namespace

Deeds checked_deeds() {
  using Them = const Props&;
  return {
      {"checked_access",
       [](Them p, int which, int) { hipLaunchKernelGGL(access, 2, 70, 0, nullptr, which, p); }},
      {"checked_disagree",
       [](Them p, int which, int) { hipLaunchKernelGGL(disagree, 1, 70, 0, nullptr, which, p); }},
      {"checked_broadcast",
       [](Them p, int count, int) {
         hipLaunchKernelGGL(broadcast, 1, 70, 0, nullptr, p.spare + 8, p.words, count);
       }},
      {"checked_tile",
       [](Them p, int rows, int) {
         hipLaunchKernelGGL(put_rows, 1, 70, 0, nullptr, p.words, p.spare, rows);
       }},
      {"checked_barriers",
       [](Them, int groups, int) { hipLaunchKernelGGL(meet, groups, 70, 0, nullptr); }},
  };
}
