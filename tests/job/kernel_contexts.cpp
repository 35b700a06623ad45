#include "kernel_support.hpp"

namespace {

__global__ void make_contexts(rocshmem_team_t world_from_host, rocshmem_ctx_t default_from_host,
                              int my_pe, int n_pes, int n_near, int* verdict) {
  rocshmem_wg_init();
  KERNEL_EXPECT(world_from_host == device::ROCSHMEM_TEAM_WORLD &&
                default_from_host == ROCSHMEM_CTX_DEFAULT);
  KERNEL_EXPECT(rocshmem_my_pe() == my_pe && rocshmem_n_pes() == n_pes);

  __shared__ rocshmem_ctx_t plain;
  __shared__ rocshmem_ctx_t world;
  __shared__ rocshmem_ctx_t shared;
  __shared__ rocshmem_ctx_t none;
  KERNEL_EXPECT(rocshmem_wg_ctx_create(ROCSHMEM_CTX_WG_PRIVATE, &plain) == 0);
  KERNEL_EXPECT(rocshmem_wg_team_create_ctx(ROCSHMEM_TEAM_WORLD, 0, &world) == 0);
  KERNEL_EXPECT(rocshmem_wg_team_create_ctx(ROCSHMEM_TEAM_SHARED, 0, &shared) == 0);
  KERNEL_EXPECT(rocshmem_wg_team_create_ctx(ROCSHMEM_TEAM_INVALID, 0, &none) == -1);

  KERNEL_EXPECT(none == ROCSHMEM_CTX_INVALID && plain != world && plain.ctx_opaque != nullptr);
  KERNEL_EXPECT(plain.team_opaque == world.team_opaque && shared.team_opaque != world.team_opaque);
  KERNEL_EXPECT(rocshmem_ctx_my_pe(shared) == my_pe % n_near &&
                rocshmem_ctx_n_pes(shared) == n_near);
  KERNEL_EXPECT(rocshmem_ctx_my_pe(none) == -1 && rocshmem_ctx_n_pes(none) == -1);
  int provided = -1;
  rocshmem_wg_init_thread(ROCSHMEM_THREAD_WG_FUNNELED, &provided);
  KERNEL_EXPECT(provided == ROCSHMEM_THREAD_MULTIPLE);

  // The other two are left, which must cost later blocks nothing.
  rocshmem_wg_ctx_destroy(&plain);
  rocshmem_wg_ctx_destroy(&none);
  rocshmem_wg_finalize();
}

TEST(KernelContexts, EveryBlockOfALargeGridGetsItsOwn) {
  const Verdict verdict;
  RUN_KERNEL(make_contexts, dim3(20, 10, 6), dim3(3, 2, 2), ROCSHMEM_TEAM_WORLD,
             ROCSHMEM_CTX_DEFAULT, me(), pes(), pes_per_machine(), verdict.get());
}

__global__ void use_context(rocshmem_team_t team, int* cells, int* verdict) {
  __shared__ rocshmem_ctx_t ctx;
  rocshmem_wg_team_create_ctx(team, 0, &ctx);
  int* mine = cells + grid_rank();
  const int pe = (rocshmem_ctx_my_pe(ctx) + 1) % rocshmem_ctx_n_pes(ctx);
  rocshmem_ctx_int_p(ctx, mine, 10, pe);
  rocshmem_ctx_fence(ctx);
  rocshmem_ctx_int_atomic_add(ctx, mine, 5, pe);
  rocshmem_ctx_fence(ctx, pe);
  rocshmem_ctx_int_atomic_inc(ctx, mine, pe);
  rocshmem_ctx_pe_quiet(ctx, &pe, 1);
  rocshmem_ctx_threadfence_system(ctx);
  KERNEL_EXPECT(rocshmem_ctx_int_g(ctx, mine, pe) == 16);
  rocshmem_wg_ctx_destroy(&ctx);
}

TEST(KernelContexts, CarryOperationsInOrder) {
  for (rocshmem_team_t team : {ROCSHMEM_TEAM_WORLD, ROCSHMEM_TEAM_SHARED}) {
    const Verdict verdict;
    const Symmetric<int> cells(150);
    RUN_KERNEL(use_context, 3, 50, team, cells.get(), verdict.get());
    EXPECT_EQ(cells.values(), std::vector(150, 16));
  }
}

}  // namespace
