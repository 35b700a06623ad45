// Runs every test on every PE. The first failure ends the job, since the others would wait for it.
#include <unistd.h>

#include <cstdio>

#include "support.hpp"

namespace {

// Bounds every wait in a test.
constexpr unsigned kSecondsPerTest = 180;

class JobListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    alarm(kSecondsPerTest);
    std::fflush(stdout);
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "PE %d FAILED at %s:%d\n%s\n", me(), result.file_name(),
                 result.line_number(), result.message());
    rocshmem_global_exit(1);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override { rocshmem_barrier_all(); }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  rocshmem_init();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (me() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new JobListener);
  const int status = RUN_ALL_TESTS();
  rocshmem_finalize();
  return testing::UnitTest::GetInstance()->test_to_run_count() == 0 ? 1 : status;
}
