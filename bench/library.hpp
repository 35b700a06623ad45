// One spelling for the calls of AnySHMEM and its peers, so that all are timed by the same source.
#pragma once

#if defined(BENCH_NVSHMEM)

#include <nvshmem.h>
#include <nvshmemx.h>
#define LIB(name) nvshmem_##name
#define LIB_WAVE(name) nvshmemx_##name##_warp
#define LIB_GROUP(name) nvshmemx_##name##_block
#define LIB_CONSTANT(name) NVSHMEM_##name

#elif defined(BENCH_OPENSHMEM)

#include <shmem.h>
#define LIB(name) shmem_##name
#define LIB_CONSTANT(name) SHMEM_##name

#else

#include <rocshmem/rocshmem.hpp>
#define BENCH_ANYSHMEM
#define LIB(name) rocshmem::rocshmem_##name
#define LIB_WAVE(name) rocshmem::rocshmem_##name##_wave
#define LIB_GROUP(name) rocshmem::rocshmem_##name##_wg
#define LIB_CONSTANT(name) rocshmem::ROCSHMEM_##name

#endif
