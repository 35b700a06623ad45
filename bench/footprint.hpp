// What a job costs a PE before it does anything: the time to start, memory, and the CPU while idle.
#pragma once

#include <ctime>
#include <fstream>
#include <thread>

#include "harness.hpp"

namespace bench {

class Footprint {
 public:
  // After init. PE 0's start includes the wait for the launcher to start the others.
  void report(const Harness& harness) const {
    LIB(barrier_all)();
    const double taken = microseconds_since(start_);
    if (harness.wants("footprint: init")) harness.report("footprint: init", 0, taken);
    if (harness.wants("footprint: CPU in init"))
      harness.report("footprint: CPU in init", 0, static_cast<double>(std::clock() - cpu_));
    if (harness.wants("footprint: KiB")) harness.report("footprint: KiB", 0, own_kib() - kib_);
    if (!harness.wants("footprint: CPU in an idle second") || harness.is_quick()) return;
    // PEs that share cores take long to leave the barrier, and until then none is idle.
    std::this_thread::sleep_for(std::chrono::milliseconds(100 + 10 * LIB(n_pes)()));
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    harness.report("footprint: CPU in an idle second", 0,
                   static_cast<double>(std::clock() - before));
  }

 private:
  static_assert(CLOCKS_PER_SEC == 1000000);

  // Resident memory but for libraries' code, which the machine's processes share.
  static double own_kib() {
    double total = 0;
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;) {
      if (double kib = 0; (word == "RssAnon:" || word == "RssShmem:") && status >> kib)
        total += kib;
    }
    return total;
  }

  double kib_ = own_kib();
  std::clock_t cpu_ = std::clock();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace bench
