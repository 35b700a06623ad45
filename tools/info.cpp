#include "info.hpp"

#include <rocshmem/rocshmem_config.h>

#include <format>
#include <iostream>

#include "gpu/gpu.hpp"
#include "heap/machine_memory.hpp"
#include "machine.hpp"
#include "mps.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

void row(std::string_view name, std::string_view value) {
  std::cout << std::format("  {:<12}{}\n", name, value);
}

std::string gpus_of(const Vendor& vendor) {
  try {
    std::string names;
    for (const std::string& name : vendor.list_gpus()) names += (names.empty() ? "" : ", ") + name;
    return names;
  } catch (const Error& error) {
    return std::format("none ({})", error.what());
  }
}

}  // namespace

int info() {
  std::cout << std::format("AnySHMEM {}, rocSHMEM interface {}\n\nBuilt\n", ANYSHMEM_VERSION,
                           ROCSHMEM_VERSION);
  row("CUDA", ANYSHMEM_BUILT_CUDA);
  row("HIP", ANYSHMEM_BUILT_HIP);
  row("Bitcode", ANYSHMEM_BUILT_BITCODE);
  row("CPU target", ANYSHMEM_BUILT_CPU);
  row("UCX", ANYSHMEM_BUILT_UCX);
  row("PMIx", ANYSHMEM_BUILT_PMIX);

  std::cout << "\nFound\n";
  row("Cores", std::to_string(count_cores()));
  row("Memory",
      std::format("{} MiB free of {}", available_memory() / kMiB, installed_memory() / kMiB));
  for (const Vendor* vendor : {cuda_vendor(), hip_vendor()}) {
    if (vendor != nullptr) row(std::format("{} GPUs", vendor->name), gpus_of(*vendor));
  }
  for (const auto& [name, program] : {std::pair("MPS", kMpsControl), std::pair("MPI", "mpirun")}) {
    row(name, std::format("{} is {}on PATH", program, is_on_path(program) ? "" : "not "));
  }

  std::cout << "\nSettings\n";
  for (const Setting& setting : all_settings()) std::cout << "  " << describe(setting) << '\n';
  std::cout.flush();
  Settings::from_environment();
  return 0;
}

}  // namespace anyshmem::tool
