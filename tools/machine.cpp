#include "machine.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <sys/wait.h>

#include <climits>
#include <memory>

#include "gpu/gpu.hpp"
#include "process.hpp"

namespace anyshmem::tool {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology allowed_topology() {
  hwloc_topology_t raw = nullptr;
  check(hwloc_topology_init(&raw), "hwloc_topology_init");
  Topology topology(raw, hwloc_topology_destroy);
  check(hwloc_topology_set_flags(
            raw, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING),
        "hwloc_topology_set_flags");
  check(hwloc_topology_load(raw), "hwloc_topology_load");
  return topology;
}

int cores_in(const Topology& topology) {
  return hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(topology.get()));
}

// In a child, so that the launcher holds no GPU state and has no driver threads when it forks.
int count_in_child(const Vendor* vendor) {
  if (vendor == nullptr) return 0;
  const pid_t child = check(fork(), "fork");
  if (child != 0) {
    const int count = wait_for(child);
    return count < 128 ? count : 0;
  }
  try {
    _exit(static_cast<int>(vendor->list_gpus().size()));
  } catch (const Error&) {
    _exit(0);
  }
}

}  // namespace

std::vector<cpu_set_t> share_cores(int n_pes) {
  const Topology topology = allowed_topology();
  if (n_pes > cores_in(topology)) return {};

  hwloc_obj_t root = hwloc_get_root_obj(topology.get());
  std::vector<hwloc_cpuset_t> shares(n_pes);
  // GCC warns of hwloc's branch for a root that gets no share, which one root never takes.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
  check(hwloc_distrib(topology.get(), &root, 1, shares.data(), n_pes, INT_MAX, 0), "hwloc_distrib");
#pragma GCC diagnostic pop
  std::vector<cpu_set_t> sets(n_pes);
  for (int pe = 0; pe < n_pes; ++pe) {
    hwloc_cpuset_to_glibc_sched_affinity(topology.get(), shares[pe], &sets[pe], sizeof sets[pe]);
    hwloc_bitmap_free(shares[pe]);
  }
  return sets;
}

int count_cores() { return cores_in(allowed_topology()); }

GpuCount count_gpus() { return {count_in_child(cuda_vendor()), count_in_child(hip_vendor())}; }

}  // namespace anyshmem::tool
