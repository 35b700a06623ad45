// PEs and teams, as messages name them.
#pragma once

#include <anyshmem/handle.hpp>
#include <set>

#include "error.hpp"

namespace anyshmem {

// Such as "PE 3" or "PEs 0, 2, 4-9". There is at least one.
inline std::string list_of(const std::set<int>& pes) {
  constexpr int kMostParts = 16;
  std::string list = pes.size() == 1 ? "PE " : "PEs ";
  int parts = 0;
  for (auto pe = pes.begin(); pe != pes.end(); ++pe) {
    if (parts++ == kMostParts) return concat(list, " and ", std::distance(pe, pes.end()), " more");
    const int first = *pe;
    while (pes.contains(*pe + 1) && pes.contains(first + 2)) ++pe;
    list += concat(parts == 1 ? "" : ", ", first, *pe == first ? "" : concat("-", *pe));
  }
  return list;
}

// For a call of OpenSHMEM's, in OpenSHMEM's names. `text` names no setting.
inline std::string spelt_for(Call call, std::string text) {
  if (!std::string_view(call.name).starts_with("sh")) return text;
  for (const char* prefix : {"rocshmem_", "ROCSHMEM_"}) {
    for (std::size_t at = 0; (at = text.find(prefix, at)) != std::string::npos;) text.erase(at, 3);
  }
  return text;
}

inline std::string name_of(Handle team) {
  if (team.slot() == kWorldSlot) return "ROCSHMEM_TEAM_WORLD";
  if (team.slot() == kSharedSlot) return "ROCSHMEM_TEAM_SHARED";
  const Members members = team.members(library::view.n_pes);
  std::set<int> pes;
  for (int rank = 0; rank < members.size; ++rank) pes.insert(members.pe(rank));
  return "the team of " + list_of(pes);
}

}  // namespace anyshmem
