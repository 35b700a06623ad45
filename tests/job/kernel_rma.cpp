#include <algorithm>
#include <numeric>
#include <random>

#include "kernel_support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(KernelRma);

using Bytes = std::vector<unsigned char>;

struct Move {
  unsigned dest;
  unsigned source;
  unsigned bytes;
};

// Neighbouring threads or waves make different calls, so callers diverge.
template <Scope S>
__global__ void run_moves(unsigned char* dest, const unsigned char* source, const Move* moves,
                          unsigned count, bool put) {
  for (unsigned i = Team<S>::index(); i < count; i += Team<S>::count()) {
    const Move move = moves[i];
    if (put && i % 3 == 0) {
      SCOPED(S, rocshmem_putmem_nbi, dest + move.dest, source + move.source, move.bytes, next_pe());
    } else if (put) {
      SCOPED(S, rocshmem_putmem, dest + move.dest, source + move.source, move.bytes, next_pe());
    } else if (i % 3 == 0) {
      SCOPED(S, rocshmem_getmem_nbi, dest + move.dest, source + move.source, move.bytes,
             previous_pe());
    } else {
      SCOPED(S, rocshmem_getmem, dest + move.dest, source + move.source, move.bytes, previous_pe());
    }
  }
  rocshmem_quiet();
}

// Moves that lie one after another in the destination, with guard bytes around each.
class Plan {
 public:
  void add(unsigned bytes, unsigned dest_skew, unsigned source_skew) {
    moves_.push_back(
        {end_ + dest_skew, static_cast<unsigned>(moves_.size() % 64 * 16) + source_skew, bytes});
    source_end_ = std::max(source_end_, moves_.back().source + bytes);
    end_ += (dest_skew + bytes) / 16 * 16 + 32;
  }

  template <Scope S>
  void check(long heap, dim3 block) const {
    const Symmetric<Move> moves(moves_.size());
    const Symmetric<unsigned char> source(source_end_, heap);
    const Symmetric<unsigned char> dest(end_, heap);
    moves.assign(moves_);
    source.assign(pattern_bytes(me(), source_end_));

    const Bytes theirs = pattern_bytes(previous_pe(), source_end_);
    Bytes expected(end_, kGuard);
    for (const Move& move : moves_) {
      std::copy_n(theirs.data() + move.source, move.bytes, &expected[move.dest]);
    }
    for (const bool put : {true, false}) {
      dest.assign(Bytes(end_, kGuard));
      RUN_KERNEL(run_moves<S>, 3, block, dest.get(), source.get(), moves.get(), moves_.size(), put);
      EXPECT_TRUE(same(dest.values(), expected))
          << (put ? "put" : "get") << " by a block of " << block.x * block.y * block.z;
    }
  }

 private:
  std::vector<Move> moves_;
  unsigned end_ = 16;
  unsigned source_end_ = 0;
};

Plan every_small_move() {
  Plan plan;
  for (unsigned bytes = 0; bytes <= 257; ++bytes) {
    for (unsigned skews = 0; skews < 256; ++skews) plan.add(bytes, skews / 16, skews % 16);
  }
  return plan;
}

TEST(KernelSmallMoves, ByThreads) { every_small_move().check<Scope::thread>(0, dim3(5, 3, 7)); }
TEST(KernelSmallMoves, ByWavesOneOfThemShort) {
  every_small_move().check<Scope::wave>(0, dim3(7, 5, 2));
}
TEST(KernelSmallMoves, ByWorkGroups) { every_small_move().check<Scope::group>(0, dim3(5, 3, 3)); }

// Up to two words for each member and a tail are a copy of their own.
TEST(KernelSmallMoves, AroundOneAndTwoWordsForEachMember) {
  for (const unsigned members : {1, 3, 4, 32, 64, 100}) {
    Plan plan;
    for (unsigned width = 1; width <= 16; width *= 2) {
      for (const unsigned edge : {members * width, 2 * members * width}) {
        for (unsigned bytes = edge - std::min(edge, 17U); bytes <= edge + 17; ++bytes) {
          plan.add(bytes, 0, width % 16);
        }
      }
    }
    plan.check<Scope::wave>(0, members);
    plan.check<Scope::group>(0, members);
  }
}

