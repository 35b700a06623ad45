// Who the caller is: its PE, and its contexts.
//
// A context is only a name and a team, so they never run out. The network keeps state for a name
// only while it has operations under way.
#pragma once

#include <anyshmem/group.hpp>
#include <anyshmem/order.hpp>
#include <anyshmem/team.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Whether init has run. A GPU kernel cannot go on without it.
ANYSHMEM_HD bool is_running() {
#if ANYSHMEM_GPU_PASS
  require_init({});
#else
  if (target::view().has_gpu) library::fill_late_files();
#endif
  return target::view().n_pes != 0;
}

ANYSHMEM_HD int my_pe() { return is_running() ? target::view().my_pe : -1; }
ANYSHMEM_HD int n_pes() { return is_running() ? target::view().n_pes : -1; }

ANYSHMEM_HD bool is_live(rocshmem::rocshmem_ctx_t ctx) { return ctx.ctx_opaque != nullptr; }

ANYSHMEM_HD Call call_on(const char* name, rocshmem::rocshmem_ctx_t ctx) {
  if (ANYSHMEM_UNLIKELY(!is_live(ctx))) refuse_value({name}, Misuse::bad_context, 0);
  return {name, Handle::of(ctx.team_opaque).bits, address_of(ctx.ctx_opaque)};
}

ANYSHMEM_HD Handle team_of(rocshmem::rocshmem_ctx_t ctx) {
  return Handle::of(is_live(ctx) ? ctx.team_opaque : nullptr);
}

ANYSHMEM_HD int get_team(rocshmem::rocshmem_ctx_t ctx, rocshmem::rocshmem_team_t* team) {
  if (team == nullptr) return rocshmem::ROCSHMEM_ERROR;
  *team = team_of(ctx).team();
  return is_live(ctx) ? rocshmem::ROCSHMEM_SUCCESS : rocshmem::ROCSHMEM_ERROR;
}

// Stands for a pointer to contexts of the world that init has made.
struct ContextArray {
  // NOLINTNEXTLINE(google-explicit-constructor): programs index it.
  ANYSHMEM_HD operator rocshmem::rocshmem_ctx_t*() const {
    return static_cast<rocshmem::rocshmem_ctx_t*>(target::view().contexts);
  }
};

#if ANYSHMEM_HAS_KERNELS
ANYSHMEM_D int create_work_group_context(rocshmem::rocshmem_team_t team,
                                         rocshmem::rocshmem_ctx_t* ctx) {
  const bool valid = is_team(Handle::of(team));
  // The block and the handle's place in it tell live contexts apart.
  const std::uint64_t name = (block_rank() + 1) << 32 | static_cast<std::uint32_t>(address_of(ctx));

  const WorkGroup group;
  group.sync();  // No thread is still using the handle's earlier value.
  if (group.rank() == 0) {
    ctx->ctx_opaque = valid ? bit_cast<void*>(name) : nullptr;
    ctx->team_opaque = valid ? team : nullptr;
  }
  group.sync();
  return valid ? 0 : -1;
}

// Each thread completes its own operations, which takes no barrier.
ANYSHMEM_D void destroy_work_group_context(Call call, const rocshmem::rocshmem_ctx_t* ctx) {
  if (!uses_network() || !is_live(*ctx)) return;
  finish_far({call.name, 0, address_of(ctx->ctx_opaque)});
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
