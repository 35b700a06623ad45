#include "kernel_support.hpp"
#include "openshmem_checks.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelOpenShmem);

__global__ void run_checks(long* words, int* lines) {
  lines[0] = check_strided_and_sized(words);
  lines[1] = check_nbi_atomics(words + kCheckedWords);
  lines[2] = check_tests(words + 2 * kCheckedWords);
}

TEST_P(KernelOpenShmem, StridesSizesAtomicsAndTests) {
  const Symmetric<long> words(3 * kCheckedWords, heap());
  const Symmetric<int> lines(3);
  lines.assign({-1, -1, -1});
  RUN_KERNEL(run_checks, 1, 1, words.get(), lines.get());
  EXPECT_EQ(lines.values(), std::vector(3, 0));
}

__global__ void count(long* words, int turns) { count_under_lock(words, turns); }

TEST_P(KernelOpenShmem, ALockHasOneHolder) {
  const Symmetric<long> words(2, heap());
  RUN_KERNEL(count, 3, 1, words.get(), 20);
  EXPECT_EQ(rocshmem_long_g(words.get() + 1, 0), 3 * 20 * pes());
}

__global__ void pass_small_floats(__half* halves, __hip_bfloat16* bfloats, std::uint64_t* signal,
                                  int* verdict) {
  const __hip_bfloat16 mine[2] = {__hip_bfloat16(0.5F), __hip_bfloat16(1.0F * me())};
  rocshmem_half_p(halves, __half(0.25F * me()), next_pe());
  rocshmem_fence();
  rocshmem_bfloat16_put_signal(bfloats, mine, 2, signal, 1, ROCSHMEM_SIGNAL_SET, next_pe());
  rocshmem_signal_wait_until(signal, ROCSHMEM_CMP_EQ, 1);
  KERNEL_EXPECT(static_cast<float>(rocshmem_half_g(halves, me())) == 0.25F * previous_pe());
  KERNEL_EXPECT(static_cast<float>(rocshmem_bfloat16_g(bfloats + 1, me())) == 1.0F * previous_pe());
}

TEST_P(KernelOpenShmem, HalvesAndBFloatsTravel) {
  const Verdict verdict;
  const Symmetric<std::uint64_t> words(3, heap());
  RUN_KERNEL(pass_small_floats, 1, 1, reinterpret_cast<__half*>(words.get()),
             reinterpret_cast<__hip_bfloat16*>(words.get() + 1), words.get() + 2, verdict.get());
}

}  // namespace
