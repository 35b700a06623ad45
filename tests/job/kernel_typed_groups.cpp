// Every typed put, get and put-with-signal that only kernels have.
#include "kernel_support.hpp"
#include "typed_checks.hpp"

namespace {

constexpr int kSignals = 12;
constexpr int kForms = 16 + kSignals;

// A GPU compiler takes minutes over every type, and the names differ only in the element's size.
#if defined(__CUDACC__) || defined(__HIP__)
#define TESTED_TYPES(X) X(char, char) X(double, double)
#else
#define TESTED_TYPES RMA_TYPES
#endif

// Each form moves one element, into an even place, so that a wrong size spoils a neighbour.
// clang-format off
#define TRANSFER(name, pe) \
  rocshmem_##name(dest, source, 1, pe), dest += 2; \
  rocshmem_ctx_##name(ctx, dest, source, 1, pe), dest += 2;
#define SIGNAL(name, takes_part) \
  if (takes_part) rocshmem_##name(dest, source, 1, signal, 1, ROCSHMEM_SIGNAL_ADD, next); \
  if (takes_part) rocshmem_ctx_##name(ctx, dest + 2, source, 1, signal, 1, ROCSHMEM_SIGNAL_ADD, next); \
  dest += 4;
#define SIGNALS(name) SIGNAL(name, threadIdx.x == 0) SIGNAL(name##_wave, true) SIGNAL(name##_wg, true)
#define GROUP_TRANSFERS(name, pe) TRANSFER(name##_wave, pe) TRANSFER(name##_wg, pe)

#define DEFINE_KERNEL(TN, T) \
  __global__ void every_form_##TN(T* dest, const T* source, std::uint64_t* signal, int next, int previous) { \
    const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT; \
    GROUP_TRANSFERS(TN##_put, next) GROUP_TRANSFERS(TN##_put_nbi, next) \
    GROUP_TRANSFERS(TN##_get, previous) GROUP_TRANSFERS(TN##_get_nbi, previous) \
    SIGNALS(TN##_put_signal) SIGNALS(TN##_put_signal_nbi) \
    rocshmem_quiet(); \
  }
TESTED_TYPES(DEFINE_KERNEL)
// clang-format on

template <class T>
void check(void (*kernel)(T*, const T*, std::uint64_t*, int, int), const char* name) {
  const Symmetric<T> source(2);
  const Symmetric<T> dest(2 * kForms);
  const Symmetric<std::uint64_t> signal;
  source.assign({wide<T>(1 + me()), wide<T>(50)});
  RUN_KERNEL(kernel, 1, 20, dest.get(), source.get(), signal.get(), next_pe(), previous_pe());

  std::vector<T> expected(2 * kForms);
  for (int form = 0; form < kForms; ++form) expected[2 * form] = wide<T>(1 + previous_pe());
  EXPECT_TRUE(same(dest.values(), expected)) << name;
  EXPECT_EQ(signal.value(), std::uint64_t{kSignals}) << name;
}

TEST(KernelTypedGroups, EveryFormMovesOneElementOfItsType) {
#define CHECK_TYPE(TN, T) check(every_form_##TN, #TN);
  TESTED_TYPES(CHECK_TYPE)
}

}  // namespace
