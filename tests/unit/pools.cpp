#include "pools.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace anyshmem {
namespace {

TEST(Pools, ClearingASlotZeroesItsMessagesAndNoOtherSlot) {
  for (const unsigned pes : {1, 2, 8, 17, 100}) {
    const JobSize job{pes, pes, false};
    for (TeamPool pool : {shape_host_pool(job), shape_kernel_pool(job)}) {
      for (const unsigned slot : {kFirstSplitSlot, kFirstSmallSlot}) {
        const std::size_t start = offset_of_slot(pool, slot);
        const std::size_t end = offset_of_slot(pool, slot + 1);
        std::vector<char> memory(offset_of_slot(pool, slot + 2), 1);
        pool.slots = memory.data();
        reinterpret_cast<SlotLayout::Header*>(&memory[start])->calls = 0;
        clear_slot(pool, slot);
        const auto zeros = [&](std::size_t from, std::size_t to) -> std::size_t {
          return std::count(memory.data() + from, memory.data() + to, 0);
        };
        const std::size_t used = layout_of(pool, slot).notes();
        EXPECT_EQ(zeros(start, start + used), used) << pes << " PEs";
        EXPECT_EQ(zeros(end, memory.size()), 0U) << pes << " PEs";
      }
    }
  }
}

}  // namespace
}  // namespace anyshmem
