// One spelling for the calls of AnySHMEM and its peers, so that all are timed by the same source.
#pragma once

#if defined(BENCH_NVSHMEM)

#include <nvshmem.h>
#include <nvshmemx.h>
#define LIB(name) nvshmem_##name
#define LIB_WAVE(name) nvshmemx_##name##_warp
#define LIB_GROUP(name) nvshmemx_##name##_block
#define LIB_CONSTANT(name) NVSHMEM_##name
#define LIB_STREAM(name) nvshmemx_##name##_on_stream
#define LIB_TEAM(scoped, name) scoped(name)
#define LIB_WORLD NVSHMEM_TEAM_WORLD
#define nvshmemx_float_sum_reduce_scatter_warp nvshmemx_float_sum_reducescatter_warp
#define nvshmemx_float_sum_reduce_scatter_block nvshmemx_float_sum_reducescatter_block

#elif defined(BENCH_OPENSHMEM)

#include <shmem.h>
#define LIB(name) shmem_##name
#define LIB_CONSTANT(name) SHMEM_##name

#elif defined(BENCH_MPI)

#include "mpi_calls.hpp"
#define LIB(name) bench::mpi::name

#elif defined(BENCH_UCX)

#include "ucx_calls.hpp"
#define LIB(name) bench::ucx::name
#define LIB_CONSTANT(name) bench::ucx::name

#else

#include <rocshmem/rocshmem.hpp>
#define BENCH_ANYSHMEM
#define LIB(name) rocshmem::rocshmem_##name
#define LIB_WAVE(name) rocshmem::rocshmem_##name##_wave
#define LIB_GROUP(name) rocshmem::rocshmem_##name##_wg
#define LIB_CONSTANT(name) rocshmem::ROCSHMEM_##name
#define LIB_STREAM(name) rocshmem::rocshmem_##name##_on_stream
// A collective's name in one of those forms, and the arguments that make it the world's.
#define LIB_TEAM(scoped, name) scoped(ctx_##name)
#define LIB_WORLD rocshmem::ROCSHMEM_CTX_DEFAULT, rocshmem::ROCSHMEM_TEAM_WORLD

#endif
