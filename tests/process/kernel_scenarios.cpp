#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <csignal>

#include "scenario.hpp"

extern "C" void greet_from_second_file();

namespace {

void finish() {
  require(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess,
          "the kernel ran");
}

__global__ void misuse(int which, std::uint64_t* cell, std::uint64_t* not_symmetric) {
  if (which == 0) rocshmem_putmem_wave(cell, cell, 8, 7);
  if (which == 1) rocshmem_uint64_atomic_inc(not_symmetric, 0);
  if (which == 2) rocshmem_putmem_signal(cell, cell, 0, cell, 1, 5, 0);
  if (which == 3) rocshmem_uint64_wait_until(cell, -2, 0);
  if (which == 4)
    rocshmem_ctx_broadcastmem_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, cell, cell, 8, 3);
  if (which == 5 && blockIdx.x == 0) {
    const std::size_t numbers[] = {0, 1, 2};
    rocshmem_uint64_alltoallv_wg(ROCSHMEM_TEAM_WORLD, cell, numbers + 1, numbers, cell + 8,
                                 numbers + 2, numbers);
  }
  if (which == 6) rocshmem_putmem_bulk_wg(cell, cell, 8, 0, not_symmetric, 4096);
}

void kernel_misuse(const Arguments& arguments) {
  rocshmem_init();
  std::uint64_t* not_symmetric = nullptr;
  require(hipMalloc(&not_symmetric, 8) == hipSuccess, "hipMalloc");
  hipLaunchKernelGGL(misuse, 4, 100, 0, nullptr, std::stoi(arguments.at(0)),
                     static_cast<std::uint64_t*>(rocshmem_malloc(8)), not_symmetric);
  finish();
}

__global__ void meet() { rocshmem_barrier_all_wg(); }

void kernel_too_early(const Arguments& /*arguments*/) {
  hipLaunchKernelGGL(meet, 1, 8, 0, nullptr);
  require(hipDeviceSynchronize() != hipSuccess, "the kernel trapped");
  std::puts("trapped");
}

__global__ void split() {
  if (threadIdx.x == 0) {
    rocshmem_sync_all_wave();
  } else {
    __syncthreads();
  }
}

void split_barrier(const Arguments& /*arguments*/) {
  rocshmem_init();
  hipLaunchKernelGGL(split, 1, 8, 0, nullptr);
  finish();
}

// The last kernel of each cycle is left for finalize to wait for.
void kernel_cycles(const Arguments& /*arguments*/) {
  for (int cycle = 0; cycle < 3; ++cycle) {
    rocshmem_init();
    greet_from_second_file();
    hipLaunchKernelGGL(meet, 1, 8, 0, nullptr);
    rocshmem_finalize();
  }
  finish();
}

void late_module(const Arguments& arguments) {
  rocshmem_init();
  for (int load = 0; load < 2; ++load) {
    void* module = dlopen(arguments.at(0).c_str(), RTLD_NOW | RTLD_LOCAL);
    require(module != nullptr, "dlopen");
    reinterpret_cast<void (*)()>(dlsym(module, "greet_from_second_file"))();
    dlclose(module);
  }
  rocshmem_finalize();
}

void cpu_store(const Arguments& arguments) {
  std::signal(SIGSEGV, [](int /*signal*/) { _exit(42); });
  rocshmem_init();
  auto* cell = static_cast<volatile int*>(arguments.at(0) == "heap" ? rocshmem_malloc(4)
                                                                    : rocshmem_malloc(0));
  *cell = 1;
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() {
  return {{"kernel_misuse", kernel_misuse}, {"kernel_too_early", kernel_too_early},
          {"split_barrier", split_barrier}, {"kernel_cycles", kernel_cycles},
          {"late_module", late_module},     {"cpu_store", cpu_store}};
}
