// Whether a PE's GPU can use the memory of its near PEs' GPUs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bootstrap/mesh.hpp"
#include "gpu/advice.hpp"

namespace anyshmem {

struct GpuLink {
  bool has_access;
  bool has_atomics;
};

// Why the GPUs may not reach each other. Each is empty, or names the first PE of its kind.
struct LinkFaults {
  std::string hidden;
  std::string lacking;
};

inline constexpr const char* kHeapWithoutLinks =
    "; set ROCSHMEM_HEAP_ALLOCATOR_TYPE=host to use host memory, or ROCSHMEM_BACKEND=ro";

// `gpus` names each PE's GPU. `link_to` takes such a name, and returns nothing for a hidden GPU.
template <class Identity, class LinkTo>
LinkFaults find_link_faults(const Mesh& mesh, const std::vector<Identity>& gpus,
                            const Visibility& visibility, LinkTo link_to) {
  LinkFaults faults;
  const Machine near = mesh.own_machine();
  for (int pe = near.first; pe < near.first + near.size; ++pe) {
    if (gpus[pe] == gpus[mesh.my_pe()]) continue;
    const std::optional<GpuLink> link = link_to(gpus[pe]);
    if (!link && faults.hidden.empty()) {
      const std::string set = visibility.settings();
      faults.hidden = concat("the GPU of PE ", pe, " is hidden from this PE (",
                             set.empty() ? "by its container or scheduler" : set,
                             "), which must see its near PEs' GPUs to map their memory");
    }
    if (link && !(link->has_access && link->has_atomics) && faults.lacking.empty()) {
      faults.lacking = concat("the link to the GPU of PE ", pe, " lacks ",
                              link->has_access ? "atomics" : "peer access");
    }
  }
  return faults;
}

}  // namespace anyshmem
