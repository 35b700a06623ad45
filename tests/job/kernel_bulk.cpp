// Transfers with shared memory lent for the bulk copy engine. Targets without one copy as usual.
#include <random>

#include "kernel_support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelBulk);

struct Lending {
  unsigned dest_skew;
  unsigned source_skew;
  unsigned bytes;
  unsigned lent_skew;
  unsigned lent_bytes;
};

constexpr unsigned kMostBulkBytes = 300000;
constexpr unsigned kLentRoom = 40000;

// The caller's plain accesses come right before and after each call, with no barrier of its own.
template <Scope S>
__global__ void put_and_get_in_bulk(unsigned char* local, unsigned char* remote,
                                    unsigned char* back, Lending how, int* verdict) {
  HIP_DYNAMIC_SHARED(unsigned char, shared)
  unsigned char* const lent = shared + how.lent_skew;
  const auto for_each_byte = [](unsigned bytes, auto use) {
    for (unsigned i = thread_rank(); i < bytes; i += block_size()) use(i);
  };
  for_each_byte(kLentRoom, [&](unsigned i) { shared[i] = kGuard; });
  for_each_byte(how.bytes + 32, [&](unsigned i) { KERNEL_EXPECT(back[i] == kGuard); });
  for_each_byte(how.bytes, [&](unsigned i) { local[how.source_skew + i] = pattern(me(), i); });
  SCOPED(S, rocshmem_putmem_bulk, remote + how.dest_skew, local + how.source_skew, how.bytes,
         next_pe(), lent, how.lent_bytes);
  rocshmem_quiet();
  SCOPED(S, rocshmem_ctx_getmem_bulk, ROCSHMEM_CTX_DEFAULT, back + how.source_skew,
         remote + how.dest_skew, how.bytes, next_pe(), lent, how.lent_bytes);
  for_each_byte(how.bytes + 32, [&](unsigned i) {
    const unsigned at = i - how.source_skew;
    KERNEL_EXPECT(back[i] == (at < how.bytes ? pattern(me(), at) : kGuard));
  });
  for_each_byte(kLentRoom, [&](unsigned i) {
    KERNEL_EXPECT(i - how.lent_skew < how.lent_bytes || shared[i] == kGuard);
  });
}

template <Scope S>
void check_lending(long heap, int threads, Lending how) {
  const std::vector<unsigned char> guards(how.bytes + 32, kGuard);
  const Verdict verdict;
  const Symmetric<unsigned char> remote(guards.size(), heap);
  const OnDevice<unsigned char> local(guards);
  const OnDevice<unsigned char> back(guards);
  remote.assign(guards);
  rocshmem_barrier_all();
  hipLaunchKernelGGL(put_and_get_in_bulk<S>, 1, threads, kLentRoom, nullptr, local.get(),
                     remote.get(), back.get(), how, verdict.get());
  finish_kernels();
  std::vector<unsigned char> expected = guards;
  for (unsigned i = 0; i < how.bytes; ++i) expected[how.dest_skew + i] = pattern(previous_pe(), i);
  EXPECT_TRUE(same(remote.values(), expected)) << how.bytes << " bytes through " << how.lent_bytes;
}

TEST_P(KernelBulk, AnySizeAlignmentAndLoanMovesTheBytesAndNoOthers) {
  std::mt19937 random(7);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  for (unsigned i = 0; i < 24; ++i) {
    const unsigned skew = i % 2 == 0 ? 0 : below(16);
    const Lending how{skew, i % 8 == 7 ? below(16) : skew,
                      i == 0 ? 0 : below(kMostBulkBytes >> i % 3 * 3), below(200),
                      i % 5 == 4 ? i * i * 4 : kLentRoom - 200 - below(10000)};
    check_lending<Scope::thread>(heap(), 1, how);
    check_lending<Scope::wave>(heap(), 19, how);
    check_lending<Scope::group>(heap(), 70, how);
  }
}

}  // namespace
