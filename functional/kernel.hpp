// The one timed kernel. A test supplies a body: a struct that every thread calls with the
// work-group's context and the number of each loop.
#pragma once

#include "catalogue.hpp"
#include "operations.hpp"
#include "run.hpp"
#include "timing.hpp"

namespace functional {

using bench::kPeer;
using bench::Scope;
using bench::Step;

// Ends the job on an error.
void check(hipError_t result);

// The caller's place among the threads, waves or work-groups that issue operations.
struct Issuer {
  __device__ explicit Issuer(Scope scope) {
    const unsigned width = scope == Scope::thread ? 1
                           : scope == Scope::wave ? warpSize
                                                  : blockDim.x;
    const unsigned per_group = (blockDim.x + width - 1) / width;
    in_group = threadIdx.x / width;
    index = blockIdx.x * per_group + in_group;
    count = gridDim.x * per_group;
    member = threadIdx.x % width;
    const unsigned left = blockDim.x - in_group * width;
    members = left < width ? left : width;
  }

  unsigned in_group;
  std::size_t index;
  std::size_t count;
  unsigned member;
  unsigned members;
};

inline std::size_t count_issuers(const Run& run, Scope scope) {
  const int threads = run.options.threads;
  const int width = scope == Scope::thread ? 1 : scope == Scope::wave ? wave_size() : threads;
  return std::size_t{1} * run.options.groups * ((threads + width - 1) / width);
}

// Which PEs launch, and what context their work-groups use.
struct Launch {
  bool on_every_pe = true;
  bool default_context = false;
  rocshmem_team_t team = nullptr;  // Of the context, unless null.
};
inline constexpr Launch kOnPeZero{false};

struct Interval {
  long long start;
  long long end;
};

// At least one, since a clock may be coarser than a short run.
double ticks_spanned(const std::vector<Interval>& intervals);

struct Loops {
  int warm_up;
  int timed;
  int context_options;
  Launch launch;
  Interval* intervals;  // One for each work-group.
};

template <class Body>
__global__ void __launch_bounds__(kMaxGroupSize) run_loops(Loops loops, Body body) {
  __shared__ rocshmem_ctx_t created;
  if (loops.launch.team != nullptr) {
    rocshmem_wg_team_create_ctx(loops.launch.team, loops.context_options, &created);
  } else {
    rocshmem_wg_ctx_create(loops.context_options, &created);
  }
  rocshmem_ctx_t ctx = created;
  if (loops.launch.default_context) ctx = ROCSHMEM_CTX_DEFAULT;

  const long long start = bench::run_steps<1>(loops.warm_up, loops.timed, [&](int loop) {
    body(ctx, loop);
    if (loop + 1 == loops.warm_up) __syncthreads();  // No thread's warm-up is timed.
  });
  __syncthreads();  // One thread's quiet now covers the work-group.
  if (threadIdx.x == 0) {
    rocshmem_ctx_quiet(ctx);
    loops.intervals[blockIdx.x] = {start, bench::ticks_now()};
  }
  rocshmem_wg_ctx_destroy(&created);
}

// Returns the microseconds from the first work-group's start to the last one's end.
template <class Body>
double launch_loops(const Run& run, int warm_up, int timed, const Body& body, Launch launch = {}) {
  const Options& options = run.options;
  const double clock_rate = ticks_per_microsecond();
  const Buffer<Interval> intervals(options.groups);
  finish_everywhere();
  if (launch.on_every_pe || run.me == 0) {
    const Loops loops{warm_up, timed, options.context_options, launch, intervals.get()};
    hipLaunchKernelGGL(run_loops<Body>, options.groups, options.threads, 0, nullptr, loops, body);
  }
  finish_everywhere();
  return ticks_spanned(intervals.read()) / clock_rate;
}

template <class Body>
void time_kernel(Run& run, Row row, const Body& body, Launch launch = {}) {
  run.measure(row, [&] {
    return launch_loops(run, run.options.warm_up, run.timed_loops(row.bytes), body, launch);
  });
}

}  // namespace functional
