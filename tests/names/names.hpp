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

// Storing an address makes the compiler emit the function.
template <class Function>
ANYSHMEM_HD bool keep(Function* function) {
  Function* volatile kept = function;
  return kept != nullptr;
}

#define COMMA ,
#define NAME(function, Result, ...) keep<Result(__VA_ARGS__)>(function)

// Emitting them all for a GPU takes minutes, so there only the type is checked, unless EMIT_ALL is
// defined. The bitcode library has them all.
#if ANYSHMEM_GPU_PASS && !defined(EMIT_ALL)
#define KERNEL_NAME(function, Result, ...) static_assert(sizeof keep<Result(__VA_ARGS__)>(function))
#else
#define KERNEL_NAME NAME
#endif

static_assert(ROCSHMEM_ERROR == 1 && ROCSHMEM_REPLACE == 7 && ROCSHMEM_SIGNAL_ADD == 1 &&
              ROCSHMEM_CMP_LE == 5);
static_assert(ROCSHMEM_THREAD_MULTIPLE == 4 && ROCSHMEM_TEAM_NUM_CONTEXTS == 1 &&
              ROCSHMEM_CTX_SHARED == 8);
static_assert(ROCSHMEM_FCOLLECT_SYNC_SIZE == 257 && ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE == 1024);
static_assert(std::is_trivial_v<rocshmem_ctx_t> && sizeof(rocshmem_uniqueid_t) == 128);

void name_host_calls();

// NOLINTNEXTLINE(misc-definitions-in-headers): the program has one file.
int main() { name_host_calls(); }
