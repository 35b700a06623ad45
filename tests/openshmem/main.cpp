// The first failure ends the job, since the other PEs would wait for it.
#include <unistd.h>

#include "support.hpp"

namespace {

class JobListener : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "PE %d FAILED at %s:%d\n%s\n", me(), result.file_name(),
                 result.line_number(), result.message());
    shmem_global_exit(1);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override { shmem_barrier_all(); }
};

}  // namespace

int main(int argc, char** argv) {
  alarm(300);  // Bounds every wait.
  testing::InitGoogleTest(&argc, argv);
  shmem_init();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (me() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new JobListener);
  const int status = RUN_ALL_TESTS();
  shmem_finalize();
  return status;
}
