// Teams. A handle is valid on the host and in the kernels of the PE that got it.
#pragma once

#include <anyshmem/names.hpp>

namespace rocshmem {

#if ANYSHMEM_HAS_HOST
// Collective over the parent. Rank i of the new team is the parent's `start + i * stride`, and PEs
// may name different, disjoint teams. Others get ROCSHMEM_TEAM_INVALID. Gives -1 for a bad parent
// or triplet, or at the limit on teams.
ANYSHMEM_API int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start, int stride,
                                             int size, const rocshmem_team_config_t* config,
                                             long config_mask, rocshmem_team_t* new_team);

// The caller's row and column, when the parent is laid out in rows of `xrange`.
ANYSHMEM_API int rocshmem_team_split_2d(rocshmem_team_t parent_team, int xrange,
                                        const rocshmem_team_config_t* xaxis_config, long xaxis_mask,
                                        rocshmem_team_t* xaxis_team,
                                        const rocshmem_team_config_t* yaxis_config, long yaxis_mask,
                                        rocshmem_team_t* yaxis_team);

// This PE's kernels and streams must be done with the team. The predefined ones are ignored.
ANYSHMEM_API void rocshmem_team_destroy(rocshmem_team_t team);

ANYSHMEM_API int rocshmem_team_get_config(rocshmem_team_t team, long config_mask,
                                          rocshmem_team_config_t* config);
#endif

inline namespace ANYSHMEM_TARGET {

// These three give -1 for ROCSHMEM_TEAM_INVALID, and for a PE that is not a member.
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, team_my_pe, (rocshmem_team_t team),
                    rank_in(call, anyshmem::Handle::of(team)))
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, team_n_pes, (rocshmem_team_t team),
                    size_of(call, anyshmem::Handle::of(team)))
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, team_translate_pe,
                    (rocshmem_team_t src_team, int src_pe, rocshmem_team_t dest_team),
                    translate_rank(call, anyshmem::Handle::of(src_team), src_pe,
                                   anyshmem::Handle::of(dest_team)))

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
