// Bad input and dead PEs: one line for the job, and its status.
#include "shell.hpp"

namespace {

Outcome pe_1_does(const std::string& deed) { return run(R"(-n 3 "$HOST" one_pe )" + deed); }

TEST(Failing, ABadArgumentNamesTheCallThePeAndTheValue) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {"bad_pe", "rocshmem_int_p: target PE 7 is outside 0 to 2"},
      {"negative_pe", "rocshmem_ctx_int_atomic_inc: target PE -1 is outside 0 to 2"},
      {"empty_to_bad_pe", "rocshmem_putmem: target PE 7 is outside 0 to 2"},
      {"not_symmetric", "rocshmem_getmem: address 0x[0-9a-f]+ is not symmetric.*"},
      {"wait_not_symmetric", "rocshmem_int_wait_until: address 0x[0-9a-f]+ is not symmetric.*"},
      {"overrun",
       "rocshmem_int_put: [0-9]+ bytes at 0x[0-9a-f]+ run past the end of the symmetric heap"},
      {"null_buffer", "rocshmem_int_put: the local buffer of 4 bytes is null"},
      {"misaligned", "rocshmem_long_atomic_inc: address 0x[0-9a-f]+4 is not aligned to 8 bytes"},
      {"bad_comparison", "rocshmem_int_test: comparison 9 is none of .*"},
      {"bad_context", "rocshmem_ctx_quiet: the context is ROCSHMEM_CTX_INVALID"},
      {"invalid_team", "rocshmem_ctx_int_fcollect: the team is ROCSHMEM_TEAM_INVALID"},
      {"destroyed_team", "rocshmem_barrier: team 0x[0-9a-f]+ was destroyed.*"},
      {"destroyed_twice", "rocshmem_team_destroy: team 0x[0-9a-f]+ was destroyed.*"},
      {"bad_root", "rocshmem_broadcastmem_on_stream: root 1 is outside the team's ranks, 0 to 0"},
      {"negative_count", "rocshmem_ctx_int_alltoall: count -2 is negative"},
      {"null_dest", "rocshmem_ctx_int_broadcast: dest is null"},
      {"null_source", "rocshmem_alltoallmem_on_stream: source is null"},
      {"overlap", "rocshmem_ctx_int_alltoall: dest 0x[0-9a-f]+ overlaps source.*"},
      {"reduce_overlap", "rocshmem_ctx_int_sum_reduce: dest 0x[0-9a-f]+ overlaps source.*"},
      {"local_dest", "rocshmem_ctx_int_sum_reduce: address 0x[0-9a-f]+ is not symmetric.*"},
      {"bad_stride", "rocshmem_int_iput: stride 0 is less than 1"},
      {"bad_active_set", "rocshmem_ctx_int_broadcast: the active set .* is not within PEs 0 to 2"},
      {"other_active_set", "rocshmem_ctx_int_broadcast: the active set .* does not hold this PE"},
      {"active_sets_at_once",
       "rocshmem_ctx_int_broadcast: another thread of this PE is in a collective on an active set"},
      {"bad_rank",
       "rocshmem_ctx_int_p: target PE 1 is outside 0 to 0, the ranks of the context's team"},
      {"stream_without_gpu",
       "rocshmem_quiet_on_stream: the stream is not null, but this PE had no GPU.*"},
      {"inner_free",
       "rocshmem_free: 0x[0-9a-f]+ is not a block of the symmetric heap: it is 4 bytes into the "
       "one at 0x.*"},
      {"foreign_free",
       "rocshmem_free: 0x[0-9a-f]+ is not a block of the symmetric heap: it did not come from "
       "rocshmem_malloc"},
      {"double_free", "rocshmem_free: 0x[0-9a-f]+ was already freed.*"}};
  for (const auto& [deed, line] : cases) expect_one_line(pe_1_does(deed), 1, "PE 1: " + line);
}

TEST(Failing, ACallOutsideInitAndFinalize) {
  for (const std::string call :
       {"rocshmem_int_p", "rocshmem_int_wait_until", "rocshmem_ptr", "rocshmem_malloc",
        "rocshmem_quiet", "rocshmem_barrier_all", "rocshmem_finalize"}) {
    for (const char* when : {"", " after"}) {
      expect_one_line(
          sh(R"("$HOST" too_early )" + call + when), 1,
          "PE 0: " + call + ": called before rocshmem_init, or after rocshmem_finalize");
    }
  }
}

