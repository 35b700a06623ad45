// Kills at random moments, long lives, large numbers, and limits. $STRESS holds the scenarios.
#include <sys/prctl.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "../process/shell.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

unsigned long number_from(const char* variable, unsigned long by_default) {
  const char* text = std::getenv(variable);
  return text == nullptr ? by_default : std::stoul(text);
}

// What `list` still gives after it has had time to empty.
template <class List>
Lines once_settled(List list) {
  const Clock::time_point deadline = Clock::now() + 10s;
  while (!list().empty() && Clock::now() < deadline) std::this_thread::sleep_for(5ms);
  return list();
}

// The processes that a command left, which this one has adopted.
Lines orphans() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  Lines found;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const std::string pid = process.path().filename();
    if (std::isdigit(pid[0]) == 0) continue;
    const Lines status = read_lines(process.path() / "status");
    if (std::ranges::count(status, "PPid:\t" + std::to_string(getpid())) != 0) found.push_back(pid);
  }
  return found;
}

// Other programs use these folders too, so only the library's and UCX's names count.
std::set<std::string> shared_files() {
  std::set<std::string> files;
  for (const char* folder : {"/tmp", "/dev/shm"}) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      const std::string name = file.path().filename();
      if (name.starts_with("anyshmem-test-")) continue;
      if (name.starts_with("anyshmem") || name.starts_with("ucx")) files.insert(file.path());
    }
  }
  return files;
}

Lines sockets_of(const std::string& job) {
  Lines sockets = read_lines("/proc/net/unix");
  std::erase_if(sockets, [&](const std::string& line) {
    return line.find("@anyshmem-" + job) == std::string::npos;
  });
  return sockets;
}

// Each script prints "job NAME" unless no PE got that far, and "status N" of the process that it
// kills. A job's name is bytes 24 to 39 of its ticket.
std::string under_launcher(const std::string& kill, int pes, const std::string& then) {
  return R"sh(touch names; pe='echo job ${ROCSHMEM_RUN_TICKET:48:32} >>names; exec "$STRESS" killed "$@"'
    (launcher=$BASHPID; exec "$ANYSHMEM" run -n )sh" +
         std::to_string(pes) + R"( bash -c "$pe" pe )" + kill + ") & " + then +
         "; wait $!; echo status $?; sort -u names";
}

// With no launcher, only the time limit ends the wait for a PE that died before it called.
std::string by_unique_id(const std::string& kill, int pes, int victim) {
  return R"(export ROCSHMEM_BOOTSTRAP_TIMEOUT=1; "$HOST" write_id id; echo job $(od -An -tx1 -j24 -N16 id | tr -d ' '); pes=)" +
         std::to_string(pes) + R"(; for ((pe = 0; pe < pes; ++pe)); do "$STRESS" killed )" + kill +
         " 0 id $pe $pes & pids[pe]=$!; done; wait ${pids[" + std::to_string(victim) +
         "]}; echo status $?; wait";
}

std::string draw_kill(std::mt19937& random) {
  const Lines phases{"start", "init", "allocation", "collectives", "kernels", "finalize"};
  const std::string& phase = phases[random() % phases.size()];
  const bool is_far = random() % 3 == 0 && number_from("HAS_NETWORK", 0) != 0;
  // Spread evenly over the orders of magnitude, up to about as long as the phase takes.
  const double longest = (phase == "finalize" ? 2e3 : 1e4) * (is_far ? 10 : 1);
  const int delay = static_cast<int>(longest / std::pow(100, random() % 1000 / 1e3));
  const int pes = 2 + static_cast<int>(random() % 3);
  const int victim = static_cast<int>(random() % pes);
  const std::string kill = phase + " " + std::to_string(delay) + " " + std::to_string(victim);
  const std::string settings = is_far ? "export ROCSHMEM_BACKEND=ro; " : "";
  const unsigned way = random() % 3;
  if (way == 0) return settings + by_unique_id(kill, pes, victim);
  if (way == 1) return settings + under_launcher(kill + " 0", pes, "true");
  if (phase != "start") return settings + under_launcher(kill + " $launcher", pes, "true");
  return settings + under_launcher("collectives 0 nobody", pes,
                                   "sleep " + std::to_string(delay / 1e6) + "; kill -9 $!");
}

