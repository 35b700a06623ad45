// Starting, stopping and asking about the job.
#pragma once

#ifdef HAVE_EXTERNAL_MPI
#include <mpi.h>
#endif

#include <anyshmem/context.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace rocshmem {

#if ANYSHMEM_HAS_HOST
// Collective. Joins the job that the launcher started, or makes a job of one PE. The PE takes the
// current GPU; if CUDA has none, by its place on its machine. Calls nest.
ANYSHMEM_API void rocshmem_init();
ANYSHMEM_API int rocshmem_init_thread(int requested, int* provided);

// Collective, over an MPI communicator or over the holders of a unique id.
ANYSHMEM_API int rocshmem_init_attr(unsigned flags, rocshmem_init_attr_t* attr);
ANYSHMEM_API int rocshmem_get_uniqueid(rocshmem_uniqueid_t* uid);
ANYSHMEM_API int rocshmem_set_attr_uniqueid_args(int rank, int nranks, rocshmem_uniqueid_t* uid,
                                                 rocshmem_init_attr_t* attr);

// Collective. Frees the heaps; init may follow.
ANYSHMEM_API void rocshmem_finalize();

// Every PE flushes its C streams and exits with `status`.
[[noreturn]] ANYSHMEM_API void rocshmem_global_exit(int status);

// These three need no init. `name` holds ROCSHMEM_MAX_NAME_LEN bytes.
ANYSHMEM_API void rocshmem_info_get_version(int* major, int* minor);
ANYSHMEM_API void rocshmem_info_get_name(char* name);
ANYSHMEM_API void rocshmem_vendor_get_version_info(int* major, int* minor, int* patch);

ANYSHMEM_API BackendType rocshmem_query_backend_type();

// Print and clear this PE's counts of the calls in files compiled with ROCSHMEM_PROFILE.
ANYSHMEM_API void rocshmem_dump_stats();
ANYSHMEM_API void rocshmem_reset_stats();

#if defined(HAVE_EXTERNAL_MPI) || defined(MPI_VERSION)
// MPI_COMM_NULL means the world.
inline void rocshmem_init(MPI_Comm comm) {
  rocshmem_init_attr_t attr{};
  attr.mpi_comm = static_cast<void*>(&comm);
  rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr);
}

inline int rocshmem_init_thread(int /*requested*/, int* provided, MPI_Comm comm) {
  rocshmem_init(comm);
  if (provided != nullptr) *provided = ROCSHMEM_THREAD_MULTIPLE;
  return ROCSHMEM_SUCCESS;
}
#endif
#endif

inline namespace ANYSHMEM_TARGET {

// On the host, -1 before init.
ANYSHMEM_PUBLIC_HD int rocshmem_my_pe() { return anyshmem::my_pe(); }
ANYSHMEM_PUBLIC_HD int rocshmem_n_pes() { return anyshmem::n_pes(); }

ANYSHMEM_PUBLIC_HD void rocshmem_query_thread(int* provided) {
  *provided = ROCSHMEM_THREAD_MULTIPLE;
}

#if ANYSHMEM_HAS_KERNELS
// Deprecated by rocSHMEM: a kernel needs no set-up.
ANYSHMEM_PUBLIC_D void rocshmem_wg_init() {}
ANYSHMEM_PUBLIC_D void rocshmem_wg_finalize() {}
ANYSHMEM_PUBLIC_D void rocshmem_wg_init_thread(int /*requested*/, int* provided) {
  rocshmem_query_thread(provided);
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
