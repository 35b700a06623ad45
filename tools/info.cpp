#include "info.hpp"

#include <fmt/format.h>
#include <rocshmem/rocshmem_config.h>

#include "gpu/gpu.hpp"
#include "heap/machine_memory.hpp"
#include "machine.hpp"
#include "mps.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

void row(std::string_view name, std::string_view value) { fmt::print("  {:<12}{}\n", name, value); }

std::string gpus_of(const Vendor& vendor) {
  try {
    return fmt::format("{}", fmt::join(vendor.list_gpus(), ", "));
  } catch (const Error& error) {
    return fmt::format("none ({})", error.what());
  }
}

}  // namespace

int info() {
  fmt::print("AnySHMEM {}, rocSHMEM interface {}\n\nBuilt\n", ANYSHMEM_VERSION, ROCSHMEM_VERSION);
  row("CUDA", ANYSHMEM_BUILT_CUDA);
  row("HIP", ANYSHMEM_BUILT_HIP);
  row("Bitcode", ANYSHMEM_BUILT_BITCODE);
  row("CPU target", ANYSHMEM_BUILT_CPU);
  row("UCX", ANYSHMEM_BUILT_UCX);
  row("PMIx", ANYSHMEM_BUILT_PMIX);

  fmt::print("\nFound\n");
  row("Cores", std::to_string(count_cores()));
  row("Memory",
      fmt::format("{} MiB free of {}", available_memory() / kMiB, installed_memory() / kMiB));
  for (const Vendor* vendor : {cuda_vendor(), hip_vendor()}) {
    if (vendor != nullptr) row(fmt::format("{} GPUs", vendor->name), gpus_of(*vendor));
  }
  for (const auto& [name, program] : {std::pair("MPS", kMpsControl), std::pair("MPI", "mpirun")}) {
    row(name, fmt::format("{} is {}on PATH", program, is_on_path(program) ? "" : "not "));
  }

  fmt::print("\nSettings\n");
  for (const Setting& setting : all_settings()) fmt::print("  {}\n", describe(setting));
  std::fflush(stdout);
  Settings::from_environment();
  return 0;
}

}  // namespace anyshmem::tool
