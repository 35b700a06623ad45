// Uses whichever MPI the program has loaded. No mpi.h is needed: there are two binary interfaces,
// Open MPI's with pointers for handles and MPICH's with fixed integers.
#include <dlfcn.h>

#include <algorithm>
#include <type_traits>

#include "bootstrap/member.hpp"
#include "dynamic_library.hpp"

namespace anyshmem {
namespace {

template <class Handle>
struct Constants {
  Handle world;
  Handle null;
  Handle byte;
};

template <class Handle>
Member join(const void* comm_address, Constants<Handle> constants) {
  Handle comm =
      comm_address == nullptr ? constants.null : *static_cast<const Handle*>(comm_address);
  if (comm == constants.null) comm = constants.world;

  const auto call = [](const char* name, auto... arguments) {
    if (find_symbol<int (*)(decltype(arguments)...)>(RTLD_DEFAULT, name)(arguments...) != 0) {
      throw Error(name, " failed");
    }
  };
  Member member{0, 0, Ticket::make().add_own_addresses()};
  call("MPI_Comm_rank", comm, &member.pe);
  call("MPI_Comm_size", comm, &member.n_pes);
  call("MPI_Bcast", static_cast<void*>(&member.ticket), int{sizeof member.ticket}, constants.byte,
       0, comm);
  char is_there = member.ticket.origin == Site::here() ? 1 : 0;
  std::vector<char> are_there(member.n_pes);
  call("MPI_Allgather", static_cast<void*>(&is_there), 1, constants.byte,
       static_cast<void*>(are_there.data()), 1, constants.byte, comm);
  if (std::ranges::contains(are_there, 0)) member.machines = Machines::several;
  return member;
}

bool mpi_says(const char* question) {
  const auto ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, question));
  int answer = 0;
  return ask != nullptr && ask(&answer) == 0 && answer != 0;
}

bool is_mpich() { return dlsym(RTLD_DEFAULT, "MPIR_Dup_fn") != nullptr; }

}  // namespace

std::optional<Member> member_from_mpi(const void* comm) {
  if (comm != nullptr && dlsym(RTLD_DEFAULT, "MPI_Initialized") == nullptr) {
    throw Error(
        "a communicator was given, but MPI is not among the program's shared libraries; pass a "
        "unique id instead");
  }
  if (!mpi_says("MPI_Initialized") || mpi_says("MPI_Finalized")) return std::nullopt;
  if (void* world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world")) {
    return join<void*>(comm, {world, find_symbol<void*>(RTLD_DEFAULT, "ompi_mpi_comm_null"),
                              find_symbol<void*>(RTLD_DEFAULT, "ompi_mpi_byte")});
  }
  if (is_mpich()) return join<int>(comm, {0x44000000, 0x04000000, 0x4c00010d});
  throw Error(
      "this MPI has neither Open MPI's binary interface nor MPICH's; pass a unique id instead");
}

}  // namespace anyshmem
