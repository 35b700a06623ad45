// Jobs that use the network: forced on one machine, and across two.
#include "shell.hpp"

namespace {

Outcome far(const std::string& arguments, const std::string& settings = "") {
  return sh(settings + R"( ROCSHMEM_BACKEND=ro "$ANYSHMEM" run )" + arguments);
}

TEST(Network, StartsAgainAndAgain) { expect_success(far(R"(-n 3 "$HOST" cycles)"), greetings(3)); }

TEST(Network, OneMachineOpensOnlyThePortsThatItNeeds) {
  expect_success(run(R"(-n 2 "$NETWORK" ports)"), {});
  expect_success(far(R"(-n 2 "$NETWORK" ports)", "env -u UCX_NET_DEVICES"),
                 Lines(2, "listens on 127.0.0.1"));
}

TEST(Network, ConnectionsOpenOnFirstUse) {
  expect_success(far(R"(-n 16 "$NETWORK" connections)"), {});
}

TEST(Network, ContextsCompleteIndependently) {
  expect_success(far(R"(-n 3 "$NETWORK" stalled_context)"), greetings(3));
}

TEST(Network, AFlagDoesNotWaitForTheReplyToItsData) {
  expect_success(far(R"(-n 3 "$NETWORK" signal_in_one_trip)"), greetings(3));
}

TEST(Network, APutDoesNotOvertakeALargeGet) {
  expect_success(far(R"(-n 2 "$NETWORK" put_after_large_get)"), {});
}

TEST(Network, APeThatDoesNotAnswerIsNamed) {
  const Outcome outcome =
      far(R"(-n 3 "$NETWORK" stalled_context for_ever)", "ROCSHMEM_NETWORK_TIMEOUT=1");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.errors,
              Contains(MatchesRegex("anyshmem: PE [01]: .*PE 2 on .+ has not answered for 1 s.*")));
}

TEST(Network, BackendsThatCannotServeAreRefused) {
  expect_one_line(sh(R"(ROCSHMEM_BACKEND=gda "$HOST" hello)"), 1,
                  "PE 0: .*: no backend lets the GPU drive the network yet; use ro");
  EXPECT_THAT(
      sh(R"(ROCSHMEM_BACKEND=ipc "$ANYSHMEM" run -n 3 "$IN_PAIRS" "$HOST" hello)").errors,
      Contains(HasSubstr("is ipc, but PE 0 on pair0 needs the network to reach PE 2 on pair1")));
}

TEST(Network, RanksThatAlternateBetweenMachinesWorkAndAreNamed) {
  const Outcome outcome = run(
      R"(-n 3 bash -c 'ROCSHMEM_BOOTSTRAP_HOSTID=host$((ROCSHMEM_RUN_PE % 2)) exec "$HOST" hello')");
  expect_one_line(outcome, 0,
                  "PE 2 on host0 needs the network to reach earlier PEs of its own machine.*");
  EXPECT_EQ(outcome.output, greetings(3));
}

TEST(Network, FailuresEndTheJobAsOnOneMachine) {
  const auto pe_1_does = [](const std::string& deed) {
    return far(R"(-n 3 "$HOST" one_pe )" + deed);
  };
  expect_one_line(pe_1_does("bad_pe"), 1, "PE 1: rocshmem_int_p: target PE 7 is outside 0 to 2");
  expect_one_line(pe_1_does("overrun"), 1,
                  "PE 1: rocshmem_int_put: .* run past the end of the symmetric heap");
  expect_one_line(pe_1_does("global_exit_5"), 5, "PE 1 called rocshmem_global_exit\\(5\\)");
  expect_one_line(pe_1_does("exit_3"), 3, "PE 1 exited with status 3 before rocshmem_finalize");
  expect_success(pe_1_does("global_exit_0"), {"unflushed 0", "unflushed 1", "unflushed 2"});
  EXPECT_THAT(pe_1_does("exit_0").errors,
              Contains(MatchesRegex("anyshmem: PE 1 on .+ exited without rocshmem_finalize.*")));
  EXPECT_THAT(pe_1_does("killed_after_fork").errors,
              Contains(MatchesRegex("anyshmem: PE 1 on .+ died.*")).Times(1));
}

TEST(Network, APeKilledAmidLargeTransfersIsNamed) {
  const Outcome outcome = far(R"(-n 3 "$NETWORK" killed_amid_transfers)");
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  EXPECT_THAT(outcome.errors, Each(MatchesRegex("anyshmem: PE 1 .*(died|killed).*")));
  EXPECT_THAT(outcome.errors, testing::Not(IsEmpty()));
}

