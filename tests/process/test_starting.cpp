// Every way of starting a job.
#include "shell.hpp"

namespace {

// Starts a process for each "RANK SIZE" with one unique id, and prints their statuses.
Outcome by_unique_id(const std::string& scenario, const Lines& members,
                     const std::string& settings = "") {
  std::string script = R"("$HOST" write_id id; )";
  for (const std::string& member : members) {
    script.append("(")
        .append(settings)
        .append(" \"$HOST\" ")
        .append(scenario)
        .append(" id ")
        .append(member);
    script.append("; echo status $?) & ");
  }
  return sh(script + "wait");
}

TEST(Starting, Alone) { expect_success(sh(R"("$HOST" hello)"), greetings(1)); }

TEST(Starting, FarMorePesThanCores) {
  expect_success(run(R"(-n 70 "$HOST" hello)"), greetings(70));
}

TEST(Starting, AgainAndAgainAndNested) {
  expect_success(run(R"(-n 3 "$HOST" cycles)"), greetings(3));
}

TEST(Starting, InASmallAddressSpace) {
  expect_success(sh(R"(ulimit -v 1000000; "$HOST" hello)"), greetings(1));
}

TEST(Starting, UnderAFileSizeLimit) {
  expect_success(sh(R"(ulimit -f 100000; "$HOST" hello)"), greetings(1));
}

TEST(Starting, AProgramThatAPeStartsIsAJobOfItsOwn) {
  expect_success(run(R"(-n 2 "$HOST" with_child)"), {"PE 0 of 1", "PE 0 of 1"});
}

TEST(Starting, APeThatExitsBeforeInitEndsTheJob) {
  for (const std::string gone : {"0", "1"}) {
    expect_one_line(
        run(R"(-n 2 bash -c '[ $ROCSHMEM_RUN_PE = $0 ] || exec "$HOST" hello' )" + gone), 1,
        "PE [01]: rocshmem_init: PE " + gone + " exited without calling init");
  }
}

TEST(Starting, FromTorchrunsEnvironment) {
  expect_success(sh(R"(export WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 MASTER_ADDR=localhost MASTER_PORT=$$
    RANK=1 "$HOST" cycles & RANK=0 "$HOST" cycles; wait)"),
                 greetings(2));
}

TEST(Starting, FromAUniqueId) {
  expect_success(by_unique_id("cycles", {"1 2", "0 2"}),
                 {"PE 0 of 2", "PE 1 of 2", "status 0", "status 0"});
}

TEST(Starting, AUniqueIdJobEndsWhenAPeDies) {
  const Outcome outcome = by_unique_id("one_pe killed", {"0 3", "1 3", "2 3"});
  EXPECT_THAT(outcome.output,
              ElementsAre("status 137", "status 69", "status 69", "unflushed 0", "unflushed 2"));
  EXPECT_THAT(outcome.errors, Contains(HasSubstr("anyshmem: PE 1 died")).Times(1));
}

TEST(Starting, MembersThatDisagreeAreNamed) {
  const std::string soon = "ROCSHMEM_BOOTSTRAP_TIMEOUT=2s";
  EXPECT_THAT(by_unique_id("hello", {"0 2", "1 3"}).errors,
              Contains(HasSubstr("PE 1 expects 3 PEs, and PE 0 expects 2")));
  EXPECT_THAT(by_unique_id("hello", {"0 3", "1 3", "1 3"}).errors,
              Contains(HasSubstr("two processes claim to be PE 1")));
  EXPECT_THAT(by_unique_id("hello", {"0 4", "2 4"}, soon).errors,
              Contains(HasSubstr("PEs 1, 3 did not call init in time")));
  EXPECT_THAT(by_unique_id("hello", {"1 2"}, soon).errors,
              Contains(HasSubstr("PE 0 did not call init in time")));
  EXPECT_THAT(by_unique_id("hello", {"2 2"}).errors,
              Contains(HasSubstr("rank 2 is outside a job of 2 PEs")));
  EXPECT_THAT(by_unique_id("hello", {"0 4097"}).errors,
              Contains(HasSubstr("a job has 1 to 4096 PEs, not 4097")));
  expect_one_line(sh(R"("$HOST" hello /dev/zero 0 1)"), 1,
                  "PE 0: rocshmem_init_attr: the unique id did not come from .*");
}

TEST(Starting, AHolderOfTheWrongSecretIsDroppedAndTheJobGoesOn) {
  // The secret is bytes 40 to 55 of an id.
  const Outcome outcome = sh(R"(
    "$HOST" write_id id; cp id forged; printf 'not the secret!!' | dd of=forged bs=1 seek=40 conv=notrunc status=none
    "$HOST" hello id 0 2 &
    "$HOST" hello forged 1 2; echo forger $?
    "$HOST" hello id 1 2; wait)");
  EXPECT_THAT(outcome.output, ElementsAre("PE 0 of 2", "PE 1 of 2", "forger 69"));
}

TEST(Starting, ALauncherWithoutPmixIsRefused) {
  expect_one_line(sh(R"(PMI_SIZE=4 "$HOST" hello)"), 1,
                  "PE 0: rocshmem_init: PMI_SIZE=4 shows a launcher without PMIx.*");
}

Outcome mpirun(const std::string& arguments) { return sh("\"$MPIRUN\" " + arguments); }

TEST(Mpirun, StartsAProgramThatHasNoMpi) {
  for (const int pes : {1, 2, 8}) {
    expect_success(mpirun("-n " + std::to_string(pes) + R"( "$HOST" cycles)"), greetings(pes));
  }
}

TEST(Mpirun, CommunicatorsMakeSeparateJobs) {
  expect_success(mpirun(R"(-n 3 "$MPI" halves)"),
                 {"PE 0 of 1", "PE 0 of 2", "PE 0 of 3", "PE 1 of 2", "PE 1 of 3", "PE 2 of 3"});
}

TEST(Mpirun, MpiMayStartAfterInitAndEndBeforeFinalize) {
  expect_success(mpirun(R"(-n 2 "$MPI" mpi_second)"), greetings(2));
}

TEST(Mpirun, GlobalExitGivesItsStatus) {
  EXPECT_EQ(mpirun(R"(-n 3 "$HOST" one_pe global_exit_5)").status, 5);
  EXPECT_EQ(mpirun(R"(-n 3 "$HOST" one_pe global_exit_0)").status, 0);
}

}  // namespace
