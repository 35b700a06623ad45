// Modules that the program loads at run time.
#pragma once

#include <anyshmem/view.hpp>
#include <rocshmem/rocshmem_common.hpp>

#include "launcher.hpp"

namespace anyshmem {

// The values of a module's variables. A graph copies them at each replay, so they last until
// finalize.
struct ModuleImage {
  GpuView view;
  rocshmem::rocshmem_ctx_t default_context = rocshmem::ROCSHMEM_CTX_DEFAULT;
  rocshmem::rocshmem_team_t world = rocshmem::ROCSHMEM_TEAM_WORLD;
  rocshmem::rocshmem_team_t shared = rocshmem::ROCSHMEM_TEAM_SHARED;
};

// Queues a copy of the view. It looks for no other variable: compute-sanitizer reports each miss.
void fill_own_module(Launcher& launcher, void* module, void* stream, const GpuView& view);

}  // namespace anyshmem