// KILL_SEED and KILLS vary the run.
TEST(Kills, AtRandomMomentsLeaveNoHangAndNothingBehind) {
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  std::mt19937 random(number_from("KILL_SEED", 1));
  for (unsigned long left = number_from("KILLS", 20); left != 0 && !HasFailure(); --left) {
    const std::string script = draw_kill(random);
    SCOPED_TRACE(script);
    const std::set<std::string> files = shared_files();
    const Clock::time_point start = Clock::now();
    const Outcome outcome = sh("mkdir tmp; export TMPDIR=$PWD/tmp; " + script + "; ls tmp");
    EXPECT_LT(Clock::now() - start, 30s) << "The scenario's own alarm must not be what ends it";
    EXPECT_THAT(outcome.output, Contains("status 137")) << testing::PrintToString(outcome.errors);
    // UCX logs to standard output if it is connecting to a PE just as that dies.
    EXPECT_THAT(outcome.output,
                Each(MatchesRegex("status [0-9]+|job [0-9a-f]{32}|.* UCX +(ERROR|WARN) .*")));

    const Lines processes = once_settled(orphans);
    EXPECT_THAT(processes, IsEmpty());
    for (const std::string& line : outcome.output) {
      if (!line.starts_with("job ")) continue;
      EXPECT_THAT(sockets_of(line.substr(4)), IsEmpty());
    }
    EXPECT_THAT(once_settled([&] {
                  Lines added;
                  std::ranges::set_difference(shared_files(), files, std::back_inserter(added));
                  return added;
                }),
                IsEmpty());
    for (const std::string& pid : processes) kill(std::stoi(pid), SIGKILL);
  }
}

// CYCLES overrides their number.
void expect_flat(const std::string& settings, int cycles, const std::string& work) {
  const Outcome outcome = sh(settings + R"( "$ANYSHMEM" run -n 2 "$STRESS" cycles )" +
                             std::to_string(number_from("CYCLES", cycles)) + " " + work);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, IsEmpty());
  EXPECT_THAT(outcome.output, SizeIs(2));
  for (const std::string& line : outcome.output) {
    SCOPED_TRACE("descriptors, threads, mappings and resident KiB grew by " + line);
    long descriptors = -1, threads = -1, mappings = 0, resident_kib = 0;
    std::istringstream(line) >> descriptors >> threads >> mappings >> resident_kib;
    EXPECT_EQ(descriptors, 0);
    EXPECT_EQ(threads, 0);
    // The C library may yet add an arena or a cached stack, and what they hold varies by a
    // megabyte.
    EXPECT_LE(mappings, 8);
    EXPECT_LE(resident_kib, 3072);
  }
}

TEST(Cycles, OfHostCallsLeaveEverythingFlat) { expect_flat("", 100, ""); }
TEST(Cycles, WithKernelsLeaveEverythingFlat) { expect_flat("", 100, "kernels"); }
TEST(EmulatedCycles, LeaveEverythingFlat) {
  expect_flat("ROCSHMEM_EMULATE_GPU=1 ROCSHMEM_MAX_NUM_TEAMS=1", 20, "kernels");
}
TEST(NetworkCycles, LeaveEverythingFlat) { expect_flat("ROCSHMEM_BACKEND=ro", 20, "kernels"); }

TEST(Numbers, AHundredThousandBlocksLiveAtOnce) {
  expect_success(run(R"(-n 2 "$STRESS" many_blocks)"), greetings(2));
}

TEST(Numbers, TeamsWorkUpToTheLimitAndAfterARefusal) {
  const Outcome outcome = run(R"(-n 2 "$STRESS" many_teams)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, greetings(2));
}

TEST(Limits, OnPesInAJob) {
  expect_one_line(sh(R"("$HOST" write_id id; "$HOST" hello id 4096 4097)"), 1,
                  "PE [0-9]+: rocshmem_init_attr: a job has 1 to 4096 PEs, not 4097");
}

TEST(Limits, OnPesOnAMachine) {
  const Outcome outcome = sh(R"("$STRESS" crowd 513)");
  EXPECT_THAT(outcome.output, ElementsAre("status 1"));
  EXPECT_THAT(outcome.errors, Contains(HasSubstr("a machine has at most 512 PEs, not 513")));
}

TEST(Limits, OnPesWithGpus) {
  const Outcome outcome = sh(R"(ROCSHMEM_EMULATE_GPU=1 "$STRESS" crowd 65)");
  expect_one_line(outcome, 0,
                  "PE [0-9]+: rocshmem_init_attr: a machine has at most 64 PEs with GPUs, not 65");
  EXPECT_THAT(outcome.output, ElementsAre("status 1"));
}

TEST(Limits, OnTheHeapAndOnAlignment) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"8 $((1 << 50))",
       "1125899906842624 bytes: the heap can hold at most [0-9]+ bytes, which is .*"},
      {"$((1 << 31)) 8", "8 bytes: the largest alignment is [0-9]+"}};
  for (const auto& [arguments, line] : cases) {
    const Outcome outcome = run(R"(-n 2 "$STRESS" too_much )" + arguments);
    expect_one_line(outcome, 0, "rocshmem_align: cannot allocate " + line);
    EXPECT_EQ(outcome.output, greetings(2));
  }
}

}  // namespace
