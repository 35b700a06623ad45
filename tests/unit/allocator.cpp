#include "heap/allocator.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace anyshmem {
namespace {

TEST(Allocator, BlocksNeverOverlapOrCrossASeamAndAllSpaceComesBack) {
  constexpr std::size_t kChunk = 1 << 16;
  std::mt19937 random(3);
  Allocator allocator;
  for (int chunk = 0; chunk < 8; ++chunk) allocator.extend(kChunk, chunk % 2 == 0);

  std::map<std::size_t, std::size_t> live;
  for (int step = 0; step < 50000; ++step) {
    const std::size_t bytes = 128 * (1 + random() % 64);
    const std::size_t alignment = std::size_t{128} << random() % 6;
    if (const auto offset = allocator.allocate(bytes, alignment)) {
      ASSERT_EQ(*offset % alignment, 0U);
      ASSERT_EQ(*offset / (2 * kChunk), (*offset + bytes - 1) / (2 * kChunk));
      const auto after = live.lower_bound(*offset);
      ASSERT_LE(*offset + bytes, after == live.end() ? allocator.end() : after->first);
      ASSERT_LE(after == live.begin() ? 0 : std::prev(after)->second, *offset);
      live[*offset] = *offset + bytes;
    } else {
      for (std::size_t at = 0; at < allocator.end(); at += alignment) {
        const auto after = live.lower_bound(at + bytes);
        const bool is_free = after == live.begin() || std::prev(after)->second <= at;
        ASSERT_FALSE(is_free && at % (2 * kChunk) + bytes <= 2 * kChunk) << "it fits at " << at;
        if (!is_free) at = (std::prev(after)->second - 1) / alignment * alignment;
      }
    }
    if (const auto victim = live.lower_bound(random() % allocator.end());
        victim != live.end() && random() % 3 != 0) {
      allocator.release(victim->first);
      ASSERT_FALSE(allocator.is_block(victim->first));
      live.erase(victim);
    }
  }
  for (const auto& block : live) allocator.release(block.first);
  EXPECT_EQ(allocator.bytes_in_use(), 0U);
  EXPECT_FALSE(allocator.allocate(2 * kChunk + 128, 128));
  for (int pair = 0; pair < 4; ++pair) EXPECT_TRUE(allocator.allocate(2 * kChunk, 128));
}

TEST(Allocator, FindsAGapThatFitsOnlyBecauseOfWhereItLies) {
  Allocator allocator;
  allocator.extend(4096, false);
  for (int i = 0; i < 32; ++i) allocator.allocate(128, 128);
  allocator.release(128);
  allocator.release(2048);
  EXPECT_EQ(allocator.allocate(128, 1024), 2048U);
}

TEST(Allocator, FindsTheLiveBlockThatHoldsAnOffset) {
  using Block = std::pair<std::size_t, std::size_t>;
  Allocator allocator;
  allocator.extend(1024, false);
  EXPECT_FALSE(allocator.block_at(0));
  for (int i = 0; i < 3; ++i) allocator.allocate(256, 128);
  allocator.release(0);
  EXPECT_FALSE(allocator.block_at(255));
  EXPECT_EQ(allocator.block_at(256), Block(256, 256));
  EXPECT_EQ(allocator.block_at(511), Block(256, 256));
  EXPECT_EQ(allocator.block_at(512), Block(512, 256));
  EXPECT_FALSE(allocator.block_at(768));
  ASSERT_TRUE(allocator.resize(256, 128));
  EXPECT_FALSE(allocator.block_at(384));
}

TEST(Allocator, ResizesABlockOnlyIntoTheGapAfterIt) {
  Allocator allocator;
  allocator.extend(1024, true);
  allocator.extend(1024, true);
  ASSERT_EQ(allocator.allocate(512, 128), 0U);
  EXPECT_FALSE(allocator.resize(0, 1152));
  EXPECT_TRUE(allocator.resize(0, 1024));
  EXPECT_FALSE(allocator.resize(0, 1152));
  EXPECT_TRUE(allocator.resize(0, 128));
  EXPECT_EQ(allocator.bytes_in_use(), 128U);
  ASSERT_EQ(allocator.allocate(896, 128), 128U);
  EXPECT_FALSE(allocator.resize(0, 256));
}

TEST(Allocator, RetractsOnlyAChunkThatIsAllFree) {
  Allocator allocator;
  allocator.extend(1024, true);
  allocator.extend(2048, true);
  ASSERT_EQ(allocator.allocate(1024, 128), 0U);
  ASSERT_EQ(allocator.allocate(128, 128), 1024U);
  EXPECT_FALSE(allocator.retract());
  allocator.release(1024);
  EXPECT_TRUE(allocator.retract());
  EXPECT_EQ(allocator.end(), 1024U);
  EXPECT_FALSE(allocator.retract());
}

}  // namespace
}  // namespace anyshmem
