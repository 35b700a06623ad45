// What the rocshmem_* and shmem_* calls share, each under the name that the program used. A failure
// ends the job, unless there is a result to tell of it.
#pragma once

#include <anyshmem/work.hpp>

#include "memory.hpp"
#include "teams.hpp"

namespace anyshmem {

inline int status_of(bool success) {
  return success ? rocshmem::ROCSHMEM_SUCCESS : rocshmem::ROCSHMEM_ERROR;
}

void init(Call call);
void finalize(Call call);
[[noreturn]] void global_exit(Call call, int status);

// Null, and one line for the job, if every PE is refused. Arguments that can give no block count as
// a size of zero, which still meets the other PEs.
void* allocate(Call call, Allocation allocation);
Allocation zeroed(std::size_t count, std::size_t size);
Allocation aligned(std::size_t alignment, std::size_t size);
void* reallocate(Call call, void* block, std::size_t bytes);
void release(Call call, void* block);

// A team to be made, as the program asked for it.
struct NewTeam {
  const rocshmem::rocshmem_team_config_t* config;
  long mask;
  rocshmem::rocshmem_team_t* result;
};

bool split(Call call, rocshmem::rocshmem_team_t parent, Triplet triplet, NewTeam wanted);
bool split_2d(Call call, rocshmem::rocshmem_team_t parent, int xrange, NewTeam row, NewTeam column);
void destroy_team(Call call, rocshmem::rocshmem_team_t team);
bool get_config(Call call, rocshmem::rocshmem_team_t team, long mask,
                rocshmem::rocshmem_team_config_t* config);
bool create_context(Call call, rocshmem::rocshmem_team_t team, rocshmem::rocshmem_ctx_t* ctx);

// A barrier.
void meet_active_set(Call call, ActiveSet members);

}  // namespace anyshmem
