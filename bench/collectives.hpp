// The collectives that kernels time, here and in the functional tests.
#pragma once

#include <type_traits>

#include "layout.hpp"
#include "operations.hpp"

namespace bench {

#define BENCH_COLLECTIVE(name, ...)                                                             \
  if constexpr (S == Scope::wave) LIB_TEAM(LIB_WAVE, name)(team..., dest, source, __VA_ARGS__); \
  if constexpr (S == Scope::group) LIB_TEAM(LIB_GROUP, name)(team..., dest, source, __VA_ARGS__)

// The typed call for floats, and the untyped one for chars.
#define BENCH_MOVING(name, ...)                  \
  if constexpr (std::is_same_v<T, float>) {      \
    BENCH_COLLECTIVE(float_##name, __VA_ARGS__); \
  } else {                                       \
    BENCH_COLLECTIVE(name##mem, __VA_ARGS__);    \
  }

template <Collective Kind, Scope S, class T>
struct CollectiveCall {
  T* dest;
  const T* source;
  int count;
  int root;

  // `team` is what the library takes before the buffers.
  template <class... Team>
  __device__ void run(Team... team) const {
    if constexpr (Kind == Collective::broadcast) {
      BENCH_MOVING(broadcast, count, root)
    } else if constexpr (Kind == Collective::fcollect) {
      BENCH_MOVING(fcollect, count)
    } else if constexpr (Kind == Collective::alltoall) {
      BENCH_MOVING(alltoall, count)
    } else if constexpr (Kind == Collective::reduce) {
      BENCH_COLLECTIVE(float_sum_reduce, count);
    } else {
      BENCH_COLLECTIVE(float_sum_reduce_scatter, count);
    }
  }
};

#undef BENCH_MOVING
#undef BENCH_COLLECTIVE

}  // namespace bench
