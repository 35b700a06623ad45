// The program of the suites that launch kernels, and what it costs to start the library in it.
#include <thread>

#include "gpu_suite.hpp"
#include "teams.hpp"

namespace bench {
namespace {

#if defined(BENCH_ANYSHMEM) && defined(__CUDACC__)
// What the PEs on one GPU give back when they finalize.
void report_gpu_memory(const Harness& harness) {
  const std::string name = "footprint: KiB of GPU memory";
  int gpus = 0;
  if (!harness.wants(name) || hipGetDeviceCount(&gpus) != hipSuccess) return;
  const auto free_kib = [&] {
    std::size_t free = 0;
    std::size_t total = 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    harness.require(cudaMemGetInfo(&free, &total) == cudaSuccess, name);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return static_cast<double>(free) / 1024;
  };
  const int sharers = (LIB(n_pes)() + gpus - 1) / gpus;
  const double running = free_kib();
  LIB(finalize)();
  const double finalized = free_kib();
  LIB(init)();
  harness.report(name, 0, (finalized - running) / sharers);
}
#endif

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  // Both libraries then use the device that is current, whose context is no part of their init.
  const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  if (hipSetDevice(local_rank == nullptr ? 0 : std::stoi(local_rank)) != hipSuccess ||
      hipFree(nullptr) != hipSuccess) {
    std::fputs("no GPU can be used\n", stderr);
    return 1;
  }
  const auto start = std::chrono::steady_clock::now();
  const bench::Harness harness(argc, argv);
  LIB(barrier_all)();
  if (harness.wants("init")) harness.report("init", 0, bench::microseconds_since(start));
#if defined(BENCH_ANYSHMEM) && defined(__CUDACC__)
  bench::report_gpu_memory(harness);
#endif
  bench::run_transfers(harness);
  bench::run_group_collectives(harness);
#ifdef BENCH_ANYSHMEM
  bench::run_tiles(harness);
#endif
  bench::run_teams(harness, 20);
  bench::run_stream_calls(harness);
}
