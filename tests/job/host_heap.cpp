#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "support.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostHeap);

constexpr std::size_t kMiB = std::size_t{1} << 20;

bool is_aligned(const void* block, std::size_t alignment) {
  return block != nullptr && reinterpret_cast<std::uintptr_t>(block) % alignment == 0;
}

TEST_P(HostHeap, GrowsAndKeepsEveryBlockSymmetricAndWhole) {
  struct Block {
    unsigned char* start;
    std::size_t bytes;
    int stamp;
  };
  std::mt19937 random(1);
  std::vector<Block> blocks;
  const auto retire = [&](std::size_t index) {
    const Block block = blocks[index];
    std::vector<unsigned char> held(block.bytes);
    rocshmem_barrier_all();
    rocshmem_getmem(held.data(), block.start, block.bytes, me());
    EXPECT_TRUE(same(held, pattern_bytes(previous_pe() + block.stamp, block.bytes)));
    rocshmem_free(block.start);
    blocks.erase(blocks.begin() + static_cast<std::ptrdiff_t>(index));
  };
  for (int stamp = 0; stamp < 120; ++stamp) {
    const std::size_t bytes = 1 + random() % (std::size_t{1} << random() % 23);
    auto* start = static_cast<unsigned char*>(rocshmem_malloc_with_hints(bytes, heap()));
    ASSERT_TRUE(is_aligned(start, 128));
    rocshmem_putmem(start, pattern_bytes(me() + stamp, bytes).data(), bytes, next_pe());
    blocks.push_back({start, bytes, stamp});
    if (random() % 3 == 0) retire(random() % blocks.size());
  }
  while (!blocks.empty()) retire(0);
}

TEST_P(HostHeap, TooMuchGivesNullAndLeavesItUsable) {
  const Symmetric<int> before(1, heap());
  before.assign({5});
  for (const std::size_t bytes : {std::size_t{1} << 42, SIZE_MAX / 2, SIZE_MAX}) {
    EXPECT_EQ(rocshmem_malloc_with_hints(bytes, heap()), nullptr);
  }
  const Symmetric<int> after(4 * kMiB, heap());
  EXPECT_EQ(rocshmem_int_g(before.get(), next_pe()), 5);
}

TEST(HostAllocation, CallocClearsReusedMemory) {
  {
    const Symmetric<unsigned char> dirty(3000);
    dirty.assign(pattern_bytes(0, 3000));
  }
  auto* block = static_cast<unsigned char*>(rocshmem_calloc(1000, 3));
  std::vector<unsigned char> held(3000, 1);
  rocshmem_getmem(held.data(), block, held.size(), next_pe());
  EXPECT_TRUE(same(held, std::vector<unsigned char>(3000)));
  rocshmem_free(block);
}

TEST(HostAllocation, AlignGivesEveryPowerOfTwo) {
  const Symmetric<char> spoiler;
  for (std::size_t alignment = sizeof(void*); alignment <= 16 * kMiB; alignment *= 2) {
    void* block = rocshmem_align(alignment, 100);
    EXPECT_TRUE(is_aligned(block, alignment)) << alignment;
    rocshmem_free(block);
  }
}

TEST(HostAllocation, ArgumentsThatCanGiveNoBlockGiveNull) {
  EXPECT_EQ(rocshmem_malloc(0), nullptr);
  EXPECT_EQ(rocshmem_calloc(0, 8), nullptr);
  EXPECT_EQ(rocshmem_calloc(8, 0), nullptr);
  EXPECT_EQ(rocshmem_calloc(SIZE_MAX / 2 + 2, 2), nullptr);
  for (const std::size_t alignment : {0UL, 4UL, 24UL, 1UL << 63}) {
    EXPECT_EQ(rocshmem_align(alignment, 8), nullptr);
  }
  rocshmem_free(nullptr);
}

TEST(HostAllocation, SizesAreRoundedAndUnknownHintsIgnored) {
  auto* block = static_cast<long*>(rocshmem_malloc_with_hints(1 + me(), 3));
  ASSERT_NE(block, nullptr);
  rocshmem_long_p(block + 15, 7, next_pe());
  rocshmem_barrier_all();
  EXPECT_EQ(rocshmem_long_g(block + 15, me()), 7);
  rocshmem_free(block);
}

TEST(HostAllocation, TheCpuLoadsAndStoresANearPesHostMemory) {
  const Symmetric<int> block(2, ROCSHMEM_MALLOC_HOST);
  EXPECT_EQ(rocshmem_ptr(block.get(), me()), block.get());
  auto* theirs = static_cast<int*>(rocshmem_ptr(block.get() + 1, next_pe()));
  EXPECT_EQ(theirs != nullptr, is_near(next_pe()));
  if (theirs != nullptr) *theirs = 100 + me();
  rocshmem_sync_all();
  EXPECT_EQ(block.get()[1], is_near(previous_pe()) ? 100 + previous_pe() : 0);

  const int on_stack = 0;
  EXPECT_EQ(rocshmem_ptr(&on_stack, me()), nullptr);
  EXPECT_EQ(rocshmem_ptr(block.get(), pes()), nullptr);
  EXPECT_EQ(rocshmem_ptr(block.get(), -1), nullptr);
}

std::size_t kibibytes_shared_in_huge_pages() {
  std::ifstream file("/proc/self/smaps_rollup");
  for (std::string word; file >> word && word != "ShmemPmdMapped:";) {
  }
  std::size_t amount = 0;
  file >> amount;
  return amount;
}

bool system_gives_huge_pages() {
  constexpr int collapse = 25;
  constexpr std::size_t bytes = 2 * kMiB;
  const int file = memfd_create("probe", MFD_CLOEXEC);
  EXPECT_EQ(pwrite(file, "", 1, bytes - 1), 1);
  auto* room = static_cast<char*>(mmap(nullptr, 2 * bytes, PROT_NONE, MAP_SHARED, file, 0));
  void* page = mmap(room + -reinterpret_cast<std::uintptr_t>(room) % bytes, bytes, PROT_READ,
                    MAP_SHARED | MAP_FIXED, file, 0);
  const bool does = madvise(page, bytes, collapse) == 0;
  munmap(room, 2 * bytes);
  close(file);
  return does;
}

TEST(HostAllocation, ALargeBlockOfHostMemoryHasHugePages) {
  const bool gave_one = system_gives_huge_pages();
  const Symmetric<char> block(16 * kMiB, ROCSHMEM_MALLOC_HOST);
  if (!gave_one || !system_gives_huge_pages()) GTEST_SKIP() << "the system gives none";
  EXPECT_GT(kibibytes_shared_in_huge_pages(), 0U);
}

}  // namespace
