// Kernels that fail, and kernels in other files. $KERNELS is built for one target or another.
#include "shell.hpp"

namespace {

// An MPS client must not be ended inside a kernel, so these do without.
Outcome kernels(int pes, const std::string& scenario) {
  return sh("ROCSHMEM_DEBUG_LEVEL=error \"$ANYSHMEM\" run --no-mps -n " + std::to_string(pes) +
            " \"$KERNELS\" " + scenario);
}

TEST(Kernels, ABadArgumentNamesTheCallThePeAndTheValue) {
  expect_one_line(kernels(1, "kernel_misuse 0"), 1,
                  "PE 0: rocshmem_putmem_wave: target PE 7 is outside 0 to 0");
  expect_one_line(kernels(1, "kernel_misuse 1"), 1,
                  "PE 0: rocshmem_uint64_atomic_inc: address 0x[0-9a-f]+ is not symmetric.*");
  expect_one_line(kernels(1, "kernel_misuse 2"), 1,
                  "PE 0: rocshmem_putmem_signal: signal operation 5 is neither .*");
  expect_one_line(kernels(1, "kernel_misuse 3"), 1,
                  "PE 0: rocshmem_uint64_wait_until: comparison -2 is none of .*");
  expect_one_line(kernels(1, "kernel_misuse 4"), 1,
                  "PE 0: rocshmem_ctx_broadcastmem_wg: root 3 is outside the team's ranks, 0 to 0");
  expect_one_line(kernels(1, "kernel_misuse 5"), 1,
                  "PE 0: rocshmem_uint64_alltoallv_wg: 16 bytes are for rank 0, whose dest_nelems "
                  "has room for 8");
}

TEST(Kernels, InTwoFilesThroughSeveralInits) {
  expect_success(kernels(2, "kernel_cycles"), Lines(6, "counted 2"));
}

TEST(Kernels, InAModuleLoadedAfterInit) {
  expect_success(kernels(2, R"(late_module "$MODULE")"), Lines(4, "counted 2"));
}

TEST(CpuTarget, AKernelBeforeInitIsNamed) {
  expect_one_line(kernels(1, "kernel_too_early"), 1,
                  "PE 0: rocshmem_barrier_all_wg: called before rocshmem_init.*");
}

TEST(CpuTarget, ThreadsInDifferentBarriersAreReported) {
  expect_one_line(kernels(1, "split_barrier"), 1,
                  "PE 0: CPU kernel: a work-group's threads are stuck in different barriers.*");
}

TEST(Cuda, AKernelBeforeInitTraps) { expect_success(kernels(1, "kernel_too_early"), {"trapped"}); }

TEST(Cuda, ACpuStoreToTheHeapIsExplainedAndOtherFaultsArePassedOn) {
  expect_one_line(kernels(1, "cpu_store heap"), 1,
                  "PE 0: CPU load or store: 0x[0-9a-f]+ is in the GPU "
                  "heap.*ROCSHMEM_MALLOC_HOST.*ALLOCATOR_TYPE=host");
  expect_success(sh(R"(ROCSHMEM_HEAP_ALLOCATOR_TYPE=host "$KERNELS" cpu_store heap)"), {});
  EXPECT_EQ(kernels(1, "cpu_store null").status, 42);
}

TEST(Cuda, ALoanOfOtherMemoryThanSharedIsNamed) {
  if (std::stod(sh("nvidia-smi --query-gpu=compute_cap --format=csv,noheader").output.at(0)) < 9) {
    GTEST_SKIP() << "this GPU has no bulk copy engine";
  }
  expect_one_line(
      kernels(1, "kernel_misuse 6"), 1,
      "PE 0: rocshmem_putmem_bulk_wg: the 4096 bytes lent at 0x[0-9a-f]+ are not shared memory");
}

TEST(Cuda, AHiddenGpuIsNamed) {
  expect_one_line(sh(R"(CUDA_VISIBLE_DEVICES= "$KERNELS" kernel_cycles)"), 1,
                  "PE 0: rocshmem_init: the program has CUDA kernels, but no GPU can be used: .*");
}

TEST(Cuda, SharingAGpuWithoutMpsGetsOneLine) {
  const std::string job = R"(CUDA_VISIBLE_DEVICES=0 "$ANYSHMEM" run -n 3 )";
  const Outcome outcome = sh(job + R"(--no-mps "$KERNELS" late_module "$MODULE")");
  expect_one_line(outcome, 0, "PEs share a GPU without MPS.*");
  expect_success(sh(job + R"("$KERNELS" late_module "$MODULE")"), outcome.output);
}

TEST(Cuda, TheMpsDaemonAndItsFolderGoWithTheJob) {
  expect_success(sh(R"sh(
    CUDA_VISIBLE_DEVICES=0 "$ANYSHMEM" run -n 2 bash -c '
      "$KERNELS" kernel_cycles >/dev/null; echo $CUDA_MPS_PIPE_DIRECTORY >folder
      echo get_server_list | nvidia-cuda-mps-control >server; cat $CUDA_MPS_PIPE_DIRECTORY/*.pid >daemon'
    for file in folder server daemon; do [ -s $file ] || echo no $file; done
    ls -d $(cat folder) /proc/$(cat server) /proc/$(cat daemon) 2>/dev/null; true)sh"),
                 {});
}

}  // namespace
