// Transfers and collectives that are larger than anything that carries them between machines.
#include <list>
#include <numeric>

#include "support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostLarge);

constexpr std::size_t kBytes = (9 << 20) + 5;

TEST_P(HostLarge, APutAndAGetAtOddPlaces) {
  const Symmetric<unsigned char> block(kBytes + 4, heap());
  const std::vector<unsigned char> mine = pattern_bytes(me(), kBytes);
  rocshmem_putmem_nbi(block.get() + 3, mine.data(), kBytes, next_pe());
  rocshmem_fence();
  rocshmem_uchar_p(block.get() + kBytes + 2, kGuard, next_pe());
  rocshmem_quiet();

  std::vector<unsigned char> back(kBytes + 4, kGuard);
  rocshmem_getmem(back.data(), block.get(), back.size(), next_pe());
  std::vector<unsigned char> expected(kBytes + 4);
  std::copy(mine.begin(), mine.end(), expected.begin() + 3);
  expected[kBytes + 2] = kGuard;
  EXPECT_TRUE(same(back, expected));
}

// Over TCP the sizes make one message, the least and more that go in two, and several requests.
TEST_P(HostLarge, RepeatedAndOverlappingPutsArriveInOrderAsTheHeapGrows) {
  constexpr std::size_t kShift = 4099;
  constexpr long kRounds = 3;
  const Symmetric<long> flag(1, heap());
  std::list<Symmetric<unsigned char>> blocks;
  long sent = 0;
  for (const std::size_t bytes : {300 << 10, (500 << 10) + 1, 3 << 20, 9 << 20}) {
    const auto& block = blocks.emplace_back(bytes + kRounds * kShift, heap());
    const std::vector<unsigned char> mine = pattern_bytes(me(), bytes + kRounds);
    const std::vector<unsigned char> theirs = pattern_bytes(previous_pe(), bytes + kRounds);
    std::vector<unsigned char> expected = block.values();
    for (long round = 0; round < kRounds; ++round) {
      rocshmem_barrier_all();
      // The small put is overwritten, and so is most of the first large one.
      rocshmem_uchar_p(block.get() + bytes - 1, kGuard, next_pe());
      for (const std::size_t at : {std::size_t{0}, (round + 1) * kShift}) {
        rocshmem_fence();
        rocshmem_putmem_nbi(block.get() + at, &mine[round], bytes, next_pe());
        std::copy_n(&theirs[round], bytes, &expected[at]);
      }
      rocshmem_fence();
      rocshmem_long_p(flag.get(), ++sent, next_pe());
      rocshmem_long_wait_until(flag.get(), ROCSHMEM_CMP_EQ, sent);
      EXPECT_TRUE(same(block.values(), expected)) << bytes << " bytes, round " << round;
    }
    rocshmem_quiet();
  }
}

TEST_P(HostLarge, PutsOfTwoContextsToOnePeCompleteSeparately) {
  const Symmetric<unsigned char> block(2 * kBytes, heap());
  const std::vector<unsigned char> mine = pattern_bytes(me(), 2 * kBytes);
  rocshmem_ctx_t other;
  ASSERT_EQ(rocshmem_ctx_create(0, &other), 0);
  rocshmem_ctx_putmem_nbi(other, block.get(), mine.data(), kBytes, next_pe());
  rocshmem_putmem_nbi(block.get() + kBytes, &mine[kBytes], kBytes, next_pe());
  rocshmem_ctx_quiet(other);
  rocshmem_ctx_destroy(other);
  rocshmem_barrier_all();
  EXPECT_TRUE(same(block.values(), pattern_bytes(previous_pe(), mine.size())));
}

TEST_P(HostLarge, AStridedPutAndGet) {
  constexpr std::size_t kCount = 600000;
  const Symmetric<long> block(2 * kCount, heap());
  std::vector<long> mine(3 * kCount);
  std::iota(mine.begin(), mine.end(), 7 * me());
  rocshmem_long_iput(block.get(), mine.data(), 2, 3, kCount, next_pe());
  rocshmem_barrier_all();

  std::vector<long> back(mine.size());
  rocshmem_long_iget(back.data(), block.get(), 3, 2, kCount, next_pe());
  for (std::size_t i = 0; i < mine.size(); ++i) mine[i] = i % 3 == 0 ? mine[i] : 0;
  EXPECT_TRUE(same(back, mine));
}

