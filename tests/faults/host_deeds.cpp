#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "deeds.hpp"

namespace {

using Them = const Props&;

void nap(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

Deeds of_processes() {
  return {
      {"nothing", [](Them, int, int) {}},
      {"passed", [](Them, int, int) { say("passed"); }},
      {"nap", [](Them, int milliseconds, int) { nap(milliseconds); }},
      {"hang", [](Them, int, int) { nap(30000); }},
      {"exit", [](Them, int, int) { std::exit(0); }},
      {"fail", [](Them, int status, int) { std::exit(status); }},
      {"global_exit", [](Them, int status, int) { rocshmem_global_exit(status); }},
      // A child that no fork handler sees keeps the PE's files open, as a GPU's driver does.
      {"linger",
       [](Them, int milliseconds, int) {
         if (_Fork() != 0) return;
         nap(milliseconds);
         _exit(0);
       }},
      {"stop", [](Them, int, int) { std::raise(SIGSTOP); }},
      {"die",
       [](Them, int signal, int) {
         const rlimit no_core{};
         setrlimit(RLIMIT_CORE, &no_core);
         std::raise(signal);
       }},
  };
}

Deeds of_waits() {
  return {
      {"wait",
       [](Them p, int value, int) { rocshmem_long_wait_until(p.words, ROCSHMEM_CMP_LT, value); }},
      {"set", [](Them p, int value, int pe) { rocshmem_long_atomic_set(p.words, value, pe); }},
      {"get", [](Them p, int pe, int) { rocshmem_long_g(p.words, pe); }},
      {"wait_any",
       [](Them p, int, int) {
         constexpr std::array kLeftOut{1, 0, 0};
         rocshmem_float_wait_until_any(reinterpret_cast<float*>(p.words), 3, kLeftOut.data(),
                                       ROCSHMEM_CMP_EQ, 2.5F);
       }},
      // All but the last PE pass a token round, so that each is nearly always in a long wait.
      {"relay",
       [](Them p, int laps, int) {
         const int me = rocshmem_my_pe();
         for (int lap = 0; lap < laps; ++lap) {
           rocshmem_long_wait_until(p.words, ROCSHMEM_CMP_GT, me == 0 ? lap - 1 : lap);
           nap(70);
           rocshmem_long_atomic_inc(p.words, (me + 1) % (rocshmem_n_pes() - 1));
         }
       }},
      {"lock", [](Them p, int, int) { rocshmem_set_lock(p.words); }},
      {"set_later",
       [](Them p, int milliseconds, int) {
         std::thread([=] {
           nap(milliseconds);
           rocshmem_long_atomic_set(p.words, -1, rocshmem_my_pe());
         }).detach();
       }},
      {"timed_wait",
       [](Them p, int milliseconds, int) {
         say("status " + std::to_string(rocshmem_long_wait_until_timed(p.words, ROCSHMEM_CMP_LT, 0,
                                                                       milliseconds / 1e3)));
       }},
      {"timed_barrier",
       [](Them, int milliseconds, int) {
         say("status " +
             std::to_string(rocshmem_barrier_timed(ROCSHMEM_TEAM_WORLD, milliseconds / 1e3)));
       }},
  };
}

Deeds of_collectives() {
  const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
  auto* const world = ROCSHMEM_TEAM_WORLD;
  return {
      {"barrier", [](Them, int, int) { rocshmem_barrier_all(); }},
      {"odd_barrier", [](Them p, int, int) { rocshmem_barrier(p.odd); }},
      {"malloc", [](Them, int bytes, int) { rocshmem_malloc(bytes); }},
      {"calloc", [](Them, int bytes, int) { rocshmem_calloc(1, bytes); }},
      {"free", [](Them p, int which, int) { rocshmem_free(which == 0 ? p.words : p.spare); }},
      {"split",
       [=](Them, int, int) {
         rocshmem_team_t team = nullptr;
         rocshmem_team_split_strided(world, 0, 1, 1, nullptr, 0, &team);
       }},
      {"broadcast",
       [=](Them p, int count, int root) {
         rocshmem_ctx_long_broadcast(ctx, world, p.spare, p.words, count, root);
       }},
      {"copy_broadcast",
       [=](Them p, int count, int root) {
         rocshmem_ctx_long_broadcast(ctx, p.copy, p.spare, p.words, count, root);
       }},
      {"destroy_copy", [](Them p, int, int) { rocshmem_team_destroy(p.copy); }},
      {"fcollect", [=](Them p, int count,
                       int) { rocshmem_ctx_long_fcollect(ctx, world, p.spare, p.words, count); }},
      {"sum", [=](Them p, int count,
                  int) { rocshmem_ctx_long_sum_reduce(ctx, world, p.spare, p.words, count); }},
      {"max", [=](Them p, int count,
                  int) { rocshmem_ctx_long_max_reduce(ctx, world, p.spare, p.words, count); }},
      {"set_sum",
       [=](Them p, int count, int) {
         rocshmem_ctx_long_sum_to_all(ctx, p.spare, p.words, count, 0, 0, rocshmem_n_pes(), nullptr,
                                      nullptr);
       }},
  };
}

Deeds of_misuse() {
  return {
      {"put",
       [](Them p, int first, int count) { rocshmem_long_put(p.words + first, p.spare, count, 0); }},
      {"iget", [](Them p, int stride,
                  int count) { rocshmem_long_iget(p.spare, p.words, 1, stride, count, 0); }},
      {"add_freed", [](Them p, int, int) { rocshmem_long_atomic_add(p.freed, 1, 0); }},
      {"two_barriers",
       [](Them, int, int) {
         const std::jthread other(rocshmem_barrier_all);
         rocshmem_barrier_all();
       }},
  };
}

// PE 0 sends with the ordering that the number asks for, and PE 1 says what it got.
Deeds of_ordering() {
  const auto say_word = [](const long* word) { say(*word == 7 ? "fresh" : "stale"); };
  return {
      {"send",
       [](Them p, int fences, int) {
         rocshmem_long_p(p.spare, 7, 1);
         if (fences != 0) rocshmem_fence();
         rocshmem_long_p(p.words, -1, 1);
       }},
      {"send_and_sync",
       [](Them p, int quiets, int) {
         rocshmem_long_p(p.spare, 7, 1);
         if (quiets != 0) rocshmem_quiet();
         rocshmem_sync_all();
       }},
      {"send_and_reuse",
       [](Them p, int quiets, int) {
         long source = 7;
         rocshmem_long_put_nbi(p.spare, &source, 1, 1);
         if (quiets != 0) rocshmem_quiet();
         source = 0;
         rocshmem_barrier_all();
       }},
      {"send_and_store",
       [](Them p, int, int) {
         auto* flag = static_cast<volatile long*>(rocshmem_ptr(p.words, 1));
         rocshmem_long_p(p.spare, 7, 1);
         rocshmem_fence();
         *flag = -1;
       }},
      {"sync", [](Them, int, int) { rocshmem_sync_all(); }},
      {"look", [=](Them p, int, int) { say_word(p.spare); }},
      {"fetch",
       [=](Them p, int quiets, int) {
         long got = 0;
         *p.spare = 7;
         rocshmem_long_get_nbi(&got, p.spare, 1, rocshmem_my_pe());
         if (quiets != 0) rocshmem_quiet();
         say_word(&got);
         rocshmem_quiet();
       }},
      {"fetch_word",
       [=](Them p, int quiets, int) {
         long got = 0;
         *p.spare = 7;
         rocshmem_long_atomic_fetch_nbi(&got, p.spare, rocshmem_my_pe());
         if (quiets != 0) rocshmem_quiet();
         say_word(&got);
         rocshmem_quiet();
       }},
  };
}

}  // namespace

Deeds host_deeds() {
  Deeds all;
  for (Deeds some : {of_processes(), of_waits(), of_collectives(), of_misuse(), of_ordering()})
    all.merge(some);
  return all;
}
