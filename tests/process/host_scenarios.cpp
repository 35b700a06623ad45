#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "scenario.hpp"

namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

void write_id(const Arguments& arguments) {
  rocshmem_uniqueid_t uid;
  rocshmem_get_uniqueid(&uid);
  std::ofstream(arguments.at(0)).write(reinterpret_cast<const char*>(uid.data()), uid.size());
}

// From the arguments FILE RANK SIZE if there are any, or else from the launcher.
void init(const Arguments& arguments, std::size_t first = 0) {
  if (arguments.size() == first) return rocshmem_init();
  rocshmem_uniqueid_t uid{};
  std::ifstream(arguments.at(first)).read(reinterpret_cast<char*>(uid.data()), uid.size());
  rocshmem_init_attr_t attr;
  rocshmem_set_attr_uniqueid_args(std::stoi(arguments.at(first + 1)),
                                  std::stoi(arguments.at(first + 2)), &uid, &attr);
  require(rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr) == ROCSHMEM_SUCCESS, "init_attr");
}

void hello(const Arguments& arguments) {
  require(rocshmem_my_pe() == -1 && rocshmem_n_pes() == -1, "no PE before init");
  init(arguments);
  greet();
  rocshmem_finalize();
}

auto entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

void cycles(const Arguments& arguments) {
  hello(arguments);
  const auto descriptors = entries("/proc/self/fd");
  for (int cycle = 0; cycle < 10; ++cycle) {
    init(arguments);
    int provided = 0;
    rocshmem_init_thread(ROCSHMEM_THREAD_SINGLE, &provided);
    require(provided == ROCSHMEM_THREAD_MULTIPLE, "thread level");
    rocshmem_finalize();
    rocshmem_barrier_all();
    rocshmem_finalize();
  }
  require(entries("/proc/self/fd") == descriptors, "descriptors are closed");
}

// PE 1 does the deed, while the others wait for it for ever.
void one_pe(const Arguments& arguments) {
  static int not_symmetric = 0;
  init(arguments, 1);
  auto* cell = static_cast<int*>(rocshmem_calloc(2, sizeof(int)));
  void* freed = rocshmem_malloc(1);
  rocshmem_free(freed);
  rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
  rocshmem_team_t alone = nullptr;
  rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, rocshmem_my_pe(), 1, 1, nullptr, 0, &alone);
  std::printf("unflushed %d\n", rocshmem_my_pe());
  rocshmem_barrier_all();
  const std::map<std::string, std::function<void()>> deeds{
      {"bad_pe", [&] { rocshmem_int_p(cell, 0, 7); }},
      {"negative_pe", [&] { rocshmem_ctx_int_atomic_inc(ROCSHMEM_CTX_DEFAULT, cell, -1); }},
      {"empty_to_bad_pe", [&] { rocshmem_putmem(cell, cell, 0, 7); }},
      {"not_symmetric", [&] { rocshmem_getmem(cell, &not_symmetric, sizeof(int), 0); }},
      {"wait_not_symmetric", [&] { rocshmem_int_wait_until(&not_symmetric, ROCSHMEM_CMP_EQ, 1); }},
      {"overrun", [&] { rocshmem_int_put(cell, cell, SIZE_MAX / 4 + 2, 0); }},
      {"null_buffer", [&] { rocshmem_int_put(cell, nullptr, 1, 0); }},
      {"misaligned", [&] { rocshmem_long_atomic_inc(reinterpret_cast<long*>(cell + 1), 0); }},
      {"bad_comparison", [&] { rocshmem_int_test(cell, 9, 0); }},
      {"bad_context", [&] { rocshmem_ctx_quiet(ROCSHMEM_CTX_INVALID); }},
      {"inner_free", [&] { rocshmem_free(cell + 1); }},
      {"foreign_free", [&] { rocshmem_free(&not_symmetric); }},
      {"double_free", [&] { rocshmem_free(freed); }},
      {"invalid_team",
       [&] { rocshmem_ctx_int_fcollect(ctx, ROCSHMEM_TEAM_INVALID, cell, cell, 1); }},
      {"destroyed_team", [&] { rocshmem_team_destroy(alone), rocshmem_barrier(alone); }},
      {"destroyed_twice", [&] { rocshmem_team_destroy(alone), rocshmem_team_destroy(alone); }},
      {"bad_root", [&] { rocshmem_broadcastmem_on_stream(alone, cell, cell, 4, 1, nullptr); }},
      {"negative_count", [&] { rocshmem_ctx_int_alltoall(ctx, alone, cell, cell + 1, -2); }},
      {"null_dest", [&] { rocshmem_ctx_int_broadcast(ctx, alone, nullptr, cell, 1, 0); }},
      {"null_source", [&] { rocshmem_alltoallmem_on_stream(alone, cell, nullptr, 4, nullptr); }},
      {"overlap", [&] { rocshmem_ctx_int_alltoall(ctx, alone, cell, cell, 1); }},
      {"reduce_overlap", [&] { rocshmem_ctx_int_sum_reduce(ctx, alone, cell + 1, cell, 2); }},
      {"local_dest", [&] { rocshmem_ctx_int_sum_reduce(ctx, alone, &not_symmetric, cell, 1); }},
      {"bad_stride", [&] { rocshmem_int_iput(cell, cell, 1, 0, 1, 0); }},
      {"bad_active_set",
       [&] { rocshmem_ctx_int_broadcast(ctx, cell, cell, 1, 0, 1, 1, 2, nullptr); }},
      {"other_active_set",
       [&] { rocshmem_ctx_int_broadcast(ctx, cell, cell, 1, 0, 0, 1, 2, nullptr); }},
      {"active_sets_at_once",
       [&] {
         const auto wait_for_root = [&] {
           rocshmem_ctx_int_broadcast(ctx, cell, cell, 1, 0, 0, 0, 3, nullptr);
         };
         std::thread other(wait_for_root);
         wait_for_root();
         other.join();
       }},
      {"bad_rank",
       [&] { rocshmem_team_create_ctx(alone, 0, &ctx), rocshmem_ctx_int_p(ctx, cell, 0, 1); }},
      {"stream_without_gpu", [&] { rocshmem_quiet_on_stream(cell); }},
      {"global_exit_0", [] { rocshmem_global_exit(0); }},
      {"global_exit_5", [] { rocshmem_global_exit(5); }},
      {"exit_0", [] { std::exit(0); }},
      {"exit_3", [] { std::exit(3); }},
      {"killed", [] { std::raise(SIGKILL); }},
      {"killed_after_fork", [] {
         if (fork() != 0) std::raise(SIGKILL);
         pause();  // Until the launcher ends it.
       }}};
  if (rocshmem_my_pe() == 1) deeds.at(arguments.at(0))();
  rocshmem_int_wait_until(cell, ROCSHMEM_CMP_EQ, 1);
}

