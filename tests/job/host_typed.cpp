#include "typed_checks.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostTyped);

void run_typed_checks(long heap, CallsOn calls) {
  const Symmetric<Slot> slots(kTypedSlots, heap);
  Slot* slot = slots.get();
#define RUN(check, Calls, T) \
  EXPECT_EQ(check(reinterpret_cast<T*>(slot++), Calls{calls}), 0) << #Calls;
  RUN_TYPED_CHECKS
}

TEST_P(HostTyped, OnNoContext) { run_typed_checks(heap(), {false, ROCSHMEM_CTX_INVALID}); }

TEST_P(HostTyped, OnTheDefaultContext) { run_typed_checks(heap(), {true, ROCSHMEM_CTX_DEFAULT}); }

TEST_P(HostTyped, OnANewContext) {
  rocshmem_ctx_t ctx = ROCSHMEM_CTX_INVALID;
  ASSERT_EQ(rocshmem_ctx_create(ROCSHMEM_CTX_SERIALIZED, &ctx), ROCSHMEM_SUCCESS);
  run_typed_checks(heap(), {true, ctx});
  rocshmem_ctx_destroy(ctx);
}

}  // namespace