TEST_P(KernelRma, LargeMovesByEveryShape) {
  std::mt19937 random(2);
  for (const dim3 shape : kShapes) {
    Plan plan;
    for (int i = 0; i < 80; ++i) {
      // Near a power of two, where the copy changes its step, or anywhere below it.
      const unsigned power = 64U << random() % 11;
      const unsigned bytes = i % 2 == 0 ? power + random() % 40 - 20 : random() % power;
      const unsigned skew = i % 4 == 0 ? 0 : random() % 16;
      plan.add(bytes, skew, i % 3 == 0 ? random() % 16 : skew);
    }
    plan.check<Scope::thread>(heap(), shape);
    plan.check<Scope::wave>(heap(), shape);
    plan.check<Scope::group>(heap(), shape);
  }
}

// There is no barrier here but those inside the calls.
template <Scope S>
__global__ void relay_through_shared(int* remote, int* verdict) {
  __shared__ int staging[128];
  const unsigned first = thread_rank() - Team<S>::member();
  const unsigned opposite = first + Team<S>::members() - 1 - Team<S>::member();
  for (int round = 0; round < 20; ++round) {
    staging[opposite] = 1000 * round + static_cast<int>(opposite);
    SCOPED(S, rocshmem_int_put, remote + first, staging + first, Team<S>::members(), next_pe());
    staging[opposite] = -1;
    rocshmem_quiet();
    SCOPED(S, rocshmem_int_get, staging + first, remote + first, Team<S>::members(), next_pe());
    KERNEL_EXPECT(staging[opposite] == 1000 * round + static_cast<int>(opposite));
  }
}

TEST_P(KernelRma, GroupsSynchroniseOnEntryAndExit) {
  const Verdict verdict;
  const Symmetric<int> remote(128, heap());
  for (const dim3 shape : kShapes) {
    RUN_KERNEL(relay_through_shared<Scope::wave>, 1, shape, remote.get(), verdict.get());
    RUN_KERNEL(relay_through_shared<Scope::group>, 1, shape, remote.get(), verdict.get());
  }
}

constexpr unsigned kMuchShared = 2500;  // More than one trip's worth.

template <Scope S>
__global__ void put_much_from_shared(int* remote) {
  __shared__ int staging[kMuchShared];
  for (unsigned i = thread_rank(); i < kMuchShared; i += blockDim.x)
    staging[i] = static_cast<int>(i) + me();
  SCOPED(S, rocshmem_int_put, remote, staging, kMuchShared, next_pe());
}

TEST_P(KernelRma, LargePutsTakeSharedMemory) {
  const Symmetric<int> remote(kMuchShared, heap());
  std::vector<int> expected(kMuchShared);
  std::iota(expected.begin(), expected.end(), previous_pe());
  RUN_KERNEL(put_much_from_shared<Scope::wave>, 1, wave_size(), remote.get());
  EXPECT_TRUE(same(remote.values(), expected));
  remote.assign(std::vector<int>(kMuchShared));
  RUN_KERNEL(put_much_from_shared<Scope::group>, 1, 64, remote.get());
  EXPECT_TRUE(same(remote.values(), expected));
}

__global__ void store_through_pointer(int* block, int* verdict) {
  if (auto* theirs = static_cast<int*>(rocshmem_ptr(block, next_pe()))) *theirs = 100 + me();
  KERNEL_EXPECT(rocshmem_ptr(block, me()) == block);
  KERNEL_EXPECT(rocshmem_ptr(block, pes()) == nullptr);
  KERNEL_EXPECT(rocshmem_ptr(nullptr, me()) == nullptr);
}

TEST_P(KernelRma, PtrReachesANearPeer) {
  const Verdict verdict;
  const Symmetric<int> block(1, heap());
  RUN_KERNEL(store_through_pointer, 1, 1, block.get(), verdict.get());
  EXPECT_EQ(block.value(), is_near(previous_pe()) ? 100 + previous_pe() : 0);
}

