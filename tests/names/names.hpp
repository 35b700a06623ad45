// What the generated program needs. Building it is the test.
#pragma once

#include <rocshmem/rocshmem.hpp>
#include <rocshmem/rocshmem_TILE_impl.hpp>

#include "../plane.hpp"

using namespace rocshmem;

#if ANYSHMEM_HAS_KERNELS
using Stream = hipStream_t;
using Module = hipModule_t;
#else
using Stream = void*;
using Module = void*;
#endif
using Backend = BackendType;

// Storing an address makes the compiler emit the function. For a GPU that takes minutes, so there
// it is only checked; the bitcode library has them all.
template <class Function>
ANYSHMEM_HD void keep([[maybe_unused]] Function* function) {
#if !ANYSHMEM_GPU_PASS
  Function* volatile kept = function;
  static_cast<void>(kept);
#endif
}

#define COMMA ,
#define NAME(function, Result, ...) keep<Result(__VA_ARGS__)>(function)

static_assert(ROCSHMEM_ERROR == 1 && ROCSHMEM_REPLACE == 7 && ROCSHMEM_SIGNAL_ADD == 1 &&
              ROCSHMEM_CMP_LE == 5);
static_assert(ROCSHMEM_THREAD_MULTIPLE == 4 && ROCSHMEM_TEAM_NUM_CONTEXTS == 1 &&
              ROCSHMEM_CTX_SHARED == 8);
static_assert(ROCSHMEM_FCOLLECT_SYNC_SIZE == 257 && ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE == 1024);
static_assert(std::is_trivial_v<rocshmem_ctx_t> && sizeof(rocshmem_uniqueid_t) == 128);

void name_host_calls();

// NOLINTNEXTLINE(misc-definitions-in-headers): the program has one file.
int main() { name_host_calls(); }
