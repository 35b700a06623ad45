// The shape of the library's kernel on a real GPU.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>

#include "bootstrap/mesh.hpp"
#include "launcher.hpp"

namespace anyshmem {

// Collective. `gpus` names each PE's GPU within its machine. Returns how many PEs have this one's.
template <class Identity>
int share_gpu(const Mesh& mesh, const std::vector<Identity>& gpus, unsigned processors,
              Launcher::Shape& shape) {
  const auto sharers = static_cast<unsigned>(std::ranges::count_if(
      mesh.neighbours(), [&](int pe) { return gpus[pe] == gpus[mesh.my_pe()]; }));
  const unsigned lanes =
      mesh.minimum(std::clamp(processors / std::max(sharers, 1U), 1U, kLaneSlots));
  shape = {kStreamThreads, processors, lanes};
  return static_cast<int>(sharers);
}

}  // namespace anyshmem
