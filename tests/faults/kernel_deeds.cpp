#include <hip/hip_runtime.h>

#include "deeds.hpp"

namespace {

// Only the last work-group waits, unless all do.
__global__ void wait_below(long* word, long value, bool all) {
  if (all || blockIdx.x + 1 == gridDim.x) rocshmem_long_wait_until(word, ROCSHMEM_CMP_LT, value);
}

__global__ void meet(rocshmem_team_t team) { rocshmem_ctx_barrier_wg(ROCSHMEM_CTX_DEFAULT, team); }

__global__ void sum(long* dest, const long* source) {
  rocshmem_ctx_long_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, dest, source, 4);
}

__global__ void get(long* word, int pe) { word[1] = rocshmem_long_g(word, pe); }

// Makes no call that could be seen waiting.
__global__ void set_later(long* word, long* never, double seconds) {
  rocshmem_long_wait_until_timed(never, ROCSHMEM_CMP_NE, 0, seconds);
  rocshmem_long_atomic_set(word, -1, rocshmem_my_pe());
}

// Every thread adds its status, so the sum shows that all got the same.
__global__ void try_barrier(double seconds, long* statuses) {
  rocshmem_long_atomic_add(statuses, rocshmem_barrier_timed_wg(ROCSHMEM_TEAM_WORLD, seconds),
                           rocshmem_my_pe());
}

__global__ void try_wait(long* word, double seconds, long* statuses) {
  rocshmem_long_atomic_add(statuses,
                           rocshmem_long_wait_until_timed(word, ROCSHMEM_CMP_LT, 0, seconds),
                           rocshmem_my_pe());
}

// The signal is for the second word alone.
__global__ void send_two(long* data, long* flag, bool fences) {
  const long seven = 7;
  rocshmem_long_put(data, &seven, 1, 1);
  if (fences) rocshmem_fence();
  rocshmem_long_put_signal(data + 1, &seven, 1, reinterpret_cast<std::uint64_t*>(flag), UINT64_MAX,
                           ROCSHMEM_SIGNAL_SET, 1);
}

constexpr int kThreads = 70;

void say_status(long* statuses) {
  finish_kernels();
  rocshmem_quiet();
  say("status " +
      std::to_string(rocshmem_long_atomic_swap(statuses, 0, rocshmem_my_pe()) / double{kThreads})
          .substr(0, 4));
}

hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  if (hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) != hipSuccess)
    rocshmem_global_exit(99);
  return stream;
}

}  // namespace

void finish_kernels() {
  if (hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess)
    rocshmem_global_exit(99);
}

Deeds kernel_deeds() {
  using Them = const Props&;
  return {
      {"finish", [](Them, int, int) { finish_kernels(); }},
      {"kernel_wait",
       [](Them p, int value, int all) {
         hipLaunchKernelGGL(wait_below, all != 0 ? all : 4, all != 0 ? 256 : 1, 0, nullptr, p.words,
                            value, all != 0);
       }},
      {"kernel_barrier",
       [](Them p, int odd, int) {
         hipLaunchKernelGGL(meet, 1, kThreads, 0, nullptr, odd != 0 ? p.odd : ROCSHMEM_TEAM_WORLD);
       }},
      {"kernel_sum",
       [](Them p, int, int) {
         hipLaunchKernelGGL(sum, 1, kThreads, 0, nullptr, p.spare, p.words);
       }},
      {"kernel_get",
       [](Them p, int pe, int) { hipLaunchKernelGGL(get, 1, 1, 0, nullptr, p.words, pe); }},
      {"kernel_set_later",
       [](Them p, int milliseconds, int) {
         hipLaunchKernelGGL(set_later, 1, 1, 0, nullptr, p.words, p.spare, milliseconds / 1e3);
       }},
      {"kernel_timed_barrier",
       [](Them p, int milliseconds, int) {
         hipLaunchKernelGGL(try_barrier, 1, kThreads, 0, nullptr, milliseconds / 1e3, p.spare);
         say_status(p.spare);
       }},
      {"kernel_timed_wait",
       [](Them p, int milliseconds, int) {
         hipLaunchKernelGGL(try_wait, 1, kThreads, 0, nullptr, p.words, milliseconds / 1e3,
                            p.spare);
         say_status(p.spare);
       }},
      {"kernel_send",
       [](Them p, int fences, int) {
         hipLaunchKernelGGL(send_two, 1, 1, 0, nullptr, p.spare, p.words, fences != 0);
       }},
      {"stream_wait",
       [](Them p, int value, int) {
         rocshmem_signal_wait_until_on_stream(reinterpret_cast<std::uint64_t*>(p.words),
                                              ROCSHMEM_CMP_EQ, value, new_stream());
       }},
      {"stream_put",
       [](Them p, int bytes, int pe) {
         rocshmem_putmem_on_stream(p.words, p.spare, bytes, pe, new_stream());
       }},
      {"stream_barrier", [](Them, int, int) { rocshmem_barrier_all_on_stream(new_stream()); }},
      {"stream_broadcast",
       [](Them p, int root, int) {
         rocshmem_broadcastmem_on_stream(ROCSHMEM_TEAM_WORLD, p.spare, p.words, 8, root,
                                         new_stream());
       }},
  };
}
