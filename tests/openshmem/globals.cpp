// Global and static variables as symmetric objects.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support.hpp"

namespace {

long initialised = 42;
alignas(4096) char large[64 << 20];

TEST(Globals, KeepTheirInitialValues) {
  EXPECT_EQ(shmem_long_g(&initialised, next_pe()), 42);
  EXPECT_EQ(shmem_addr_accessible(&initialised, next_pe()), 1);
  const long on_stack = 0;
  EXPECT_EQ(shmem_addr_accessible(&on_stack, next_pe()), 0);
  EXPECT_EQ(shmem_ptr(&initialised, me()), &initialised);
}

TEST(Globals, TakeMemoryOnlyWhereTheyAreUsed) {
  shmem_char_p(&large[sizeof large - 1], 'x', next_pe());
  shmem_barrier_all();
  EXPECT_EQ(large[sizeof large - 1], 'x');
  std::vector<unsigned char> is_resident(sizeof large / 2 / getpagesize());
  ASSERT_EQ(mincore(&large[sizeof large / 4], sizeof large / 2, is_resident.data()), 0);
  EXPECT_EQ(std::ranges::count(is_resident, 0), std::ssize(is_resident));
}

TEST(Globals, LoseNoAtomicUpdate) {
  static unsigned long total;
  for (int i = 0; i < 1000; ++i) shmem_atomic_add(&total, me() + 1, 0);
  shmem_barrier_all();
  EXPECT_EQ(shmem_atomic_fetch(&total, 0), 500U * pes() * (pes() + 1));
}

TEST(Globals, AForkedChildHasItsOwn) {
  static volatile int value;
  value = 1;
  std::array<int, 2> parent_has_written{};
  ASSERT_EQ(pipe(parent_has_written.data()), 0);
  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    const bool is_as_it_was =
        read(parent_has_written[0], &byte, 1) == 1 && value == 1 && initialised == 42;
    value = 3;
    _exit(is_as_it_was ? 0 : 1);
  }
  value = 2;
  ASSERT_EQ(write(parent_has_written[1], "", 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  for (const int end : parent_has_written) close(end);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(value, 2);
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(const_cast<int*>(&value), next_pe()), 2);
}

TEST(Globals, OutliveTheJob) {
  static int value;
  shmem_int_p(&value, me() + 1, next_pe());
  const int expected = previous_pe() + 1;
  shmem_finalize();
  int is_running = 1;
  shmem_query_initialized(&is_running);
  const int kept = value;
  value = -kept;
  shmem_init();
  EXPECT_EQ(is_running, 0);
  EXPECT_EQ(kept, expected);
  EXPECT_EQ(shmem_int_g(&value, next_pe()), -me() - 1);
}

}  // namespace
