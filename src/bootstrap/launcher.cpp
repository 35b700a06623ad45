#include <charconv>
#include <cstdlib>
#include <cstring>

#include "bootstrap/member.hpp"
#include "error.hpp"

namespace anyshmem {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  const char* end = text + std::strlen(text);
  int number = 0;
  const auto [last, error] = std::from_chars(text, end, number);
  return error == std::errc{} && last == end ? std::optional(number) : std::nullopt;
}

// The ticket leaves the environment, so that a program which this PE starts is not taken for it.
std::optional<Member> claim_run_ticket() {
  const char* ticket = std::getenv(kRunTicketVariable);
  if (ticket == nullptr) return std::nullopt;
  const Member member{number_in(kRunPeVariable).value_or(-1),
                      number_in(kRunSizeVariable).value_or(0), Ticket::from_text(ticket)};
  unsetenv(kRunTicketVariable);
  return member;
}

// Left unnoticed, such a launcher would start many jobs of one PE each.
void refuse_other_launchers() {
  for (const char* variable : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "LOCAL_WORLD_SIZE"}) {
    if (const int size = number_in(variable).value_or(1); size > 1) {
      throw Error(variable, "=", size,
                  " shows a launcher without PMIx; use anyshmem run, mpirun or srun --mpi=pmix, "
                  "call MPI_Init first, or pass a unique id to rocshmem_init_attr");
    }
  }
}

}  // namespace

Member member_from_launcher() {
  static const std::optional<Member> from_run = claim_run_ticket();
  if (from_run) return *from_run;
  if (const auto member = member_from_mpi(nullptr)) return *member;
  if (std::getenv("PMIX_NAMESPACE") != nullptr) return member_from_pmix();
  refuse_other_launchers();
  return {0, 1, Ticket::make()};
}

std::optional<int> launcher_rank() {
  const std::optional<int> pe = number_in(kRunPeVariable);
  return pe ? pe : number_in("PMIX_RANK");
}

}  // namespace anyshmem
