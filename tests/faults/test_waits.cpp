// Long waits: their report, their timeout, and those that cannot end.
#include "cases.hpp"

namespace {

const std::string kFor = ", for [0-9.]+ s: ";
const std::string kAt = " at 0x[0-9a-f]+";
const std::string kTimedOut = R"(a wait has lasted 1 s \(ROCSHMEM_TIMEOUT\), so the job ends)";
const std::string kIdle = ": in no long wait of this library";
const std::string kInFirstGroup = R"( in work-group \(0, 0, 0\))";
const std::string kBarrier = "rocshmem_barrier_all on ROCSHMEM_TEAM_WORLD: ";
const std::string kKernelBarrier =
    "rocshmem_ctx_barrier_wg on ROCSHMEM_TEAM_WORLD" + kInFirstGroup + ": ";
const std::string kFinalize = "rocshmem_finalize on ROCSHMEM_TEAM_WORLD: ";

const Start kImpatient{"ROCSHMEM_TIMEOUT=1"};
const Start kFarAndImpatient{"ROCSHMEM_TIMEOUT=1 ROCSHMEM_BACKEND=ro"};

TEST(Waits, ATimeoutShowsWhoWaitsForWhat) {
  expect_all(
      kImpatient,
      {
          {"5 barrier hang set:-3:2,wait:-4 barrier",
           1,
           {kTimedOut, "PE 1" + kIdle,
            "PE 2" + kFor + "rocshmem_long_wait_until: sees -3 and wants < -4" + kAt,
            "PEs 0, 3, 4" + kFor + kBarrier + "PEs 1, 2 have not arrived"}},
          {"6 hang odd_barrier hang odd_barrier hang",
           1,
           {kTimedOut,
            "PEs 1, 3" + kFor + "rocshmem_barrier on the team of PEs 1, 3, 5: PE 5 has not arrived",
            "PEs 0, 2, 4, 5" + kIdle}},
          {"4 sum:1 sum:1 sum:1 hang",
           1,
           {kTimedOut, "PE 3" + kIdle,
            "PEs 0-2" + kFor +
                "rocshmem_ctx_long_sum_reduce on ROCSHMEM_TEAM_WORLD: PE 3 has not arrived"}},
          {"3 hang hang broadcast:1:1",
           1,
           {kTimedOut,
            "PE 2" + kFor +
                "rocshmem_ctx_long_broadcast on ROCSHMEM_TEAM_WORLD: the root, PE 1, has not "
                "arrived",
            "PEs 0, 1" + kIdle}},
          {"1 wait_any",
           1,
           {kTimedOut,
            "PE 0" + kFor + "rocshmem_float_wait_until_any: sees 0 and wants == 2.5" + kAt}},
          {"2 lock,barrier,hang barrier,lock",
           1,
           {kTimedOut, "PE 0" + kIdle,
            "PE 1" + kFor + "rocshmem_set_lock: is number 1 in line for the lock" + kAt}},
      });
}

TEST(Waits, AStoppedPeIsNamed) {
  expect_among(
      kImpatient,
      {{"2 stop barrier",
        1,
        {kTimedOut, "PE 0: no response.*", "PE 1" + kFor + kBarrier + "PE 0 has not arrived"}}});
}

TEST(Waits, TimeInWhichTheJobWasStoppedDoesNotCount) {
  const Outcome outcome = sh(
      "touch begun; " + kImpatient.settings +
      R"sh( "$ANYSHMEM" run -n 2 bash -c 'echo $$ >>pids; exec "$DEEDS" passed,barrier passed,nap:1900,barrier' >begun &
    until [ "$(wc -l <begun)" = 2 ]; do sleep 0.01; done
    sleep 0.1; kill -STOP $(cat pids); sleep 1.4; kill -CONT $(cat pids); wait $!)sh");
  expect_success(outcome, {});
}

TEST(Waits, ALongOneIsReportedOnceAndGoesOn) {
  const std::string job = "4 nap:1800,barrier,passed barrier";
  expect_all({"ROCSHMEM_REPORT_AFTER=500ms"},
             {{job,
               0,
               {"a wait has lasted 0.5 s, and goes on.*", "PE 0" + kIdle,
                "PEs 1-3" + kFor + kBarrier + "PE 0 has not arrived"},
               {"passed"}}});
  expect_all({"ROCSHMEM_REPORT_AFTER=300ms ROCSHMEM_DEBUG_LEVEL=error"},
             {{"2 nap:700,barrier barrier", 0}});
}

// The timeout would say otherwise, if they took longer.
const Start kWithinTwoSeconds{"ROCSHMEM_TIMEOUT=2"};

TEST(Waits, ForAPeThatHasLeftEndTheJob) {
  const std::string exited = "PE 1 exited without rocshmem_finalize, and PE 0 is still waiting";
  const std::string finalizes = "PE 1 is in rocshmem_finalize, and PE 0 is still waiting";
  expect_among(
      kWithinTwoSeconds,
      {
          {"3 barrier exit hang",
           1,
           {exited, "PE 1: exited without rocshmem_finalize",
            "PE 0" + kFor + kBarrier + "PEs 1, 2 have not arrived"}},
          {"2 nothing exit", 1, {exited, "PE 0" + kFor + kFinalize + "PE 1 has not arrived"}},
          {"3 wait:0 exit wait:0", 1, {exited}},
          {"2 set_later:20000,wait:-5 exit", 1, {exited}},
          {"3 wait:0 nothing wait:0",
           1,
           {finalizes, "PE 1" + kFor + kFinalize + "PEs 0, 2 have not arrived"}},
          {"3 copy_broadcast:1:1 nothing hang", 1, {finalizes}},
          {"3 wait:0 die:9 barrier", 137, {"PE 1 died.*", "PE 1 was killed by signal 9.*"}},
          {"3 wait:0 die:11 barrier", 139, {"PE 1 died.*", "PE 1 was killed by signal 11.*"}},
          {"2 nap:300,global_exit:5 nap:100,linger:900,die:9", 137, {"PE 1 died.*"}},
          {"2 nap:300,fail:5 nap:100,linger:900,die:9", 137, {"PE 1 died.*"}},
      });
}

TEST(Waits, ForWhoeverMayStillComeGoOn) {
  expect_all({},
             {
                 {"3 wait:0,passed nothing nap:2000,set:-1:0", 0, {}, {"passed"}},
                 {"3 wait:0,passed,exit exit nap:2000,set:-1:0,exit", 0, {}, {"passed"}},
                 {"2 set_later:2000,wait:0,passed nothing", 0, {}, {"passed"}},
                 {"11 relay:3 relay:3 relay:3 relay:3 relay:3 relay:3 relay:3 relay:3 relay:3 "
                  "relay:3 nothing",
                  0},
                 {"3 nap:600,barrier,exit barrier,nap:1600,exit", 0},
                 {"4 nothing odd_barrier nothing nap:2000,odd_barrier,passed", 0, {}, {"passed"}},
             });
}

TEST(Waits, UnderMpirunEndToo) {
  if (std::getenv("MPIRUN") == nullptr) GTEST_SKIP() << "there is no mpirun";
  // It gives the status of the PE that it sees end first, which may be the killed one's witness.
  const std::string launcher =
      R"(bash -c '"$MPIRUN" -n "$0" "$@"; exit $(($? == 69 ? 137 : $?))' )";
  expect_among(
      {kWithinTwoSeconds.settings, "", launcher},
      {
          {"2 wait:0 nothing", 1, {"PE 1 is in rocshmem_finalize, and PE 0 is still waiting"}},
          {"2 kernel_wait:0,finish die:9", 137, {"PE 1 died.*"}},
      });
}

TEST(Waits, WithNoLauncherEndToo) {
  const std::string launcher = R"(bash -c 'for ((pe = 0; pe < $0; ++pe)); do
    RANK=$pe LOCAL_RANK=$pe WORLD_SIZE=$0 LOCAL_WORLD_SIZE=$0 MASTER_ADDR=127.0.0.1 MASTER_PORT=$$ "$@" & first=${first:-$!}
    done; wait $first; status=$?; wait; exit $status' )";
  expect_among({kWithinTwoSeconds.settings, "", launcher},
               {
                   {"2 kernel_barrier,finish exit",
                    1,
                    {"PE 1 exited without rocshmem_finalize, and PE 0 is still waiting"}},
                   {"2 kernel_barrier,finish die:11", 69, {"PE 1 died.*"}},
               });
}

// PE 1 comes only once PE 0 has timed out.
const std::vector<Case> kTimedCases{
    {"2 timed_wait:1300,set:-1:1,timed_wait:20000 timed_wait:20000,set:-1:0",
     0,
     {},
     {"status 0", "status 0", "status 2"}},
    {"2 timed_barrier:1300,timed_barrier:0,set:-1:1,timed_barrier:20000,sum:1 "
     "timed_wait:20000,barrier,sum:1",
     0,
     {},
     {"status 0", "status 0", "status 2", "status 2"}},
};
const std::vector<Case> kTimedKernelCases{
    {"2 kernel_timed_wait:1300,set:-1:1,kernel_timed_wait:20000 timed_wait:20000,set:-1:0",
     0,
     {},
     {"status 0", "status 0.00", "status 2.00"}},
    {"2 "
     "kernel_timed_barrier:1300,kernel_timed_barrier:0,set:-1:1,kernel_timed_barrier:20000,kernel_"
     "sum "
     "timed_wait:20000,kernel_barrier,kernel_sum",
     0,
     {},
     {"status 0", "status 0.00", "status 2.00", "status 2.00"}},
};

TEST(Waits, TimedOnesGiveAStatusAndOutlastTheTimeout) { expect_all(kImpatient, kTimedCases); }

TEST(Waits, ABarrierThatHasTimedOutMustBeFinished) {
  const std::string open = "a barrier on ROCSHMEM_TEAM_WORLD has timed out and is still open.*";
  expect_all(
      {},
      {{"2 timed_barrier:1,sum:1 hang",
        1,
        {"PE 0: rocshmem_ctx_long_sum_reduce: " + open},
        {"status 2"}},
       {"2 kernel_timed_barrier:1 hang", 1, {"PE 0: rocshmem_finalize: " + open}, {"status 2.00"}},
       {"2 timed_barrier:-5 hang", 1, {"PE 0: rocshmem_finalize: " + open}, {"status 2"}}});
}

TEST(KernelWaits, ATimeoutShowsTheWorkGroupAndTheCall) {
  const std::string sees = ": sees 0 and wants < -4" + kAt;
  expect_all(kImpatient,
             {
                 {"3 kernel_barrier,finish kernel_wait:-4,finish kernel_barrier,finish",
                  1,
                  {kTimedOut,
                   "PE 1" + kFor + R"(rocshmem_long_wait_until in work-group \(3, 0, 0\))" + sees,
                   "PEs 0, 2" + kFor + kKernelBarrier + "PE 1 has not arrived"}},
                 {"1 kernel_wait:-4:32,finish",
                  1,
                  {kTimedOut,
                   "PE 0" + kFor + "rocshmem_long_wait_until in work-group .* and others" + sees}},
                 {"4 hang kernel_barrier:1,finish hang",
                  1,
                  {kTimedOut,
                   "PE 1" + kFor + "rocshmem_ctx_barrier_wg on the team of PEs 1, 3" +
                       kInFirstGroup + ": PE 3 has not arrived",
                   "PEs 0, 2, 3" + kIdle}},
                 {"2 kernel_sum,finish barrier",
                  1,
                  {kTimedOut,
                   "PE 0" + kFor + "rocshmem_ctx_long_sum_reduce_wg on ROCSHMEM_TEAM_WORLD" +
                       kInFirstGroup + ": PE 1 has not arrived",
                   "PE 1" + kFor + kBarrier + "PE 0 has not arrived"}},
                 {"2 stream_wait:5,finish stream_broadcast:0,finish",
                  1,
                  {kTimedOut,
                   "PE 0" + kFor + "rocshmem_signal_wait_until_on_stream" + kInFirstGroup +
                       ": sees 0 and wants == 5.*",
                   "PE 1" + kFor +
                       "a broadcast on a stream on ROCSHMEM_TEAM_WORLD.*: the root, PE 0, has not "
                       "arrived"}},
             });
}

TEST(KernelWaits, ForAPeThatHasLeftEndTheJob) {
  const std::string finalizes = "PE 1 is in rocshmem_finalize, and PE 0 is still waiting";
  expect_among(kWithinTwoSeconds,
               {
                   {"3 kernel_barrier,finish nothing hang",
                    1,
                    {finalizes, "PE 0" + kFor + kKernelBarrier + "PEs 1, 2 have not arrived"}},
                   {"3 kernel_wait:0 nothing kernel_wait:0,finish", 1, {finalizes}},
                   {"2 wait:0 nothing", 1, {finalizes}},
                   {"3 kernel_wait:0,finish exit kernel_wait:0,finish",
                    1,
                    {"PE 1 exited without rocshmem_finalize, and PE 0 is still waiting"}},
                   {"2 kernel_barrier,finish kernel_wait:0,nap:300,die:9", 137, {"PE 1 died.*"}},
                   {"2 kernel_barrier,finish nap:300,die:11", 139, {"PE 1 died.*"}},
               });
}

TEST(KernelWaits, AHostMayWaitForItsOwnKernel) {
  expect_all(
      {},
      {{"2 kernel_set_later:2000,wait:0,passed nothing", 0, {}, {"passed"}},
       {"2 kernel_set_later:900,wait:0,finish,set:0:0,kernel_set_later:1800,wait:0,passed nothing",
        0,
        {},
        {"passed"}},
       {"2 kernel_barrier,finish,exit", 0}});
}

TEST(KernelWaits, TimedOnesGiveAStatusAndOutlastTheTimeout) {
  expect_all(kImpatient, kTimedKernelCases);
}

TEST(Cuda, AKilledJobLeavesNothingOnTheGpuAndNoDaemon) {
  const Outcome outcome = sh(R"sh(
    used() { nvidia-smi --query-gpu=memory.used --format=csv,noheader; }
    before=$(used)
    CUDA_VISIBLE_DEVICES=0 "$ANYSHMEM" run -n 2 bash -c 'echo $CUDA_MPS_PIPE_DIRECTORY >folder; cat $CUDA_MPS_PIPE_DIRECTORY/*.pid >daemon
      exec "$DEEDS" kernel_barrier,finish kernel_wait:0,nap:300,die:9'
    echo status $?
    [ -s daemon ] || echo no daemon
    ls -d $(cat folder) /proc/$(cat daemon) 2>/dev/null
    for try in $(seq 50); do [ "$(used)" = "$before" ] && exit; sleep 0.1; done
    echo "$before, and now $(used)")sh");
  EXPECT_THAT(outcome.output, ElementsAre("status 137"));
}

TEST(FarWaits, ATimeoutShowsEveryMachine) {
  expect_among(
      {kImpatient.settings, R"("$IN_PAIRS")"},
      {
          {"6 barrier barrier barrier wait:0 barrier",
           1,
           {kTimedOut, "PE 3" + kFor + "rocshmem_long_wait_until: sees 0.*",
            "PEs 0-2, 4, 5" + kFor + kBarrier + "PE 3 has not arrived"}},
          {"4 hang hang hang wait:0",
           1,
           {kTimedOut, "PE 3" + kFor + "rocshmem_long_wait_until: sees 0.*", "PEs 0-2" + kIdle}},
          {"3 nap:300,get:2 hang stop",
           1,
           {kTimedOut, "PE 0" + kFor + "rocshmem_long_g: PE 2 has not answered"}},
          {"3 stop hang wait:0",
           1,
           {kTimedOut, "PE 2" + kFor + "rocshmem_long_wait_until: sees 0.*",
            "PEs 0, 1: unknown.*"}},
      });
}

TEST(FarWaits, ALongOneIsReportedOnceForTheJob) {
  expect_all({"ROCSHMEM_REPORT_AFTER=800ms ROCSHMEM_BACKEND=ro"},
             {{"3 barrier nap:2600,barrier barrier",
               0,
               {"a wait has lasted 0.8 s.*", "PE 1" + kIdle,
                "PEs 0, 2" + kFor + kBarrier + "PE 1 has not arrived"}},
              {"3 wait:0,passed nap:100 nap:600,set:-1:0", 0, {}, {"passed"}}});
}

TEST(FarWaits, ForAPeThatHasLeftEndTheJob) {
  expect_among({"ROCSHMEM_TIMEOUT=2 ROCSHMEM_BACKEND=ro"},
               {
                   {"3 wait:0 nothing wait:0",
                    1,
                    {"PE 1 on .* is in rocshmem_finalize, and PE 0 is still waiting"}},
                   {"3 nothing copy_broadcast:1:0 hang",
                    1,
                    {"PE 0 on .* is in rocshmem_finalize, and PE 1 is still waiting"}},
                   {"2 exit wait:0",
                    1,
                    {"PE 0 on .* exited without rocshmem_finalize, and PE 1 is still waiting"}},
               });
}

TEST(FarWaits, ForWhoeverMayStillComeGoOn) {
  expect_all({"ROCSHMEM_BACKEND=ro"},
             {{"3 wait:0,passed,exit exit nap:2000,set:-1:0,nap:100,exit", 0, {}, {"passed"}},
              {"3 nothing wait:0,passed nap:2000,set:-1:1", 0, {}, {"passed"}}});
}

TEST(FarWaits, TimedOnesGiveAStatus) { expect_all(kFarAndImpatient, kTimedCases); }

TEST(FarKernelWaits, ATimeoutShowsTheCall) {
  expect_among(kFarAndImpatient,
               {
                   {"3 kernel_barrier,finish hang kernel_barrier,finish",
                    1,
                    {kTimedOut, "PEs 0, 2" + kFor + kKernelBarrier + "PE 1 has not arrived"}},
                   {"2 nap:300,kernel_get:1,finish stop",
                    1,
                    {kTimedOut, "PE 0" + kFor + "a get in a kernel: PE 1 has not answered"}},
               });
}

TEST(FarKernelWaits, ForAPeThatHasLeftEndTheJob) {
  expect_among({"ROCSHMEM_TIMEOUT=2 ROCSHMEM_BACKEND=ro"},
               {{"2 nothing kernel_barrier,finish",
                 1,
                 {"PE 0 on .* is in rocshmem_finalize, and PE 1 is still waiting"}}});
}

TEST(FarKernelWaits, TimedOnesGiveAStatus) { expect_all(kFarAndImpatient, kTimedKernelCases); }

}  // namespace
