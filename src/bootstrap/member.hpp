// Every way of starting a job comes down to a rank, a size and a shared ticket.
#pragma once

#include <optional>

#include "bootstrap/ticket.hpp"

namespace anyshmem {

// On how many machines the launcher says that the job runs.
enum class Machines { one, several, unknown };

struct Member {
  int pe;
  int n_pes;
  Ticket ticket;
  Machines machines =
      Machines::one;  // If it is unknown, nothing ends the job when a PE dies before init.
};

// What `anyshmem run` tells each PE.
inline constexpr const char* kRunPeVariable = "ROCSHMEM_RUN_PE";
inline constexpr const char* kRunSizeVariable = "ROCSHMEM_RUN_NPES";
inline constexpr const char* kRunTicketVariable = "ROCSHMEM_RUN_TICKET";

// From `anyshmem run`, from PMIx, from a running MPI, from torchrun, or else alone.
Member member_from_launcher();

// Collective over the launcher's job the first time. Throws if PMIx was not built in.
Member member_from_pmix();
// Tells a PMIx launcher that this process is leaving on purpose.
void leave_pmix();

// Collective over `*comm`, or over the world if it is null or MPI_COMM_NULL. Nothing unless MPI
// has been initialised.
std::optional<Member> member_from_mpi(const void* comm);

// The rank that a launcher gave this process, for messages before init.
std::optional<int> launcher_rank();

}  // namespace anyshmem
