// The names that the examples use, on NVSHMEM, so that both libraries run the same kernels.
#pragma once

#include <hip/hip_runtime.h>
#include <nvshmem.h>
#include <nvshmemx.h>

#include <cstdlib>

#define ROCSHMEM_SUCCESS 0
#define ROCSHMEM_CMP_GE NVSHMEM_CMP_GE
#define ROCSHMEM_SIGNAL_SET NVSHMEM_SIGNAL_SET
#define rocshmem_barrier_all nvshmem_barrier_all
#define rocshmem_calloc nvshmem_calloc
#define rocshmem_double_put_signal_wg nvshmemx_double_put_signal_block
#define rocshmem_fence nvshmem_fence
#define rocshmem_finalize nvshmem_finalize
#define rocshmem_global_exit nvshmem_global_exit
#define rocshmem_int_g nvshmem_int_g
#define rocshmem_int_p nvshmem_int_p
#define rocshmem_my_pe nvshmem_my_pe
#define rocshmem_n_pes nvshmem_n_pes
#define rocshmem_putmem_nbi_wave nvshmemx_putmem_nbi_warp
#define rocshmem_putmem_nbi_wg nvshmemx_putmem_nbi_block
#define rocshmem_uint64_atomic_set nvshmem_uint64_atomic_set
#define rocshmem_uint64_atomic_xor nvshmem_uint64_atomic_xor
#define rocshmem_uint64_wait_until nvshmem_uint64_wait_until

namespace rocshmem {

using ::nvshmem_barrier_all;
using ::nvshmem_calloc;
using ::nvshmem_global_exit;
using ::nvshmem_my_pe;

inline void rocshmem_init() {
  if (hipSetDevice(std::atoi(std::getenv("OMPI_COMM_WORLD_LOCAL_RANK"))) != hipSuccess)
    std::exit(1);
  nvshmem_init();
}

// NVSHMEM's own takes no pageable memory.
inline void rocshmem_double_get(double* dest, const double* source, std::size_t count, int pe) {
  cudaMemcpy(dest, nvshmem_ptr(source, pe), count * sizeof(double), cudaMemcpyDefault);
}

template <class... Parameters>
int rocshmem_collective_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                               std::size_t shared_bytes, cudaStream_t stream,
                               Parameters... arguments) {
  void* addresses[] = {&arguments...};
  return nvshmemx_collective_launch(reinterpret_cast<const void*>(kernel), grid, block, addresses,
                                    shared_bytes, stream);
}

}  // namespace rocshmem
