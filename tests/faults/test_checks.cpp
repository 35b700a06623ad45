// Checked mode.
#include "cases.hpp"

namespace {

const Start kChecked{"ROCSHMEM_CHECK=1"};
const std::string kOverrun =
    " bytes at 0x[0-9a-f]+ run [0-9]+ past the end of their block, which has 8192 bytes at "
    "0x[0-9a-f]+";
const std::string kFreed =
    "address 0x[0-9a-f]+ is in no live block: it was freed, or never allocated";
const std::string kInUse = "another collective on ROCSHMEM_TEAM_WORLD is under way on this PE.*";

TEST(Checks, FindTheHostsFaults) {
  expect_all(kChecked,
             {
                 {"1 put:0:1024,put:1023:1,iget:341:4,sum:1024,passed", 0, {}, {"passed"}},
                 {"1 put:1:1024", 1, {"PE 0: rocshmem_long_put: 8192" + kOverrun}},
                 {"1 iget:342:4", 1, {"PE 0: rocshmem_long_iget: 8216" + kOverrun}},
                 {"1 add_freed", 1, {"PE 0: rocshmem_long_atomic_add: " + kFreed}},
                 {"2 fcollect:600 hang", 1, {"PE 0: rocshmem_ctx_long_fcollect: 9600" + kOverrun}},
                 {"1 stream_put:9000:0", 1, {"PE 0: rocshmem_putmem_on_stream: 9000" + kOverrun}},
                 {"2 two_barriers hang", 1, {"PE 0: rocshmem_barrier_all: " + kInUse}},
             });
}

TEST(Checks, AreOffByDefault) { expect_all({}, {{"1 put:1:1024,add_freed", 0}}); }

// A GPU's need the macro and not the setting.
Start for_kernels() { return is_on_gpu() ? Start{} : kChecked; }

TEST(KernelChecks, FindBadRanges) {
  expect_all(
      for_kernels(),
      {
          {"2 "
           "checked_access:0,checked_broadcast:1016,checked_tile:32,checked_barriers:1,finish,"
           "passed",
           0,
           {},
           {"passed", "passed"}},
          {"1 checked_access:1", 1, {"PE 0: rocshmem_long_put_wg: 8192" + kOverrun}},
          {"1 checked_access:2", 1, {"PE 0: rocshmem_long_atomic_inc: " + kFreed}},
          {"1 checked_access:3",
           1,
           {"PE 0: rocshmem_long_atomic_inc: address 0x[0-9a-f]+ is not symmetric.*"}},
          {"1 checked_access:4",
           1,
           {"PE 0: rocshmem_long_atomic_inc: target PE 9 is outside 0 to 0"}},
          {"1 checked_access:5",
           1,
           {"PE 0: rocshmem_long_atomic_inc: address 0x[0-9a-f]+4 is not aligned to 8 bytes"}},
          {"1 checked_broadcast:1017",
           1,
           {"PE 0: rocshmem_ctx_long_broadcast_wg: 8136" + kOverrun}},
          {"1 checked_tile:33", 1, {"PE 0: rocshmem_tile_put_wg: 8256" + kOverrun}},
      });
}

TEST(KernelChecks, FindThreadsThatDisagree) {
  const std::string in = ": the threads of the call disagree in ";
  expect_all(
      for_kernels(),
      {
          {"1 checked_disagree:0",
           1,
           {"PE 0: rocshmem_long_put_wg" + in +
            "the size in bytes: one passes 72, and the first 64"}},
          {"1 checked_disagree:1",
           1,
           {"PE 0: rocshmem_long_get_wave" + in +
            "dest: one passes 0x[0-9a-f]+8, and the first 0x[0-9a-f]+0"}},
          {"1 checked_disagree:2",
           1,
           {"PE 0: rocshmem_long_put_wg" + in + "the PE: one passes -1, and the first 0"}},
          {"1 checked_disagree:3", 1, {"PE 0: rocshmem_ctx_barrier_wg" + in + "the team: .*"}},
      });
}

TEST(KernelChecks, FindTwoCollectivesOnOneTeam) {
  expect_all(kChecked,
             {
                 {"2 checked_barriers:2 hang", 1, {"PE 0: rocshmem_barrier_all_wg: " + kInUse}},
                 {"2 stream_barrier,stream_barrier hang",
                  1,
                  {"PE 0: a collective on a stream: " + kInUse}},
                 {"2 kernel_timed_barrier:1,checked_barriers:1 hang",
                  1,
                  {"PE 0: rocshmem_barrier_all_wg: .* is still open.*"},
                  {"status 2.00"}},
             });
}

TEST(Checks, ASecondFailingThreadWaitsUntilTheFirstIsHeard) {
  const std::string with_a_full_pipe = R"(bash -c '{ head -c 65536 /dev/zero; "$@"; } 2>&1 |
    { sleep 0.2; tr -d "\0" >&2; }; exit $PIPESTATUS' )";
  expect_all({kChecked.settings, "", with_a_full_pipe},
             {{"1 checked_access:1", 1, {"PE 0: rocshmem_long_put_wg: 8192" + kOverrun}}});
}

TEST(FarKernelChecks, FindAnOverrunBeforeItIsSent) {
  expect_among({for_kernels().settings + " ROCSHMEM_BACKEND=ro"},
               {{"2 hang checked_access:1", 1, {"PE 1: rocshmem_long_put_wg: 8192" + kOverrun}}});
}

}  // namespace