TEST(Network, LeavingWithoutFinalizeHarmsNobodyWhoIsNotWaiting) {
  expect_success(far(R"(-n 2 "$HOST" no_finalize)"),
                 {"PE 0 of 2", "PE 1 of 2", "outlived the others"});
}

// The script has `on` and `launch`, and makes a unique id with `new_id FILE`.
class TwoMachines : public testing::Test {
 protected:
  void SetUp() override {
    const Outcome outcome = across("true");
    if (outcome.status == 77) GTEST_SKIP() << outcome.errors.at(0);
  }

  static Outcome across(const std::string& script) {
    setenv("SCRIPT",
           (R"(
      new_id() { on alpha "$HOST" write_id "$1"; }
      ports() { on alpha ss -Hltn src 10.9.0.1 | awk '{sub(/.*:/, "", $4); print $4}'; }
      # The ports of the connection over which alpha has sent most.
      busiest() {
        on alpha ss -HOtni dst 10.9.0.2 |
          sed -nE 's/.*1:([0-9]+) +10.9.0.2:([0-9]+) .* bytes_sent:([0-9]+).*/\3 sport \1 dport \2/p' |
          sort -n | tail -1 | cut -d' ' -f2-
      }
      await() { until eval "$1"; do sleep 0.05; done; }
      )" + script)
               .c_str(),
           1);
    return sh(
        R"(env -u UCX_NET_DEVICES -u ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME "$TWO_MACHINES" "$SCRIPT")");
  }
};

TEST_F(TwoMachines, StartFromTorchrunsEnvironmentAgainAndAgain) {
  expect_success(across(R"(launch "$HOST" cycles)"), greetings(4));
}

TEST_F(TwoMachines, StartFromTorchrunsEnvironmentWithUnequalShares) {
  expect_success(across(R"(export WORLD_SIZE=3 MASTER_ADDR=10.9.0.1
    for rank in 1 2; do RANK=$rank LOCAL_RANK=$((rank - 1)) LOCAL_WORLD_SIZE=2 on beta "$HOST" hello & done
    RANK=0 LOCAL_RANK=0 LOCAL_WORLD_SIZE=1 on alpha "$HOST" hello; wait)"),
                 greetings(3));
}

TEST_F(TwoMachines, StartFromAUniqueId) {
  expect_success(across(R"(new_id id
    on beta "$HOST" hello id 2 3 & on beta "$HOST" hello id 1 3 & on alpha "$HOST" hello id 0 3; wait)"),
                 greetings(3));
}

TEST_F(TwoMachines, StartFromMpirun) {
  if (std::getenv("MPIRUN") == nullptr) GTEST_SKIP() << "there is no mpirun";
  const std::string mpirun = R"(
    printf '#!/bin/bash\nexec ip netns exec beta unshare --uts bash -c "hostname beta; ${*:2}"\n' >agent; chmod +x agent
    OMPI_MCA_oob_tcp_if_include=wire OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=wire \
      on alpha "$MPIRUN" --mca plm_rsh_agent "$PWD/agent" --mca rtc ^hwloc --bind-to none -H 10.9.0.1:2,10.9.0.2:1 )";
  expect_success(across(mpirun + R"("$HOST" hello)"), greetings(3));
  expect_success(across(mpirun + R"("$MPI" halves)"),
                 {"PE 0 of 1", "PE 0 of 2", "PE 0 of 3", "PE 1 of 2", "PE 1 of 3", "PE 2 of 3"});
}

TEST_F(TwoMachines, APeThatNeverArrivesAndAWrongIdAreNamed) {
  const Outcome outcome = across(R"(export ROCSHMEM_BOOTSTRAP_TIMEOUT=2; new_id id; new_id other
    on beta "$HOST" hello other 1 3 & on beta "$HOST" hello id 2 3 & on alpha "$HOST" hello id 0 3; wait)");
  EXPECT_THAT(
      outcome.errors,
      testing::UnorderedElementsAre(
          MatchesRegex(
              "anyshmem: PE 0: .*: PE 1 did not call init in time.*or not with this unique id"),
          MatchesRegex("anyshmem: PE 1: .*: PE 0 at 10.9.0.1 did not call init in time.*or not "
                       "with this unique id"),
          MatchesRegex(
              "anyshmem: PE 2: .*: PE 0 at 10.9.0.1 says: PE 1 did not call init in time.*")));
}

