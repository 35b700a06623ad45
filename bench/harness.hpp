// What every benchmark program does. `anyshmem bench` runs them as `PROGRAM full|quick|net FILTER
// SIZE...`, and reads a line for each result: operation, bytes and microseconds, with tabs between,
// and then "floor" if the bare hardware did the work.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "library.hpp"

namespace bench {

// PE 0 acts on PE 1. Any others take part only in barriers.
inline constexpr int kPeer = 1;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr std::size_t kGiB = std::size_t{1} << 30;

// A floor is the same work by bare instructions or the bare driver, with no checks. AnySHMEM's
// programs time those too, on peers that they can map.
enum class By { library, floor };

class Harness {
 public:
  Harness(int argc, char** argv)
      : quick_(argc > 1 && argv[1] == std::string("quick")),
        is_on_network_(argc > 1 && argv[1] == std::string("net")),
        filter_(argc > 2 ? argv[2] : "") {
    for (int i = 3; i < argc; ++i) chosen_sizes_.push_back(std::stoull(argv[i]));
    alarm(kSecondsPerResult);
    LIB(init)();
    me_ = LIB(my_pe)();
    require(LIB(n_pes)() > kPeer, "the benchmark needs at least 2 PEs");
  }
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  ~Harness() { LIB(finalize)(); }

  int me() const { return me_; }
  bool is_quick() const { return quick_; }
  bool wants(const std::string& operation) const {
    return operation.find(filter_) != std::string::npos;
  }
  bool is_on_network() const { return is_on_network_; }
  int repeats(int full) const { return quick_ ? 4 : full; }
  // The same, for operations that over the network wait for a round trip or for their bytes.
  int slow_repeats(int full) const {
    return is_on_network_ ? std::clamp(full / 10, 20, 5000) : repeats(full);
  }
  // The same, for collectives, which take longer among more PEs.
  int collective_repeats(int for_a_pair) const {
    return slow_repeats(std::max(2 * for_a_pair / LIB(n_pes)(), 10));
  }
  // The sizes that the user has chosen, as far as they are within `most` and whole units; or else
  // `usual`, which ascends. A quick run takes its smallest, and one from the middle.
  std::vector<std::size_t> sizes(std::vector<std::size_t> usual, std::size_t most,
                                 std::size_t unit = 1) const {
    if (!chosen_sizes_.empty()) usual = chosen_sizes_;
    const auto is_unfit = [&](std::size_t size) { return size > most || size % unit != 0; };
    usual.erase(std::remove_if(usual.begin(), usual.end(), is_unfit), usual.end());
    if (!quick_ || usual.size() <= 2) return usual;
    return {usual.front(), usual[usual.size() / 2]};
  }

  template <class T>
  T* allocate(std::size_t count) const {
    auto* block = static_cast<T*>(LIB(malloc)(count * sizeof(T)));
    require(block != nullptr, "out of symmetric memory");
    return block;
  }

  void require(bool condition, const std::string& problem) const {
    if (condition) return;
    std::fprintf(stderr, "PE %d: FAILED: %s\n", me_, problem.c_str());
    LIB(global_exit)(1);
  }

  void report(const std::string& operation, std::size_t bytes, double microseconds,
              By by = By::library) const {
    alarm(kSecondsPerResult);
    if (me_ != 0) return;
    std::printf("%s\t%zu\t%.6g%s\n", operation.c_str(), bytes, microseconds,
                by == By::floor ? "\tfloor" : "");
    std::fflush(stdout);
  }

 private:
  // A library that hangs is ended, and the comparison goes on.
  static constexpr unsigned kSecondsPerResult = 120;

  bool quick_;
  bool is_on_network_;
  std::string filter_;
  std::vector<std::size_t> chosen_sizes_;
  int me_ = -1;
};

inline double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

#ifdef BENCH_ANYSHMEM
template <class T>
T* copy_on(int pe, T* symmetric) {
  return static_cast<T*>(LIB(ptr)(symmetric, pe));
}

inline bool has_floors() { return LIB(team_n_pes)(LIB_CONSTANT(TEAM_SHARED)) == LIB(n_pes)(); }
#endif

// Calls `step` with 0 to `warm_up + repeats - 1`, and `drain` after the warm-up and at the end.
// Returns the microseconds of one timed step.
template <class Step, class Drain>
double time_on_host(int warm_up, int repeats, Step step, Drain drain) {
  for (int i = 0; i < warm_up; ++i) step(i);
  drain();
  const auto start = std::chrono::steady_clock::now();
  for (int i = warm_up; i < warm_up + repeats; ++i) step(i);
  drain();
  LIB(quiet)();
  return microseconds_since(start) / repeats;
}

template <class Step>
double time_on_host(int warm_up, int repeats, Step step) {
  return time_on_host(warm_up, repeats, step, [] {});
}

// Some of a peer's calls take a thousand times as long as ours. `trial` is one call's microseconds.
inline int affordable(int repeats, double trial) {
  constexpr double kMostMicroseconds = 300e3;
  return static_cast<int>(std::min<double>(repeats, std::max(kMostMicroseconds / trial, 10.0)));
}

}  // namespace bench
