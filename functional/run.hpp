// One run of one test: its sizes, its table of timings, and its checks.
#pragma once

#include <algorithm>
#include <functional>
#include <rocshmem/rocshmem.hpp>
#include <string>
#include <vector>

#include "buffer.hpp"
#include "layout.hpp"
#include "options.hpp"

#define REQUIRE_SUCCESS(call) require((call) == rocshmem::ROCSHMEM_SUCCESS, #call " failed")

namespace functional {

using namespace rocshmem;
using bench::generate;
using bench::input;
using bench::inputs;

// Ends the job, for a failure after which the PEs could not stay in step.
void require(bool condition, const char* problem);

// A line of the table: each loop sends `messages` of `bytes`.
struct Row {
  std::size_t bytes;
  std::size_t messages;
};

class Run {
 public:
  Run(const Options& options, const char* name);

  const Options& options;
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  const int next = (me + 1) % pes;
  const int previous = (me + pes - 1) % pes;

  // They double from `smallest`, which always runs. -v is divided among `sharers`.
  std::vector<std::size_t> sizes(std::size_t smallest, std::size_t sharers) const;
  int timed_loops(std::size_t bytes) const;
  int all_loops(std::size_t bytes) const { return options.warm_up + timed_loops(bytes); }

  // Calls `work` between barriers and prints the microseconds that it returns.
  void measure(Row row, const std::function<double()>& work);
  // `step` takes each loop's number. `drain` waits for what the steps have left running.
  void time_on_host(
      Row row, const std::function<void(int)>& step, const std::function<void()>& drain = [] {});
  // Holds one PE back for long enough that a call which fails to wait for it is caught.
  void delay(int pe) const;

  // Every result passes through here on its way to a check.
  template <class T>
  std::vector<T> observe(std::vector<T> values) const {
    if (options.corrupt) corrupt(values.data(), values.size() * sizeof(T));
    return values;
  }

  // The results must be the expected values, and then zeros.
  template <class T>
  void expect(const char* what, std::vector<T> results, const std::vector<T>& expected) {
    expect_that(results.size() >= expected.size(), std::string(what) + ": too few");
    compare(what, 0, observe(std::move(results)), expected, 1);
  }

  // The same, with the values `copies` times over. A buffer may take most of the machine's memory,
  // so it is read in pieces.
  template <class T>
  void expect(const char* what, const Buffer<T>& buffer, const std::vector<T>& expected,
              std::size_t copies = 1) {
    constexpr std::size_t kPiece = 1 << 18;
    expect_that(buffer.size() >= copies * expected.size(), std::string(what) + ": too few");
    const std::size_t end = buffer.size() + Buffer<T>::kGuard;
    for (std::size_t start = 0; options.verify && start < end; start += kPiece) {
      compare(what, start, observe(buffer.read(start, std::min(start + kPiece, end))), expected,
              copies);
    }
  }

  // `pe` must hold the values, and every other PE's copy must be untouched.
  template <class T>
  void expect_only_on(int pe, const char* what, const Buffer<T>& buffer,
                      const std::vector<T>& expected, std::size_t copies = 1) {
    expect(what, buffer, expected, me == pe ? copies : 0);
  }

  // The test goes on after a failure, so that the PEs stay in step. Only the first is printed.
  void expect_that(bool condition, const std::string& problem);

  // Collective: whether every PE's checks passed.
  bool passed() const;

 private:
  // `piece` is the results from number `start` on.
  template <class T>
  void compare(const char* what, std::size_t start, const std::vector<T>& piece,
               const std::vector<T>& expected, std::size_t copies) {
    const std::size_t period = expected.size();
    std::size_t place = period == 0 ? 0 : start % period;
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const T wanted = start + i < copies * period ? expected[place] : T{};
      if (piece[i] != wanted) {
        return expect_that(false, std::string(what) + ": element " + std::to_string(start + i) +
                                      " is " + std::to_string(piece[i]) + ", not " +
                                      std::to_string(wanted));
      }
      if (++place == period) place = 0;
    }
  }

  static void corrupt(void* values, std::size_t bytes);
  void restart_alarm() const;

  std::size_t last_bytes_ = 0;
  bool failed_ = false;
};

}  // namespace functional
