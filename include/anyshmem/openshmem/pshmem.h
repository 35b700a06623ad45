// AnySHMEM's profiling interface. Each shmem_* symbol is a weak alias of a pshmem_* one.
#ifndef ANYSHMEM_PSHMEM_H
#define ANYSHMEM_PSHMEM_H

#include <anyshmem/openshmem/shmem.h>

#define ANYSHMEM_C_NAMED(Result, on, stem, name, parameters, ...) \
  ANYSHMEM_C_API Result pshmem##on##_##stem##name parameters;
ANYSHMEM_C_CALLS
ANYSHMEM_C_CALLS_ON_LONG
#undef ANYSHMEM_C_NAMED

ANYSHMEM_C_API void pshmem_global_exit(int status) __attribute__((__noreturn__));

#endif