TEST_F(TwoMachines, ADuplicateRankIsNamedWithBothHosts) {
  const Outcome outcome = across(R"(new_id id
    on alpha "$HOST" hello id 1 3 & on beta "$HOST" hello id 1 3 & on alpha "$HOST" hello id 0 3; wait)");
  EXPECT_THAT(
      outcome.errors,
      testing::AllOf(SizeIs(3), Each(MatchesRegex(".*two processes claim to be PE 1: PE 1 on "
                                                  "(alpha|beta), and PE 1 on (alpha|beta)"))));
}

TEST_F(TwoMachines, AnotherVersionIsNamed) {
  // A hello: the secret, which is bytes 40 to 55 of an id; the version; PE 1 of 2; and the host.
  const Outcome outcome =
      across(R"sh(new_id id; on alpha "$HOST" hello id 0 2 & await '[[ $(ports) ]]'
    { tail -c +41 id | head -c 16; printf '9.9\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0beta'; head -c 212 /dev/zero; } >hello
    on beta bash -c "exec 3<>/dev/tcp/10.9.0.1/$(ports); cat hello >&3; cat <&3 >/dev/null"; wait $!)sh");
  expect_one_line(
      outcome, 1,
      R"(PE 0: .*: PE 1 on beta uses AnySHMEM "9.9", and PE 0 on alpha uses "[0-9.]+")");
}

TEST_F(TwoMachines, StrangersAtAnyPortDoNoHarm) {
  const Outcome outcome = across(R"sh(
    pester() {
      for port in $(ports); do
        for bytes in 1 100 256 100000; do on beta bash -c "head -c $bytes /dev/urandom >/dev/tcp/10.9.0.1/$port" 2>/dev/null; done
        on beta bash -c "exec 3<>/dev/tcp/10.9.0.1/$port; touch $port; until [[ -e stop ]]; do sleep 0.05; done" &
        await "[[ -e $port ]]"
        echo pestered
      done
    }
    export WORLD_SIZE=2 LOCAL_WORLD_SIZE=1 MASTER_ADDR=10.9.0.1
    RANK=0 on alpha "$NETWORK" until_told & await '[[ $(ports) ]]'; pester
    RANK=1 on beta "$NETWORK" until_told & await '[[ -e running ]]'; pester
    sleep 0.2; touch stop; wait)sh");
  expect_success(outcome, {"PE 0 of 2", "PE 1 of 2", "pestered", "pestered"});
}

TEST_F(TwoMachines, AKilledPeIsNamedOnBoth) {
  const Outcome outcome = across(R"(launch "$HOST" one_pe killed 2>&1 | grep anyshmem:)");
  EXPECT_THAT(
      outcome.output,
      ElementsAre(
          "anyshmem: PE 1 on alpha died, so the job ends (seen by PE 0)",
          "anyshmem: from PE 0 on alpha: PE 1 on alpha died, so the job ends (seen by PE 0)"));
}

// PE 1 is in finalize while the others are still in the broadcast, which needs nothing more of it.
TEST_F(TwoMachines, ASlowConnectionIsWaitedFor) {
  expect_success(across(R"(launch "$NETWORK" broadcast_twice 100000 & await '[[ -e running ]]'
    sleep 0.2; rule="ipproto tcp $(busiest) blackhole"
    ip -n alpha rule add $rule && touch go; sleep 2.5; ip -n alpha rule del $rule; wait $!)"),
                 {});
}

// Large bodies have a connection of their own, whose failures UCX does not report.
TEST_F(TwoMachines, OneCutConnectionTimesOut) {
  const Outcome outcome = across(R"(export ROCSHMEM_NETWORK_TIMEOUT=1 ROCSHMEM_TIMEOUT=8
    launch "$NETWORK" broadcast_twice 2000000 & await '[[ -e running ]]'
    ip -n alpha rule add ipproto tcp $(busiest) blackhole; touch go; wait $!)");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.errors,
              Contains(MatchesRegex("anyshmem: PE 0: .*PE 2 on beta has not answered for 1 s.*")));
}

TEST_F(TwoMachines, ACutLinkEndsTheJobOnBoth) {
  const Outcome outcome =
      across(R"(export ROCSHMEM_REPORT_AFTER=60  # Its default ties with the link's timeout.
    launch "$NETWORK" until_told & await '[[ -e running ]]'
    ip -n beta link set wire down; wait $!)");
  EXPECT_EQ(outcome.status, 69);
  EXPECT_THAT(outcome.errors,
              testing::UnorderedElementsAre(
                  MatchesRegex("anyshmem: .*(link|connection) to PE [23] on beta .*"),
                  MatchesRegex("anyshmem: .*(link|connection) to PE [01] on alpha .*")));
}

}  // namespace