void too_early(const Arguments& arguments) {
  int cell = 0;
  const std::map<std::string, std::function<void()>> calls{
      {"rocshmem_int_p", [&] { rocshmem_int_p(&cell, 0, 0); }},
      {"rocshmem_int_wait_until", [&] { rocshmem_int_wait_until(&cell, ROCSHMEM_CMP_EQ, 0); }},
      {"rocshmem_ptr", [&] { rocshmem_ptr(&cell, 0); }},
      {"rocshmem_malloc", [] { rocshmem_malloc(8); }},
      {"rocshmem_quiet", rocshmem_quiet},
      {"rocshmem_barrier_all", rocshmem_barrier_all},
      {"rocshmem_finalize", rocshmem_finalize}};
  if (arguments.size() > 1) {
    rocshmem_init();
    rocshmem_finalize();
  }
  calls.at(arguments.at(0))();
}

void count_teams(const Arguments& /*arguments*/) {
  rocshmem_init();
  int teams = 0;
  for (rocshmem_team_t team = nullptr;
       rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, 2, nullptr, 0, &team) == 0; ++teams) {
    rocshmem_barrier(team);
  }
  std::printf("%d teams\n", teams);
  rocshmem_finalize();
}

void no_finalize(const Arguments& /*arguments*/) {
  rocshmem_init();
  greet();
  if (rocshmem_my_pe() != 0) return;
  usleep(900000);
  std::puts("outlived the others");
}

void with_child(const Arguments& /*arguments*/) {
  rocshmem_init();
  require(std::system(R"("$HOST" hello)") == 0, "the child ran");
  rocshmem_finalize();
}

void slow_exit(const Arguments& /*arguments*/) {
  require(std::atexit([] {
            if (rocshmem_my_pe() == 0) usleep(100000);
            std::puts("handler ran");
          }) == 0,
          "atexit");
  rocshmem_init();
  if (rocshmem_my_pe() == 0) std::exit(3);
  rocshmem_barrier_all();
}

// Expects the smallest cap of any PE to be 4 MiB.
void fill_to_cap(const Arguments& /*arguments*/) {
  rocshmem_init();
  for (const long hints : {0L, ROCSHMEM_MALLOC_HOST}) {
    for (const std::size_t bytes : {3 * kMiB, 4 * kMiB}) {
      void* block = rocshmem_malloc_with_hints(bytes, hints);
      require(block != nullptr, "a block within the cap");
      require(rocshmem_malloc_with_hints(4 * kMiB - bytes + 1, hints) == nullptr,
              "null past the cap");
      rocshmem_free(block);
    }
  }
  greet();
  rocshmem_finalize();
}

// While PE 1 may map nothing more, growth succeeds on the others and has to be undone.
void one_pe_is_short(const Arguments& /*arguments*/) {
  rocshmem_init();
  const auto ask = [] { require(rocshmem_malloc(64 * kMiB) == nullptr, "null on every PE"); };
  rocshmem_my_pe() == 1 ? without_address_space(ask) : ask();
  require(rocshmem_calloc(64, kMiB) != nullptr, "the same size once there is room");
  greet();
  rocshmem_finalize();
}

}  // namespace

Scenarios scenarios() {
  return {{"hello", hello},
          {"with_child", with_child},
          {"slow_exit", slow_exit},
          {"write_id", write_id},
          {"cycles", cycles},
          {"one_pe", one_pe},
          {"too_early", too_early},
          {"count_teams", count_teams},
          {"no_finalize", no_finalize},
          {"fill_to_cap", fill_to_cap},
          {"one_pe_is_short", one_pe_is_short}};
}
