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

// Its store holds MASTER_PORT and admits anyone, so the PEs work a ticket out from what they know.
std::optional<Member> member_from_torchrun() {
  const auto text_in = [](const char* variable) -> std::string {
    const char* text = std::getenv(variable);
    return text == nullptr ? "" : text;
  };
  const std::optional<int> pe = number_in("RANK");
  const std::optional<int> size = number_in("WORLD_SIZE");
  const std::string master = text_in("MASTER_ADDR");
  if (!pe || !size || master.empty()) return std::nullopt;

  const std::string name =
      concat(master, ' ', text_in("MASTER_PORT"), ' ', text_in("TORCHELASTIC_RESTART_COUNT"));
  Member member{*pe, *size, Ticket::derive(name, concat(text_in("TORCHELASTIC_RUN_ID"), ' ', name)),
                Machines::unknown};
  const std::optional<int> local_size = number_in("LOCAL_WORLD_SIZE");
  if (local_size) member.machines = local_size == size ? Machines::one : Machines::several;
  if (*pe == number_in("LOCAL_RANK").value_or(0) || member.machines == Machines::one) {
    member.ticket.origin = Site::here();
  } else {
    member.ticket.add_addresses(resolve(master));
  }
  return member;
}

// Left unnoticed, such a launcher would start many jobs of one PE each.
void refuse_other_launchers() {
  for (const char* variable : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "LOCAL_WORLD_SIZE"}) {
    if (const int size = number_in(variable).value_or(1); size > 1) {
      throw Error(
          variable, "=", size,
          " shows a launcher without PMIx; use anyshmem run, torchrun, mpirun or srun --mpi=pmix, "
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
  if (const auto member = member_from_torchrun()) return *member;
  refuse_other_launchers();
  return {0, 1, Ticket::make()};
}

std::optional<int> launcher_rank() {
  for (const char* variable : {kRunPeVariable, "PMIX_RANK", "RANK"}) {
    if (const std::optional<int> pe = number_in(variable)) return pe;
  }
  return std::nullopt;
}

}  // namespace anyshmem
