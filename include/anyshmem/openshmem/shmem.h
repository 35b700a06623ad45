// AnySHMEM's OpenSHMEM 1.5, for C99, C11 and C++. calls.h lists the calls.
#ifndef ANYSHMEM_SHMEM_H
#define ANYSHMEM_SHMEM_H

#include <anyshmem/openshmem/calls.h>
#include <rocshmem/rocshmem_config.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 5
#define SHMEM_MAX_NAME_LEN ROCSHMEM_MAX_NAME_LEN
#define SHMEM_VENDOR_STRING ROCSHMEM_VENDOR_STRING

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CMP_EQ 0
#define SHMEM_CMP_NE 1
#define SHMEM_CMP_GT 2
#define SHMEM_CMP_GE 3
#define SHMEM_CMP_LT 4
#define SHMEM_CMP_LE 5

#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1

// Handles are numbers, never dereferenced.
typedef struct shmem_team* shmem_team_t;
#define SHMEM_TEAM_INVALID ((shmem_team_t)0)
#define SHMEM_TEAM_WORLD ((shmem_team_t)8)
#define SHMEM_TEAM_SHARED ((shmem_team_t)16)

typedef struct shmem_ctx* shmem_ctx_t;
#define SHMEM_CTX_INVALID ((shmem_ctx_t)0)
#define SHMEM_CTX_DEFAULT ((shmem_ctx_t)0x10008)

typedef struct {
  int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS 1L

// Options and hints are accepted, and change nothing.
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L
#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

// pSync and pWrk are never touched.
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 1
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 1

#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

#define ANYSHMEM_C_NAMED(Result, on, stem, name, parameters, ...) \
  ANYSHMEM_C_API Result shmem##on##_##stem##name parameters;
ANYSHMEM_C_CALLS
#if !defined(__cplusplus) || defined(ANYSHMEM_DEFINES_C_CALLS)  // C++ has overloads instead.
ANYSHMEM_C_CALLS_ON_LONG
#endif
#undef ANYSHMEM_C_NAMED

ANYSHMEM_C_API void shmem_global_exit(int status) __attribute__((__noreturn__));

// A program that starts with this is finalized when it exits with status 0.
ANYSHMEM_C_API void start_pes(int npes);
ANYSHMEM_C_API int _my_pe(void);
ANYSHMEM_C_API int _num_pes(void);
ANYSHMEM_C_API void* shmalloc(size_t size);
ANYSHMEM_C_API void* shmemalign(size_t alignment, size_t size);
ANYSHMEM_C_API void* shrealloc(void* ptr, size_t size);
ANYSHMEM_C_API void shfree(void* ptr);

// Weak, so that a program that only reads the constants needs no library.
ANYSHMEM_C_API void anyshmem_prepare_globals(void) __attribute__((__weak__));

#ifndef ANYSHMEM_DEFINES_C_CALLS
#include <anyshmem/openshmem/generic.h>

// Global variables move to shared memory before the program can start a thread that writes to them.
__attribute__((__constructor__(101))) static void anyshmem_before_main(void) {
  if (anyshmem_prepare_globals) anyshmem_prepare_globals();
}
#endif

#endif
