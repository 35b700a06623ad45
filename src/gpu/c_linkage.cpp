// The bitcode library: every call of a kernel, with C linkage, for compilers that read no C++.
#define ANYSHMEM_C_LINKAGE
#include <rocshmem/rocshmem.hpp>

namespace rocshmem::device {

// rocSHMEM's callers read these where they would use the constants.
extern "C" {
ANYSHMEM_API __device__ rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT;
ANYSHMEM_API __constant__ rocshmem_team_t ROCSHMEM_TEAM_WORLD;
ANYSHMEM_API __constant__ rocshmem_team_t ROCSHMEM_TEAM_SHARED;
}

}  // namespace rocshmem::device

namespace rocshmem {

// PyTorch's form, in which team 0 is the world and no other can be named.
#define ANYSHMEM_REDUCE_BY_NUMBER_NAMED(stem, T)                                                   \
  ANYSHMEM_PUBLIC_D int rocshmem_##stem##reduce_wg(int team, T* dest, const T* source,             \
                                                   int nelems) {                                   \
    return rocshmem_ctx_##stem##reduce_wg(ROCSHMEM_CTX_DEFAULT,                                    \
                                          team == 0 ? ROCSHMEM_TEAM_WORLD : ROCSHMEM_TEAM_INVALID, \
                                          dest, source, nelems);                                   \
  }
#define ANYSHMEM_REDUCE_BY_NUMBER_GENERIC(stem, T)
#define ANYSHMEM_REDUCE_BY_NUMBER(form, stem, T, op) ANYSHMEM_REDUCE_BY_NUMBER_##form(stem, T)

ANYSHMEM_EACH_REDUCTION(ANYSHMEM_REDUCE_BY_NUMBER)

}  // namespace rocshmem
