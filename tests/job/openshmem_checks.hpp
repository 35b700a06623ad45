// The calls that OpenSHMEM 1.5 has and rocSHMEM lacks, on the host or by one thread of a kernel.
// Each check works on zeroed words of the next PE, and returns 0 or the line that failed.
#pragma once

#include "typed_checks.hpp"

constexpr int kCheckedWords = 16;

static ANYSHMEM_HD int check_strided_and_sized(long* remote) {
  const int pe = next_pe();
  const long sent[6] = {1, 2, 3, 4, 5, 6};
  rocshmem_long_iput(remote, sent, 3, 2, 3, pe);
  rocshmem_ctx_iput128(ROCSHMEM_CTX_DEFAULT, remote + 8, sent, 2, 1, 2, pe);
  rocshmem_put32_nbi(remote + 14, sent + 4, 2, pe);
  rocshmem_iput32(remote + 10, sent + 4, 1, 1, 2, pe);
  rocshmem_iput(remote, sent, 1, 1, 0, pe);
  rocshmem_p(remote + 15, 9, pe);
  rocshmem_quiet();

  long got[kCheckedWords] = {};
  rocshmem_get(ROCSHMEM_CTX_DEFAULT, got, remote, kCheckedWords, pe);
  const long expected[kCheckedWords] = {1, 0, 0, 3, 0, 0, 5, 0, 1, 2, 5, 0, 3, 4, 5, 9};
  for (int i = 0; i < kCheckedWords; ++i) CHECK(got[i] == expected[i]);
  rocshmem_iget64(got, remote + 6, 2, 3, 3, pe);
  CHECK(got[0] == 5 && got[1] == 0 && got[2] == 2 && got[3] == 3 && got[4] == 3);

  rocshmem_long_iget(got, remote + 12, 1, 1, 3, pe);
  CHECK(got[0] == 3 && got[1] == 4 && got[2] == 5 && got[3] == 3);

  struct Point {
    int x, y, z;
  } points[2] = {};
  rocshmem_iget(points, reinterpret_cast<const Point*>(remote + 8), 1, 3, 2, pe);
  CHECK(points[0].x == 1 && points[0].z == 2 && points[1].x == 0 && points[1].y == 4);
  return 0;
}

static ANYSHMEM_HD int check_nbi_atomics(long* remote) {
  const int pe = next_pe();
  long old[5] = {-1, -1, -1, -1, -1};
  rocshmem_long_atomic_fetch_add_nbi(old, remote, 5, pe);
  rocshmem_fence();
  rocshmem_ctx_long_atomic_compare_swap_nbi(ROCSHMEM_CTX_DEFAULT, old + 1, remote, 5, 12, pe);
  rocshmem_fence();
  rocshmem_atomic_fetch_xor_nbi(old + 2, remote, 6, pe);
  rocshmem_fence();
  rocshmem_long_atomic_swap_nbi(old + 3, remote, 1, pe);
  rocshmem_fence();
  rocshmem_long_atomic_fetch_nbi(old + 4, remote, pe);
  rocshmem_quiet();
  CHECK(old[0] == 0 && old[1] == 5 && old[2] == 12 && old[3] == 10 && old[4] == 1);
  return 0;
}

static ANYSHMEM_HD int check_tests(long* own) {
  long wanted[4] = {0, 7, 0, 8};
  rocshmem_put(own, wanted, 4, me());
  rocshmem_quiet();
  const int only_zeros[4] = {0, 1, 0, 1};
  const int none[4] = {1, 1, 1, 1};
  std::size_t found[4] = {};
  CHECK(rocshmem_long_test_all(own, 4, nullptr, ROCSHMEM_CMP_EQ, 0) == 0);
  CHECK(rocshmem_long_test_all(own, 4, only_zeros, ROCSHMEM_CMP_EQ, 0) == 1);
  CHECK(rocshmem_long_test_all_vector(own, 4, nullptr, ROCSHMEM_CMP_EQ, wanted) == 1);
  CHECK(rocshmem_long_test_any(own, 4, nullptr, ROCSHMEM_CMP_GT, 7) == 3);
  CHECK(rocshmem_long_test_any(own, 4, only_zeros, ROCSHMEM_CMP_GT, 0) == SIZE_MAX);
  CHECK(rocshmem_test_any_vector(own, 4, nullptr, ROCSHMEM_CMP_NE, wanted) == SIZE_MAX);
  CHECK(rocshmem_long_test_some(own, 4, found, none, ROCSHMEM_CMP_GE, 0) == 0);
  CHECK(rocshmem_long_test_some(own, 4, found, nullptr, ROCSHMEM_CMP_NE, 0) == 2);
  CHECK(found[0] == 1 && found[1] == 3);
  CHECK(rocshmem_signal_wait_until(reinterpret_cast<std::uint64_t*>(own + 3), ROCSHMEM_CMP_GT, 2) ==
        8);

  CHECK(rocshmem_pe_accessible(pes() - 1) == 1 && rocshmem_pe_accessible(pes()) == 0);
  CHECK(rocshmem_addr_accessible(own, next_pe()) == 1 && rocshmem_addr_accessible(own, -1) == 0);
  CHECK(rocshmem_addr_accessible(wanted, me()) == 0);
  return 0;
}

// Adds `turns` to word 1 of PE 0 with a get and a put, which only the lock in word 0 makes safe.
static ANYSHMEM_HD void count_under_lock(long* words, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    if (turn % 2 == 0 || rocshmem_test_lock(words) != 0) rocshmem_set_lock(words);
    rocshmem_long_p(words + 1, rocshmem_long_g(words + 1, 0) + 1, 0);
    rocshmem_clear_lock(words);
  }
}
