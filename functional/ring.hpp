// The kernel of both modules. Its file declares the calls first, each in its own way.
#pragma once

// Each of `rounds` rounds passes PEs' values one place on. `words` has one for each round, after
// the value to start with. Each value that arrives is added to the next PE's `sum`.
// NOLINTNEXTLINE(misc-definitions-in-headers): each module has its own.
extern "C" __global__ void pass_round_ring(int* words, int rounds, int* sum) {
  const int next = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  for (int round = 1; round <= rounds; ++round) {
    rocshmem_int_p(words + round, words[round - 1], next);
    rocshmem_barrier_all();
    rocshmem_int_atomic_add(sum, words[round], next);
  }
  rocshmem_quiet();
}
