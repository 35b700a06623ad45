// As probes.cpp, for collectives and tiles, which may take more registers.
#include <rocshmem/rocshmem.hpp>

#include "../plane.hpp"

using namespace rocshmem;

// clang-format off
extern "C" {

// A message is relaxed stores of whole packets, and a larger collective moves between two barriers.
// PTX-LABEL: .entry reduce
// PTX-DAG: fence.acq_rel.sys
// PTX-DAG: ld.acquire.sys.b64
// PTX-DAG: ld.relaxed.sys.global.v2.b64
// PTX-DAG: st.relaxed.sys.global.v2.b64
// AMD-LABEL: {{^}}reduce:
// AMD: s_barrier
// GFX942-LABEL: {{^}}reduce:
// GFX942-DAG: global_store_dwordx2 {{.*}} sc0 sc1
// GFX942-DAG: global_load_dwordx2 {{.*}} sc0 sc1
// GFX942-DAG: buffer_wbl2 sc0 sc1
__global__ void reduce(rocshmem_team_t team, float* dest, const float* source, int n) {
  rocshmem_ctx_float_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, team, dest, source, n);
}

// These are here for their registers and their stack.
__global__ void half_reduce_scatter(rocshmem_team_t team, __half* dest, const __half* source, int n) {
  rocshmem_ctx_half_sum_reduce_scatter_wave(ROCSHMEM_CTX_DEFAULT, team, dest, source, n);
}
__global__ void broadcast(rocshmem_team_t team, char* dest, const char* source, int n, int root) {
  rocshmem_ctx_broadcastmem_wg(ROCSHMEM_CTX_DEFAULT, team, dest, source, n, root);
}
__global__ void alltoall(rocshmem_team_t team, char* dest, const char* source, int n) {
  rocshmem_ctx_alltoallmem_wg(ROCSHMEM_CTX_DEFAULT, team, dest, source, n);
}
__global__ void fcollect(rocshmem_team_t team, char* dest, const char* source, int n) {
  rocshmem_ctx_fcollectmem_wg(ROCSHMEM_CTX_DEFAULT, team, dest, source, n);
}
__global__ void wave_fcollect(rocshmem_team_t team, char* dest, const char* source, int n) {
  rocshmem_ctx_fcollectmem_wave(ROCSHMEM_CTX_DEFAULT, team, dest, source, n);
}
__global__ void alltoallv(rocshmem_team_t team, char* dest, char* source, const size_t* a, const size_t* b) {
  rocshmem_char_alltoallv_wg(team, dest, a, a + 64, source, b, b + 64);
}

// It is complete on return.
// PTX-LABEL: .entry tile_put
// PTX: st.relaxed.sys.global.v2.b64
// PTX: fence.sc.sys
// PTX: bar.sync
__global__ void tile_put(Plane dest, Plane source, Pair start, Pair boundary, int pe) {
  rocshmem_tile_put_wg(dest, source, start, boundary, pe, 0);
}

}  // extern "C"
// clang-format on
