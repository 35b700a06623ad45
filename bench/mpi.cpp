// The part of the host suite that plain MPI has.
#include "host_collectives.hpp"
#include "teams.hpp"

int main(int argc, char** argv) {
  const bench::Harness harness(argc, argv);
  if (harness.wants("barrier")) {
    harness.report("barrier", 0, bench::time_on_host(100, harness.slow_repeats(20000), [](int) {
                     LIB(barrier_all)();
                   }));
  }
  bench::run_teams(harness, harness.is_on_network() ? 200 : 2000);
  bench::run_host_collectives(harness);
}
