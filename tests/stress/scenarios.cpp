// The programs that the stress tests start.
#include <hip/hip_runtime.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "../process/scenario.hpp"

namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

void init_by_id(const rocshmem_uniqueid_t& id, int pe, int pes) {
  rocshmem_uniqueid_t copy = id;
  rocshmem_init_attr_t attr;
  rocshmem_set_attr_uniqueid_args(pe, pes, &copy, &attr);
  require(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr) == ROCSHMEM_SUCCESS, "init_attr");
}

__global__ void add_and_meet(long* word) {
  rocshmem_long_atomic_inc(word, (rocshmem_my_pe() + 1) % rocshmem_n_pes());
  __syncthreads();
  rocshmem_barrier_all_wg();
}

void run_kernel(long* word) {
  hipLaunchKernelGGL(add_and_meet, 1, 8, 0, nullptr, word);
  require(hipDeviceSynchronize() == hipSuccess, "the kernel ran");
}

void sum_in_new_team(long* word) {
  rocshmem_team_t team = ROCSHMEM_TEAM_INVALID;
  rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, rocshmem_n_pes(), nullptr, 0, &team);
  require(rocshmem_ctx_long_sum_reduce(ROCSHMEM_CTX_DEFAULT, team, word + 1, word, 1) == 0,
          "reduce");
  rocshmem_team_destroy(team);
}

// Over TCP, a put this large opens a connection of its own. The block is for finalize to free.
void put_in_bulk(bool puts) {
  auto* block = static_cast<char*>(rocshmem_calloc(3, kMiB));
  require(block != nullptr, "calloc");
  if (puts) rocshmem_putmem(block + kMiB, block, kMiB, (rocshmem_my_pe() + 1) % rocshmem_n_pes());
}

long* two_words() { return static_cast<long*>(rocshmem_calloc(2, sizeof(long))); }

// PHASE MICROSECONDS KILLER TARGET [ID_FILE PE PES]. So long after PE KILLER enters the phase, it
// kills process TARGET, or itself if that is 0. Phases that can be repeated go on for ever.
void killed(const Arguments& arguments) {
  const bool has_id = arguments.size() > 4;
  const char* pe = has_id ? arguments.at(5).c_str() : std::getenv("ROCSHMEM_RUN_PE");
  const bool is_killer = pe != nullptr && arguments.at(2) == pe;
  const auto enter = [&](const char* phase) {
    if (arguments[0] == phase && is_killer) {
      std::thread([delay = std::stoi(arguments[1]), target = std::stoi(arguments.at(3))] {
        usleep(delay);
        kill(target == 0 ? getpid() : target, SIGKILL);
      }).detach();
    }
    return arguments[0] == phase;
  };
  if (enter("start") && is_killer) pause();

  enter("init");
  if (has_id) {
    rocshmem_uniqueid_t id{};
    std::ifstream(arguments[4]).read(reinterpret_cast<char*>(id.data()), id.size());
    init_by_id(id, std::stoi(arguments[5]), std::stoi(arguments.at(6)));
  } else {
    rocshmem_init();
  }
  long* word = two_words();
  put_in_bulk(true);
  if (enter("allocation")) {
    for (std::size_t i = 0;; ++i) rocshmem_free(rocshmem_malloc((1 + i % 256) * kMiB));
  }
  if (enter("collectives")) {
    for (;;) sum_in_new_team(word);
  }
  if (enter("kernels")) {
    for (;;) run_kernel(word);
  }
  enter("finalize");
  rocshmem_finalize();
  if (is_killer) pause();
}

struct Holdings {
  long descriptors = entries("/proc/self/fd");
  long threads = entries("/proc/self/task");
  long mappings = 0;
  long resident_kib = 0;

  Holdings() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) ++mappings;
    malloc_trim(0);  // Freed memory that the C library keeps is no leak.
    std::ifstream("/proc/self/statm") >> resident_kib >> resident_kib;
    resident_kib *= getpagesize() / 1024;
  }

  static long entries(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  }
};

// CYCLES [kernels]. Prints by how much each of the holdings grew, once caches had filled.
void cycles(const Arguments& arguments) {
  const auto cycle = [&](int times) {
    for (int i = 0; i < times; ++i) {
      rocshmem_init();
      long* word = two_words();
      put_in_bulk(rocshmem_my_pe() == 0 || i % 2 == 0);
      sum_in_new_team(word);
      if (arguments.size() > 1) run_kernel(word);
      rocshmem_finalize();
    }
    usleep(20000);  // A thread is listed for a moment after it is joined.
    return Holdings();
  };
  const Holdings before = cycle(5);
  const Holdings after = cycle(std::stoi(arguments.at(0)));
  std::printf("%ld %ld %ld %ld\n", after.descriptors - before.descriptors,
              after.threads - before.threads, after.mappings - before.mappings,
              after.resident_kib - before.resident_kib);
}

