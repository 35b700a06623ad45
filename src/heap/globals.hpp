// The segment of the executable's global and static variables.
#pragma once

#include <anyshmem/view.hpp>
#include <vector>

#include "bootstrap/mesh.hpp"

namespace anyshmem {

// Moves the variables to memory that other processes can map, where they stay, at the same
// addresses. A store by another thread meanwhile could be lost, so <shmem.h> has this called before
// main. Later calls do nothing.
void make_globals_sharable();

class Globals {
 public:
  // Collective. Maps each near PE's variables, or throws Refused.
  explicit Globals(const Mesh& mesh);

  void describe(Segment<kMaxNearPes>& segment) const;

 private:
  const Mesh& mesh_;
  std::vector<Mapping<void>> windows_;  // By rank.
};

}  // namespace anyshmem
