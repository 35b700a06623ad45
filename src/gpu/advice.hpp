// What to say when a GPU cannot be used: the cause and the remedy, for either vendor.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "error.hpp"
#include "gpu/gpu.hpp"
#include "heap/machine_memory.hpp"
#include "settings.hpp"
#include "sizes.hpp"

namespace anyshmem {

// How a vendor's users hide GPUs, and list them.
struct Visibility {
  std::span<const char* const> variables;
  const char* lister;

  // Those that are set, with their values.
  std::string settings() const {
    std::string all;
    for (const char* variable : variables) {
      if (const char* value = std::getenv(variable))
        all += concat(all.empty() ? "" : " and ", variable, " is ", quote(value));
    }
    return all;
  }

  std::string advise_on_no_gpu() const {
    const std::string set = settings();
    if (set.empty()) {
      return concat("; check that ", lister, " lists a GPU, and that this job or container has it");
    }
    return concat("; ", set, ": unset that, or name a GPU that ", lister, " lists");
  }
};

// The memory that a call to the driver needs.
struct Demand {
  enum Use { library, heap, pinned };
  Use use = library;
  std::size_t bytes = 0;  // Zero where only the driver knows.
};

// A GPU that has no room for a context cannot say what is free.
inline std::string advise_on_shortage(Demand demand, std::optional<std::size_t> free_on_gpu) {
  const std::string asked =
      demand.bytes == 0 ? "" : concat("asked for ", in_mebibytes(demand.bytes), ", and ");
  if (demand.use == Demand::pinned) {
    return concat("; ", asked, "the machine has ", available_memory() / kMiB,
                  " MiB free but cannot pin that; allocate less host memory, or raise ulimit -l");
  }
  return concat("; ", asked, "the GPU ",
                free_on_gpu ? concat("has ", *free_on_gpu / kMiB, " MiB free") : "is full",
                demand.use == Demand::heap ? "; allocate less, end other programs on it, or set "
                                             "ROCSHMEM_HEAP_ALLOCATOR_TYPE=host"
                                           : "; end other programs on it, or give it fewer PEs");
}

// Whether an error of CUDA's or HIP's says that a GPU cannot run some code, and never will. It goes
// by the text, since each of the program's files has its own runtime and passes on nothing else.
inline bool means_no_code(std::string_view error) {
  static constexpr std::array kSigns{"kernel image",   "PTX",
                                     "named symbol",   "invalid kernel file",
                                     "NoBinaryForGpu", "InvalidKernelFile"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return error.contains(sign); });
}

inline std::string advise_on_program_code(const Gpu& gpu) {
  if (gpu.maker() == Gpu::Maker::none) return "";
  return concat("; compile for ", gpu.name(), " with ",
                gpu.maker() == Gpu::Maker::amd ? "--offload-arch=" : "-arch=", gpu.architecture());
}

// Calls `load`, which loads the library's own kernels.
template <class Load>
void load_own_kernels(const Gpu& gpu, Load load) {
  try {
    load();
  } catch (const Error& error) {
    if (!means_no_code(error.what())) throw;
    throw Error(error.what(), "; AnySHMEM has no code for ", gpu.name(),
                ": build it with -DGPU_TARGETS=", gpu.architecture());
  }
}

}  // namespace anyshmem
