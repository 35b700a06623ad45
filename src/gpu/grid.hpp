// The shape of the library's kernel on a real GPU.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>

#include "bootstrap/mesh.hpp"
#include "launcher.hpp"

namespace anyshmem {

// Collective. `identity` is the same on the PEs of one GPU. Returns how many those are.
template <class Identity>
int share_gpu(const Mesh& mesh, const Identity& identity, unsigned processors,
              Launcher::Shape& shape) {
  const auto sharers = static_cast<unsigned>(std::ranges::count(mesh.gather(identity), identity));
  const unsigned lanes =
      mesh.minimum(std::clamp(processors / std::max(sharers, 1U), 1U, kLaneSlots));
  shape = {kStreamThreads, processors, lanes};
  return static_cast<int>(sharers);
}

}  // namespace anyshmem