TEST(Failing, AMalformedSettingGivesOneLineForTheJob) {
  expect_one_line(sh(R"(ROCSHMEM_HEAP_SIZE=lots "$ANYSHMEM" run -n 4 "$HOST" hello)"), 1,
                  "PE [0-3]: rocshmem_init: ROCSHMEM_HEAP_SIZE=\"lots\": expected a size.*");
}

TEST(Memory, TheCapOnTeamsIsExact) {
  const auto count = [](const std::string& cap) {
    return sh("ROCSHMEM_MAX_NUM_TEAMS=" + cap + R"( "$ANYSHMEM" run -n 2 "$HOST" count_teams)");
  };
  for (const std::string cap : {"0", "40", "4096"}) {
    const Outcome outcome = count(cap);
    EXPECT_EQ(outcome.output, Lines(2, cap + " teams"));
    expect_one_line(
        outcome, 0,
        "rocshmem_team_split_strided: no team can be made: its members have used up their " + cap +
            " teams.*ROCSHMEM_MAX_NUM_TEAMS.*");
  }
  expect_one_line(count("4097"), 1,
                  "PE [01]: rocshmem_init: ROCSHMEM_MAX_NUM_TEAMS=.*: the most is 4096");
}

TEST(Failing, GlobalExitEndsEveryPeWithItsStatusAndOutput) {
  const Lines all_output{"unflushed 0", "unflushed 1", "unflushed 2"};
  expect_success(pe_1_does("global_exit_0"), all_output);
  const Outcome outcome = pe_1_does("global_exit_5");
  expect_one_line(outcome, 5, "PE 1 called rocshmem_global_exit\\(5\\)");
  EXPECT_EQ(outcome.output, all_output);
}

TEST(Failing, APeThatExitsEndsTheJob) {
  expect_one_line(pe_1_does("exit_3"), 3, "PE 1 exited with status 3 before rocshmem_finalize");
}

TEST(Failing, APeThatExitsFinishesItsHandlers) {
  const Outcome outcome = run(R"(-n 2 "$HOST" slow_exit)");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output, ElementsAre("handler ran"));
}

TEST(Failing, APeThatIsKilledEndsTheJobWithItsOwnStatus) {
  for (const char* deed : {"killed", "killed_after_fork"}) {
    const Outcome outcome = pe_1_does(deed);
    EXPECT_EQ(outcome.status, 137);
    EXPECT_THAT(outcome.errors,
                ElementsAre(HasSubstr("PE 1 died"), HasSubstr("PE 1 was killed by signal 9")));
  }
}

TEST(Failing, LeavingWithoutFinalizeHarmsNobodyWhoIsNotWaiting) {
  expect_success(run(R"(-n 2 "$HOST" no_finalize)"),
                 {"PE 0 of 2", "PE 1 of 2", "outlived the others"});
}

TEST(Memory, TheSmallestCapOfAnyPeHolds) {
  for (const char* emulate : {"0", "1"}) {
    const Outcome outcome = run(
        R"(-n 2 bash -c 'ROCSHMEM_HEAP_SIZE=$((8 - 4 * ROCSHMEM_RUN_PE))M ROCSHMEM_EMULATE_GPU=$0 exec "$HOST" fill_to_cap' )" +
        std::string(emulate));
    EXPECT_EQ(outcome.output, greetings(2));
    EXPECT_THAT(outcome.errors,
                testing::AllOf(SizeIs(4), Each(HasSubstr("ROCSHMEM_HEAP_SIZE leaves room for"))));
  }
}

TEST(Memory, WhatOnePeCannotHaveNoneGets) {
  const Outcome outcome = run(R"(-n 3 "$HOST" one_pe_is_short)");
  expect_one_line(outcome, 0, "rocshmem_malloc: cannot allocate 67108864 bytes: on PE 1, .*");
  EXPECT_EQ(outcome.output, greetings(3));
}

}  // namespace
