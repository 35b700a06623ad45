#ifndef ROCSHMEM_PROFILE
#define ROCSHMEM_PROFILE
#endif

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

namespace {

__global__ void put_twice(long* cells) {
  rocshmem_long_put_wg(cells, cells + 4, 4, rocshmem_my_pe());
  if (threadIdx.x == 0) rocshmem_long_p(cells + 4, 1, rocshmem_my_pe());
}

std::string dump() {
  testing::internal::CaptureStdout();
  rocshmem_dump_stats();
  return testing::internal::GetCapturedStdout();
}

TEST(KernelStatistics, CountEachCallOnce) {
  const std::string pe = "PE " + std::to_string(rocshmem_my_pe());
  auto* cells = static_cast<long*>(rocshmem_calloc(8, sizeof(long)));
  rocshmem_reset_stats();
  hipLaunchKernelGGL(put_twice, 1, 40, 0, nullptr, cells);
  EXPECT_EQ(hipDeviceSynchronize(), hipSuccess);
  EXPECT_EQ(rocshmem_long_g(cells, rocshmem_my_pe()), 0);
  EXPECT_EQ(dump(), pe + " kernel put: 2 calls, 40 bytes\n" + pe + " host get: 1 calls, 8 bytes\n");
  rocshmem_reset_stats();
  EXPECT_EQ(dump().find(pe + " has counted no calls"), 0U);
  rocshmem_free(cells);
}

}  // namespace