#ifdef __CUDACC__
// The library's kernels go with their context.
void after_reset(const Arguments& /*arguments*/) {
  for (int i = 0; i < 3; ++i) {
    require(cudaFree(nullptr) == cudaSuccess, "a new context");
    rocshmem_init();
    long* word = two_words();
    rocshmem_long_atomic_inc(word, (rocshmem_my_pe() + 1) % rocshmem_n_pes());
    rocshmem_barrier_all_on_stream(nullptr);
    run_kernel(word);
    rocshmem_barrier_all();
    require(rocshmem_long_g(word, rocshmem_my_pe()) == 1 + 8, "the host's and the kernel's sum");
    rocshmem_finalize();
    require(cudaDeviceReset() == cudaSuccess, "the reset");
  }
}
#endif

// Each block gets its index from the previous PE, which it keeps only if no two overlap.
void many_blocks(const Arguments& /*arguments*/) {
  rocshmem_init();
  const int next = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  std::vector<long*> blocks(100000);
  const auto allocate = [&](std::size_t i, std::size_t alignment) {
    blocks[i] = static_cast<long*>(rocshmem_align(alignment, 8 + i % 300));
    require(blocks[i] != nullptr && reinterpret_cast<std::uintptr_t>(blocks[i]) % alignment == 0,
            "align");
    rocshmem_long_p(blocks[i], i, next);
  };
  for (std::size_t i = 0; i < blocks.size(); ++i) allocate(i, 8);
  for (std::size_t i = 0; i < blocks.size(); i += 10) rocshmem_free(blocks[i]);
  for (std::size_t i = 0; i < blocks.size(); i += 10) allocate(i, 512);
  rocshmem_barrier_all();
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    require(rocshmem_long_g(blocks[i], rocshmem_my_pe()) == static_cast<long>(i),
            "a block's index");
  }
  greet();
  rocshmem_finalize();
}

// Fills the default limit, uses every team, and gives the status of one split more.
void many_teams(const Arguments& /*arguments*/) {
  rocshmem_init();
  const int pes = rocshmem_n_pes();
  const auto split = [&](rocshmem_team_t& team) {
    return rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, pes, nullptr, 0, &team);
  };
  std::vector<rocshmem_team_t> teams(1024);
  for (rocshmem_team_t& team : teams) require(split(team) == 0, "a split within the limit");
  rocshmem_team_t extra = ROCSHMEM_TEAM_WORLD;
  require(split(extra) == -1 && extra == ROCSHMEM_TEAM_INVALID, "no team past the limit");
  rocshmem_team_destroy(teams[500]);
  require(split(teams[500]) == 0, "a split once there is room");
  long* sum = two_words();
  for (long i = 0; i < static_cast<long>(teams.size()); ++i) {
    rocshmem_ctx_long_sum_reduce(ROCSHMEM_CTX_DEFAULT, teams[i], sum, &i, 1);
    require(rocshmem_long_g(sum, rocshmem_my_pe()) == i * pes, "a team's sum");
  }
  greet();
  rocshmem_finalize();
}

// PES. Forks a job, which is far quicker than starting as many programs, and prints its statuses.
void crowd(const Arguments& arguments) {
  const int pes = std::stoi(arguments.at(0));
  rocshmem_uniqueid_t id;
  rocshmem_get_uniqueid(&id);
  for (int pe = 0; pe < pes; ++pe) {
    if (fork() != 0) continue;
    alarm(60);
    init_by_id(id, pe, pes);
    return rocshmem_finalize();
  }
  std::set<int> statuses;
  for (int status = 0; wait(&status) > 0;) {
    statuses.insert(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
  for (const int status : statuses) std::printf("status %d\n", status);
}

// ALIGNMENT BYTES.
void too_much(const Arguments& arguments) {
  rocshmem_init();
  require(rocshmem_align(std::stoul(arguments.at(0)), std::stoul(arguments.at(1))) == nullptr,
          "null");
  greet();
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() {
  Scenarios all{{"killed", killed},         {"cycles", cycles}, {"many_blocks", many_blocks},
                {"many_teams", many_teams}, {"crowd", crowd},   {"too_much", too_much}};
#ifdef __CUDACC__
  all.emplace("after_reset", after_reset);
#endif
  return all;
}
