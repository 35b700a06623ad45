#define HAVE_EXTERNAL_MPI
#include "scenario.hpp"

namespace {

// Even and odd ranks make a job each, and then all make one.
void halves(const Arguments& /*arguments*/) {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

  rocshmem_init_attr_t attr{};
  attr.mpi_comm = static_cast<void*>(&half);
  require(rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr) == ROCSHMEM_SUCCESS, "init_attr");
  require(rocshmem_my_pe() == rank / 2, "rank in the half");
  greet();
  rocshmem_finalize();

  int provided = 0;
  rocshmem_init_thread(ROCSHMEM_THREAD_SINGLE, &provided, MPI_COMM_NULL);
  require(rocshmem_my_pe() == rank && provided == ROCSHMEM_THREAD_MULTIPLE, "rank in the world");
  greet();
  rocshmem_finalize();
  MPI_Finalize();
}

void mpi_second(const Arguments& /*arguments*/) {
  rocshmem_init(MPI_COMM_WORLD);
  MPI_Init(nullptr, nullptr);
  MPI_Barrier(MPI_COMM_WORLD);
  greet();
  MPI_Finalize();
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() { return {{"halves", halves}, {"mpi_second", mpi_second}}; }
