// Making and destroying a copy of the world's team.
#pragma once

#include "harness.hpp"

namespace bench {

// Returns the rank that the caller had in the copy.
inline int split_and_destroy() {
#ifdef BENCH_MPI
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, mpi::my_pe(), &team);
  const int rank = mpi::rank_in(team);
  MPI_Comm_free(&team);
#else
  LIB(team_t) team = LIB_CONSTANT(TEAM_INVALID);
  LIB(team_split_strided)(LIB_CONSTANT(TEAM_WORLD), 0, 1, LIB(n_pes)(), nullptr, 0, &team);
  const int rank = LIB(team_my_pe)(team);
  LIB(team_destroy)(team);
#endif
  return rank;
}

inline void run_teams(const Harness& harness, int repeats,
                      const std::string& name = "team split + destroy") {
  if (!harness.wants(name)) return;
  bool right = true;
  const double microseconds = time_on_host(repeats / 10, harness.repeats(repeats), [&](int) {
    right &= split_and_destroy() == harness.me();
  });
  harness.require(right, name);
  harness.report(name, 0, microseconds);
}

}  // namespace bench
