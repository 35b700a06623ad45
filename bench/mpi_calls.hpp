// MPI under the names that the harness calls.
#pragma once

#include <mpi.h>

#include <cstdlib>

namespace bench::mpi {

inline int rank_in(MPI_Comm comm) {
  int rank = -1;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline void init() { MPI_Init(nullptr, nullptr); }
inline void finalize() { MPI_Finalize(); }
inline void global_exit(int status) { MPI_Abort(MPI_COMM_WORLD, status); }
inline int my_pe() { return rank_in(MPI_COMM_WORLD); }
inline int n_pes() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}
inline void barrier_all() { MPI_Barrier(MPI_COMM_WORLD); }
inline void quiet() {}  // Its collectives are complete when they return.

// Aligned like the other libraries' blocks.
inline void* malloc(std::size_t bytes) {
  return std::aligned_alloc(128, (bytes + 127) / 128 * 128);
}
inline void free(void* block) { std::free(block); }

}  // namespace bench::mpi