TEST_P(KernelRma, HostCallsTakeDeviceMemoryAsTheLocalBuffer) {
  constexpr std::size_t kBytes = 5000;
  const Symmetric<unsigned char> remote(kBytes, heap());
  unsigned char* local = nullptr;
  EXPECT_HIP(hipMalloc(&local, 2 * kBytes));
  EXPECT_HIP(hipMemcpy(local, pattern_bytes(me(), kBytes).data(), kBytes, hipMemcpyHostToDevice));
  EXPECT_HIP(hipDeviceSynchronize());
  rocshmem_putmem(remote.get(), local, kBytes, next_pe());
  rocshmem_barrier_all();
  rocshmem_getmem(local + kBytes, remote.get(), kBytes, me());

  Bytes got(kBytes);
  EXPECT_HIP(hipMemcpy(got.data(), local + kBytes, kBytes, hipMemcpyDeviceToHost));
  EXPECT_TRUE(same(got, pattern_bytes(previous_pe(), kBytes)));
  EXPECT_HIP(hipFree(local));
}

constexpr std::size_t kHugeWords = (std::size_t{1} << 29) + 100001;

// Word i is `i + base`, and `guard` follows the last. Without a verdict it sets them.
__global__ void count_up(std::uint64_t* words, std::uint64_t base, std::uint64_t guard,
                         int* verdict) {
  constexpr std::size_t kRun = 512;
  for (std::size_t start = grid_rank() * kRun; start <= kHugeWords;
       start += kRun * gridDim.x * block_size()) {
    for (std::size_t i = start; i < start + kRun && i <= kHugeWords; ++i) {
      const std::uint64_t value = i == kHugeWords ? guard : i + base;
      if (verdict == nullptr) {
        words[i] = value;
      } else {
        KERNEL_EXPECT(words[i] == value);
      }
    }
  }
}

__global__ void __launch_bounds__(1024) put_huge(std::uint64_t* words) {
  rocshmem_uint64_put_wg(words, words, kHugeWords, 1);
}

TEST(KernelHuge, ATransferAboveFourGiB) {
  ASSERT_GE(pes(), 2);
  const Verdict verdict;
  auto* words = static_cast<std::uint64_t*>(rocshmem_malloc((kHugeWords + 1) * 8));
  if (words == nullptr) GTEST_SKIP() << "there is not enough memory";
  const auto fill = [&](int base) {
    RUN_KERNEL(count_up, 64, 64, words, base, me(), static_cast<int*>(nullptr));
  };
  const auto expect = [&](int base) {
    RUN_KERNEL(count_up, 64, 64, words, base, me(), verdict.get());
  };

  fill(me());
  if (me() == 0) hipLaunchKernelGGL(put_huge, 1, 1024, 0, nullptr, words);
  finish_kernels();
  expect(me() == 1 ? 0 : me());

  fill(me());
  if (me() == 0) rocshmem_uint64_get(words, words, kHugeWords, 1);
  rocshmem_barrier_all();
  expect(me() == 0 ? 1 : me());
  rocshmem_free(words);
}

__global__ void put_from_own_malloc(int* words, int count, int* verdict) {
  auto* const mine = static_cast<int*>(malloc(2 * sizeof(int) * count));
  for (int i = 0; i < count; ++i) mine[i] = i + me();
  rocshmem_int_put(words, mine, count, next_pe());
  rocshmem_quiet();
  rocshmem_int_get(mine + count, words, count, next_pe());
  for (int i = 0; i < count; ++i) KERNEL_EXPECT(mine[count + i] == i + me());
  rocshmem_barrier_all();
  rocshmem_ctx_int_broadcast_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, words, mine, count, 0);
  for (int i = 0; i < count; ++i) KERNEL_EXPECT(words[i] == i);
  free(mine);
}

TEST_P(KernelRma, ALocalBufferMayComeFromAKernelsMalloc) {
  const Verdict verdict;
  const Symmetric<int> words(1000, heap());
  RUN_KERNEL(put_from_own_malloc, 1, 1, words.get(), 1000, verdict.get());
}

}  // namespace
