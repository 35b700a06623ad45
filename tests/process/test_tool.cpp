// The anyshmem command.
#include <set>

#include "shell.hpp"

namespace {

// Shell text that waits until each of two PEs has written its file.
const std::string kAwaitPids = "until [ -s pid0 ] && [ -s pid1 ]; do sleep 0.01; done; ";
const std::string kListSurvivors =
    "for p in $(cat pid*); do [ ! -e /proc/$p ] || echo $p survived; done";

TEST(Run, PassesArgumentsOnUntouched) {
  expect_success(run(R"(-np 1 -- printf '%s\n' -n '$(false)' 'a  b' --help '' '[x,y]')"),
                 {"", "$(false)", "--help", "-n", "[x,y]", "a  b"});
}

TEST(Run, KeepsLinesWhole) {
  const Outcome outcome = run(
      R"(-n 4 bash -c 'for i in {1..200}; do for j in {1..30}; do printf $ROCSHMEM_RUN_PE; done; echo; done
                                               head -c 200000 /dev/zero | tr "\0" $ROCSHMEM_RUN_PE')");
  EXPECT_THAT(outcome.output, SizeIs(4 * 201));
  for (const std::string& line : outcome.output) {
    EXPECT_TRUE(line == std::string(30, line[0]) || line == std::string(200000, line[0]))
        << line.substr(0, 80);
  }
}

TEST(Run, GivesInputToPe0Alone) {
  expect_success(
      sh(R"(echo word | "$ANYSHMEM" run -n 2 bash -c 'read w; echo $ROCSHMEM_RUN_PE:$w')"),
      {"0:word", "1:"});
}

TEST(Run, GivesEachPeItsOwnCoresUnlessToldNotTo) {
  const std::string cores = " -n 2 grep Cpus_allowed_list /proc/self/status";
  const auto distinct = [](const Outcome& outcome) {
    return std::set(outcome.output.begin(), outcome.output.end()).size();
  };
  EXPECT_EQ(distinct(run(cores)), sh("nproc").output == Lines{"1"} ? 1U : 2U);
  EXPECT_EQ(distinct(run("--no-bind" + cores)), 1U);
}

TEST(Run, ReturnsTheFirstFailureAndStopsTheRest) {
  const Outcome outcome =
      run(R"(-n 3 bash -c '[ $ROCSHMEM_RUN_PE = 2 ] && exit 7; trap "" TERM; sleep 50; exit 9')");
  expect_one_line(outcome, 7, "PE 2 exited with status 7, so the others were stopped");
}

TEST(Run, PassesSignalsOn) {
  const Outcome outcome = sh(
      R"("$ANYSHMEM" run -n 2 bash -c 'trap "echo USR1; echo \$\$ >pid\$ROCSHMEM_RUN_PE" USR1; trap "echo TERM; exit 4" TERM
                                  echo $$ >pid$ROCSHMEM_RUN_PE; for i in {1..500}; do sleep 0.02; done' & )" +
      kAwaitPids + "rm pid*; kill -USR1 $!; " + kAwaitPids + "kill $!; wait $!");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.output, ElementsAre("TERM", "TERM", "USR1", "USR1"));
}

TEST(Run, LeavesNoProcessBehind) {
  expect_success(
      run(R"(-n 2 bash -c 'setsid sleep 50 & echo $! >pid$ROCSHMEM_RUN_PE'; )" + kListSurvivors),
      {});
}

TEST(Run, LeavesNoProcessBehindEvenWhenItIsKilled) {
  // The pipe closes when the last of the launcher's processes has gone.
  const Outcome outcome = sh(
      R"({ "$ANYSHMEM" run -n 2 bash -c 'setsid sleep 50 & echo $! $$ >pid$ROCSHMEM_RUN_PE; wait' & )" +
      kAwaitPids + "kill -KILL $!; } | cat; " + kListSurvivors);
  EXPECT_THAT(outcome.output, IsEmpty());
}

TEST(Run, EndsWhenItsReaderGoesAndFailsWhenItsDiskIsFull) {
  EXPECT_THAT(run("-n 2 yes | head -n 1").output, ElementsAre("y"));
  expect_one_line(run("-n 1 echo lost >/dev/full"), 1,
                  "cannot write the job's output: No space left on device");
}

TEST(Run, AStalledReaderDoesNotKeepItFromSignals) {
  const Outcome outcome =
      sh(R"(mkfifo stalled; exec 3<>stalled
    "$ANYSHMEM" run -n 2 bash -c 'echo $$ >pid$ROCSHMEM_RUN_PE; exec yes' >stalled & )" +
         kAwaitPids + "sleep 0.1; kill $!; wait $!; echo $?; " + kListSurvivors);
  EXPECT_THAT(outcome.output, ElementsAre("143"));
}

TEST(Run, ASlowReaderLosesNothing) {
  expect_success(run("-n 3 seq 200000 | { sleep 1; wc -l; }"), {"600000"});
}

TEST(Run, RefusesBadCommandLines) {
  expect_one_line(run("-n 2"), 1, "run needs a program.*");
  expect_one_line(run("-n 4 no-such-program"), 127, "cannot find \"no-such-program\"");
  expect_one_line(sh(R"(touch here; "$ANYSHMEM" run -n 4 here)"), 127,
                  "cannot find \"here\" on PATH; put ./ before it");
  for (const char* count : {"0", "513", "two"}) {
    const Outcome outcome = run(std::string("-n ") + count + " true");
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.errors, Contains(HasSubstr(count)));
  }
}

TEST(Info, SaysWhatWasBuiltAndFoundAndChecksTheSettings) {
  const Outcome outcome = sh(R"(ROCSHMEM_HEAP_SIZE=3X "$ANYSHMEM" info)");
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("  CPU target +(yes|no) \\(.*\\)")));
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("  Cores +" + sh("nproc").output.at(0))));
  expect_one_line(outcome, 1, "ROCSHMEM_HEAP_SIZE=\"3X\": .*");
}

TEST(Bench, PrintsATableAndWritesJsonAndAChart) {
  const Outcome outcome = sh(R"("$ANYSHMEM" bench --suite HOST --quick --rounds 1 --json out.json \
    --charts new/charts && cat out.json new/charts/host.svg)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("fetch-add +8 +[0-9.e-]+ .* [0-9]+%")));
  EXPECT_THAT(outcome.output, Contains(HasSubstr("\"operation\": \"ping-pong\"")));
  EXPECT_THAT(outcome.output, Contains(HasSubstr("\"floor\": [")));
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("<text .*>ping-pong</text>")));
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("<circle .* cx=\"[0-9]+\" .*")));
  EXPECT_THAT(sh(R"("$ANYSHMEM" bench --suite host --quick --rounds 1 --only nothing)").errors,
              Contains("anyshmem: no operation's name holds \"nothing\""));
}

TEST(Bench, TakesSizesAndNumbersOfPes) {
  const Outcome outcome =
      sh(R"("$ANYSHMEM" bench --suite host --quick --rounds 1 --only get -n 2,3 --sizes 77,3KiB)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("get +77 .*")).Times(2));
  EXPECT_THAT(outcome.output, Contains(MatchesRegex("get +3072 .*")).Times(2));
  EXPECT_THAT(outcome.output, Contains(HasSubstr("host suite, 3 PEs")));
  EXPECT_THAT(sh(R"("$ANYSHMEM" bench --sizes 2G)").errors, Contains(HasSubstr("not in range")));
}

}  // namespace
