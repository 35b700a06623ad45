#include "kernel_support.hpp"
#include "typed_checks.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelTyped);

// A kernel for each check, which compiles far faster than one for all.
#define DEFINE_KERNEL(check)                                             \
  template <class T, class Calls>                                        \
  __global__ void check##_kernel(Slot* slot, CallsOn calls, int* line) { \
    *line = check(reinterpret_cast<T*>(slot), Calls{calls});             \
  }
DEFINE_KERNEL(check_rma)
DEFINE_KERNEL(check_waits)
DEFINE_KERNEL(check_extended)
DEFINE_KERNEL(check_standard)
DEFINE_KERNEL(check_bitwise)
#undef DEFINE_KERNEL

TEST_P(KernelTyped, EveryCallOfOneThread) {
  for (const bool on_ctx : {false, true}) {
    const Symmetric<Slot> slots(kTypedSlots, heap());
    const Symmetric<int> line;
    const CallsOn calls{on_ctx, ROCSHMEM_CTX_DEFAULT};
    Slot* slot = slots.get();
    const auto run = [&](void (*kernel)(Slot*, CallsOn, int*), const char* name) {
      line.assign({-1});
      RUN_KERNEL(kernel, 1, 1, slot++, calls, line.get());
      EXPECT_EQ(line.value(), 0) << name;
    };
#define RUN(check, Calls, T) run(check##_kernel<T, Calls>, #check " " #Calls);
    RUN_TYPED_CHECKS
  }
}

}  // namespace