TEST_P(HostLarge, MoreSmallPutsThanCanBeGathered) {
  constexpr std::size_t kPiece = 20000;
  const Symmetric<unsigned char> block(2 * kBytes / kPiece * kPiece, heap());
  const std::vector<unsigned char> mine = pattern_bytes(me(), 2 * kBytes / kPiece * kPiece);
  for (std::size_t at = 0; at < mine.size(); at += kPiece)
    rocshmem_putmem(block.get() + at, &mine[at], kPiece, next_pe());
  rocshmem_barrier_all();
  EXPECT_TRUE(same(block.values(), pattern_bytes(previous_pe(), mine.size())));
}

TEST_P(HostLarge, ABroadcastAndAReduction) {
  const int count = static_cast<int>(kBytes / sizeof(int)) * std::min(pes(), 2);
  const Symmetric<int> block(count, heap());
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), me());
  rocshmem_ctx_int_broadcast(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, block.get(), values.data(),
                             count, pes() - 1);
  rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, block.get(), block.get(),
                              count);
  for (int& value : values) value = (value - me() + pes() - 1) * pes();
  EXPECT_TRUE(same(block.values(), values));
}

// Over TCP the sizes make one message, two, all that a member keeps, and more than that.
TEST_P(HostLarge, NothingIsWrittenOnAMemberThatIsLate) {
  const auto ctx = ROCSHMEM_CTX_DEFAULT;
  const std::size_t most_kept = (std::size_t{4} << 20) / pes();
  int turn = 0;
  for (const std::size_t bytes :
       {std::size_t{40001}, std::size_t{600001}, most_kept, most_kept + 1}) {
    const Symmetric<unsigned char> dest(pes() * bytes, heap());
    const std::vector<unsigned char> mine = pattern_bytes(me(), pes() * bytes + 1);
    std::vector<unsigned char> expected = dest.values();
    // `offset` is that of this PE's block in each source.
    const auto check = [&](auto call, int senders, std::size_t offset) {
      if (++turn % pes() == me()) usleep(20000);
      EXPECT_TRUE(same(dest.values(), expected)) << bytes << " bytes, turn " << turn;
      call();
      for (int pe = 0; pe < senders; ++pe)
        std::copy_n(&pattern_bytes(pe, offset + bytes)[offset], bytes, &expected[pe * bytes]);
      EXPECT_TRUE(same(dest.values(), expected)) << bytes << " bytes, turn " << turn;
    };
    const auto world = ROCSHMEM_TEAM_WORLD;
    check([&] { rocshmem_ctx_fcollectmem(ctx, world, dest.get(), mine.data(), bytes); }, pes(), 0);
    check([&] { rocshmem_ctx_broadcastmem(ctx, world, dest.get(), &mine[1], bytes, 0); }, 1, 1);
    check([&] { rocshmem_ctx_alltoallmem(ctx, world, dest.get(), mine.data(), bytes); }, pes(),
          me() * bytes);
  }
}

// The target makes no call of the library meanwhile.
TEST(HostProgress, NeedsNothingOfTheTarget) {
  const Symmetric<long> words(2, ROCSHMEM_MALLOC_HOST);
  if (me() == 0) {
    for (int pe = 1; pe < pes(); ++pe) {
      for (long i = 0; i < 50; ++i) EXPECT_EQ(rocshmem_long_atomic_fetch_inc(words.get(), pe), i);
      rocshmem_long_p(words.get() + 1, 1, pe);
    }
    return;
  }
  while (__atomic_load_n(words.get() + 1, __ATOMIC_ACQUIRE) == 0) {
    if (me() % 2 == 0) usleep(1000);
  }
  EXPECT_EQ(words.value(), 50);
}

}  // namespace
