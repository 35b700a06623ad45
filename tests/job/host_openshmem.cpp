#include <limits>

#include "openshmem_checks.hpp"

namespace {

SUITE_ON_BOTH_HEAPS(HostOpenShmem);

TEST_P(HostOpenShmem, StridesSizesAtomicsAndTests) {
  for (const auto check : {check_strided_and_sized, check_nbi_atomics, check_tests}) {
    const Symmetric<long> words(kCheckedWords, heap());
    EXPECT_EQ(check(words.get()), 0);
  }
}

// Each result lies between two guards, in the program's memory and in the heap.
template <class T>
void fetch_many_without_waiting(long heap, int count) {
  const T start = std::numeric_limits<T>::max() - count;
  std::vector<T> expected(2 * count + 1, 77);
  const Symmetric<T> word(1, heap);
  const Symmetric<T> in_heap(expected.size(), heap);
  in_heap.assign(expected);
  std::vector<T> local = expected;
  for (T* results : {local.data(), in_heap.get()}) {
    word.assign({start});
    for (int i = 0; i < count; ++i) {
      rocshmem_atomic_fetch_inc_nbi(results + 2 * i + 1, word.get(), next_pe());
      expected[2 * i + 1] = start + i;
    }
    rocshmem_quiet();
    EXPECT_EQ(results == local.data() ? local : in_heap.values(), expected);
  }
}

TEST_P(HostOpenShmem, FetchesThatDoNotWaitKeepTheirOrderAndWidth) {
  // More than one batch holds, where the atomics are cheap.
  const int count = heap() == ROCSHMEM_MALLOC_HOST ? 5000 : 50;
  fetch_many_without_waiting<int>(heap(), count);
  fetch_many_without_waiting<long>(heap(), 50);
}

TEST_P(HostOpenShmem, ALockHasOneHolder) {
  const Symmetric<long> words(2, heap());
  if (me() == 0) rocshmem_set_lock(words.get());
  rocshmem_barrier_all();
  EXPECT_EQ(rocshmem_test_lock(words.get()), 1);
  rocshmem_barrier_all();
  if (me() == 0) rocshmem_clear_lock(words.get());
  count_under_lock(words.get(), 200);
  rocshmem_barrier_all();
  EXPECT_EQ(rocshmem_long_g(words.get() + 1, 0), 200 * pes());
}

TEST_P(HostOpenShmem, ReallocKeepsTheContentsAndTheNeighbours) {
  const std::vector<unsigned char> mine = pattern_bytes(me(), 200);
  void* block = rocshmem_malloc_with_hints(mine.size(), heap());
  const Symmetric<long> neighbour(100, heap());
  rocshmem_putmem(block, mine.data(), mine.size(), me());
  for (const std::size_t bytes : {1000, 3000000, 5000, 200}) {
    block = rocshmem_realloc(block, bytes);
    std::vector<unsigned char> theirs(mine.size());
    rocshmem_getmem(theirs.data(), block, theirs.size(), next_pe());
    EXPECT_EQ(theirs, pattern_bytes(next_pe(), theirs.size()));
    rocshmem_putmem(static_cast<char*>(block) + 200, std::vector(bytes, kGuard).data(), bytes - 200,
                    next_pe());
  }
  EXPECT_EQ(neighbour.values(), std::vector<long>(100));
  EXPECT_EQ(rocshmem_realloc(block, 0), nullptr);
  block = rocshmem_realloc(nullptr, 8);
  EXPECT_EQ(rocshmem_addr_accessible(block, next_pe()), 1);
  rocshmem_free(block);
}

TEST(HostBuffers, LocalOnesMayNotOverlap) {
  char buffer[100];
  EXPECT_EQ(rocshmem_buffer_register(buffer + 20, 30), ROCSHMEM_SUCCESS);
  EXPECT_EQ(rocshmem_buffer_register(buffer, 21), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_buffer_register(buffer + 49, 1), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_buffer_register(buffer, 20), ROCSHMEM_SUCCESS);
  EXPECT_EQ(rocshmem_buffer_register(buffer + 50, 50), ROCSHMEM_SUCCESS);
  EXPECT_EQ(rocshmem_buffer_register(nullptr, 1), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_buffer_unregister(buffer + 20), ROCSHMEM_SUCCESS);
  EXPECT_EQ(rocshmem_buffer_unregister(buffer + 20), ROCSHMEM_ERROR);
  EXPECT_EQ(rocshmem_buffer_register(buffer + 20, 0), ROCSHMEM_ERROR);
  rocshmem_buffer_unregister_all();
  EXPECT_EQ(rocshmem_buffer_unregister(buffer), ROCSHMEM_ERROR);
}

}  // namespace
