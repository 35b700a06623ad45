// Contexts, and the ordering of what is issued on them.
#pragma once

#include <anyshmem/context.hpp>
#include <anyshmem/names.hpp>
#include <anyshmem/order.hpp>

#define ANYSHMEM_ORDERING(verb)                                          \
  ANYSHMEM_DEFINE_ONE(NAMED, HD, void, verb, (), verb(call))             \
  ANYSHMEM_DEFINE_ONE(NAMED, HD, void, ctx_##verb, (rocshmem_ctx_t ctx), \
                      verb(anyshmem::call_on(call.name, ctx)))

namespace rocshmem {

#if ANYSHMEM_HAS_HOST
// Not collective, and there is no limit on their number. Destroying one quiets it.
ANYSHMEM_API int rocshmem_ctx_create(std::int64_t options, rocshmem_ctx_t* ctx);
ANYSHMEM_API int rocshmem_team_create_ctx(rocshmem_team_t team, long options, rocshmem_ctx_t* ctx);
ANYSHMEM_API void rocshmem_ctx_destroy(rocshmem_ctx_t ctx);

// Deprecated by rocSHMEM: ROCSHMEM_CTX_DEFAULT's `ctx_opaque`.
ANYSHMEM_API void* rocshmem_get_device_ctx();
#endif

inline namespace ANYSHMEM_TARGET {

// The context's earlier puts and atomics to a PE land before its later ones to that PE.
ANYSHMEM_ORDERING(fence)

// The context's earlier operations are complete, with those of threads that the caller has
// synchronised with.
ANYSHMEM_ORDERING(quiet)

// The context's team, and the caller's rank in it. The last two give -1 for ROCSHMEM_CTX_INVALID.
ANYSHMEM_PUBLIC_HD int rocshmem_ctx_get_team(rocshmem_ctx_t ctx, rocshmem_team_t* team) {
  return anyshmem::get_team(ctx, team);
}
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, ctx_my_pe, (rocshmem_ctx_t ctx),
                    rank_in(call, anyshmem::team_of(ctx)))
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, ctx_n_pes, (rocshmem_ctx_t ctx),
                    size_of(call, anyshmem::team_of(ctx)))

#if ANYSHMEM_HAS_KERNELS
// These cover every target, as the calls above do.
#ifdef ANYSHMEM_C_LINKAGE
ANYSHMEM_DEFINE(NAMED, D, void, fence_pe, (int /*pe*/), fence(call))
#else
ANYSHMEM_DEFINE(NAMED, D, void, fence, (int /*pe*/), fence(call))
#endif
ANYSHMEM_DEFINE(NAMED, D, void, pe_quiet, (const int* /*pes*/, std::size_t /*npes*/), quiet(call))

ANYSHMEM_PUBLIC_D void rocshmem_threadfence_system() { anyshmem::target::fence_seq_cst(); }
ANYSHMEM_PUBLIC_D void rocshmem_ctx_threadfence_system(rocshmem_ctx_t /*ctx*/) {
  rocshmem_threadfence_system();
}

// By the whole work-group; ends in a work-group barrier. Gives -1 and ROCSHMEM_CTX_INVALID only
// for an invalid team.
ANYSHMEM_PUBLIC_D int rocshmem_wg_team_create_ctx(rocshmem_team_t team, long /*options*/,
                                                  rocshmem_ctx_t* ctx) {
  return anyshmem::create_work_group_context(team, ctx);
}
ANYSHMEM_PUBLIC_D int rocshmem_wg_ctx_create(std::int64_t /*options*/, rocshmem_ctx_t* ctx) {
  return anyshmem::create_work_group_context(ROCSHMEM_TEAM_WORLD, ctx);
}

// A kernel's context holds no resource. This only completes what it has on the network.
ANYSHMEM_DEFINE_ONE(NAMED, D, void, wg_ctx_destroy, (rocshmem_ctx_t * ctx),
                    destroy_work_group_context(call, ctx))

// Contexts of the world, ready made: ROCSHMEM_MAX_NUM_CONTEXTS of them, and at least 1,024.
ANYSHMEM_CONSTANT anyshmem::ContextArray rocshmem_ctx_array{};
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_ORDERING
