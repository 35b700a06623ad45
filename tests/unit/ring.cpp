#include <gmock/gmock.h>

#include <numeric>

#include "gpu/ring_keeper.hpp"
#include "gpu/ring_kernel.hpp"

namespace anyshmem {
namespace {

// Launches are made only where a test says so, as if the driver were holding them up.
class RingTest : public testing::Test {
 protected:
  RingTest() { std::iota(from_.begin(), from_.end(), 1); }

  std::optional<RingLaunch> post_add() {
    return writer_.post(atomic_entry({&word_, 5, 0, AtomicOp::add, sizeof word_}, nullptr), {});
  }
  // Three rows of two bytes.
  std::optional<RingLaunch> post_copy() {
    return writer_.post({to_.data(), from_.data(), {3, 2, 4}, 2, 2, {}, nullptr}, {});
  }
  bool has_copied() const { return to_ == std::array<char, 8>{1, 2, 5, 6, 9, 10, 0, 0}; }

  std::unique_ptr<Ring> ring_ = std::make_unique<Ring>();
  std::uint32_t lock_ = 0;
  RingWriter writer_{*ring_, &lock_};
  std::uint64_t word_ = 0;
  alignas(8) std::array<char, 12> from_{};
  alignas(8) std::array<char, 8> to_{};
};

TEST_F(RingTest, OneLaunchTakesAllThatWasPostedBeforeItBegan) {
  const RingLaunch launch = post_copy().value_or(RingLaunch{});
  ASSERT_EQ(launch.number, 1U);
  EXPECT_FALSE(post_add());
  empty_ring(Thread{}, launch);
  EXPECT_TRUE(has_copied());
  EXPECT_EQ(word_, 5U);
  EXPECT_TRUE(post_add());
}

TEST_F(RingTest, AWaitingThreadCopiesOnlyOnceTheLaunchIsOverdue) {
  post_add();
  post_copy();
  post_add();
  help_with_ring(*ring_, lock_);
  EXPECT_EQ(word_, 5U);
  EXPECT_FALSE(has_copied());

  writer_.finish([&](RingWriter::Clock::duration waited) {
    if (waited > std::chrono::seconds(10)) throw Error("the ring was never emptied");
    help_with_ring(*ring_, lock_);
  });
  EXPECT_EQ(word_, 10U);
  EXPECT_TRUE(has_copied());
}

TEST_F(RingTest, TheHostAndTheGpuNeverServeTogether) {
  library::view.has_network = true;
  post_add();
  writer_.take_over([&](std::uint32_t first, std::uint32_t /*end*/) {
    help_with_ring(*ring_, lock_);
    return first;
  });
  EXPECT_EQ(word_, 0U);

  post_copy();
  bool has_host_served = false;
  serve_ring(Thread{}, *ring_, [&](const Ring::Entry& /*copy*/) {
    writer_.take_over([&](std::uint32_t /*first*/, std::uint32_t end) {
      has_host_served = true;
      return end;
    });
    return true;
  });
  EXPECT_EQ(word_, 5U);
  EXPECT_FALSE(has_host_served);
  library::view.has_network = false;
}

TEST_F(RingTest, WorkThatNobodyCanDoFailsWithTheRemedy) {
  const std::unique_ptr<Gpu> gpu = open_emulated_gpu();
  RingKeeper keeper(*gpu, writer_, std::chrono::milliseconds(20));
  post_add();
  EXPECT_THAT([&] { keeper.finish(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("rocshmem_wait_until")));
}

}  // namespace
}  // namespace anyshmem
