// Teams as Python and Triton name them: 0 is the world, -1 is invalid, and any other is its handle.
#pragma once

#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem::python {

inline constexpr std::int64_t kWorldNumber = 0;
inline constexpr std::int64_t kInvalidNumber = -1;

ANYSHMEM_HD rocshmem::rocshmem_team_t team_of_number(std::int64_t number) {
  if (number == kWorldNumber) return rocshmem::ROCSHMEM_TEAM_WORLD;
  if (number == kInvalidNumber) return rocshmem::ROCSHMEM_TEAM_INVALID;
  return reinterpret_cast<rocshmem::rocshmem_team_t>(number);
}

ANYSHMEM_HD std::int64_t number_of_team(rocshmem::rocshmem_team_t team) {
  if (team == rocshmem::ROCSHMEM_TEAM_WORLD) return kWorldNumber;
  if (team == rocshmem::ROCSHMEM_TEAM_INVALID) return kInvalidNumber;
  return reinterpret_cast<std::int64_t>(team);
}

}  // namespace anyshmem::python
