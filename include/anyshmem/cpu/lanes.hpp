// The CPU target, as a kernel sees it. A work-group is an OS thread, and its lanes are fibers that
// run until one of these calls lets another take over.
#pragma once

#include <anyshmem/compiler.hpp>
#include <cstdint>

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  // NOLINTNEXTLINE(google-explicit-constructor): launches take plain numbers.
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

// Variables rather than macros, because host code uses these names for its own.
ANYSHMEM_API extern __thread uint3 threadIdx;
ANYSHMEM_API extern __thread uint3 blockIdx;
ANYSHMEM_API extern __thread dim3 blockDim;
ANYSHMEM_API extern __thread dim3 gridDim;

namespace anyshmem::cpu {

inline constexpr unsigned kMaxWaveSize = 64;

ANYSHMEM_API extern __thread bool in_kernel;
ANYSHMEM_API extern __thread void* dynamic_shared;

ANYSHMEM_API bool is_dynamic_shared(const void* address);

// Lets the other lanes run.
ANYSHMEM_API void yield();

// The same, for a lane with nothing to do. `since` starts at zero and belongs to one wait.
ANYSHMEM_API void idle(std::int64_t& since);

// Lanes that have returned are not waited for.
ANYSHMEM_API void sync_work_group();
ANYSHMEM_API void sync_wave();

struct Exchange {
  std::uint64_t values[kMaxWaveSize];
  std::uint64_t lanes;  // A bit for each lane that gave a value.
};

// Every live lane of the wave gives a value and sees all. Valid until this lane's next exchange.
ANYSHMEM_API const Exchange& exchange(std::uint64_t value);

}  // namespace anyshmem::cpu
