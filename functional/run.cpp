#include "run.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "harness.hpp"

namespace functional {
namespace {

constexpr std::size_t kLargeMessage = 32768;

// Ready-made, so that the alarm's handler can write it.
std::string failure_prefix = "FAILED: ";

void time_out(int /*signal*/) {
  for (const std::string_view part : {std::string_view(failure_prefix), {"timed out\n"}}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  _exit(1);
}

void print_failure(const char* problem) {
  std::fprintf(stderr, "%s%s\n", failure_prefix.c_str(), problem);
}

}  // namespace

void require(bool condition, const char* problem) {
  if (condition) return;
  print_failure(problem);
  rocshmem_global_exit(1);
}

Run::Run(const Options& options, const char* name) : options(options) {
  restart_alarm();
  failure_prefix = "FAILED: " + std::string(name) + " on PE " + std::to_string(me) + ": ";
  std::signal(SIGALRM, time_out);
}

void Run::restart_alarm() const { alarm(options.timeout_seconds); }

std::vector<std::size_t> Run::sizes(std::size_t smallest, std::size_t sharers) const {
  const std::size_t largest = options.volume == 0 ? options.largest : options.volume / sharers;
  if (largest == 0) {
    throw Refusal("-v " + std::to_string(options.volume) + " is less than a byte for each of " +
                  std::to_string(sharers) + " messages");
  }
  std::vector<std::size_t> all{smallest};
  while (2 * all.back() <= largest) all.push_back(2 * all.back());
  return all;
}

int Run::timed_loops(std::size_t bytes) const {
  return bytes > kLargeMessage ? options.large_loops : options.loops;
}

void Run::measure(Row row, const std::function<double()>& work) {
  restart_alarm();
  finish_everywhere();
  const double microseconds = work();
  finish_everywhere();
  if (me != 0) return;

  // A test that starts again with another type or operation starts another table.
  if (last_bytes_ == 0 || row.bytes <= last_bytes_) {
    std::printf("%-15s%-15s%-15s%20s%20s%20s\n", "# Volume (B)", "Msg Size (B)", "# of timed Msgs",
                "Latency (us)", "Bandwidth (GB/s)", "Msg Rate (Msg/s)");
  }
  last_bytes_ = row.bytes;
  const int loops = timed_loops(row.bytes);
  const std::size_t messages = row.messages * loops;
  const double rate = static_cast<double>(messages) / microseconds * 1e6;
  std::printf("%-15zu%-15zu%-15zu%20.2f%20.2f%20.2f\n", row.bytes * row.messages, row.bytes,
              messages, microseconds / loops, rate * static_cast<double>(row.bytes) / 0x1p30, rate);
  std::fflush(stdout);
}

void Run::time_on_host(Row row, const std::function<void(int)>& step,
                       const std::function<void()>& drain) {
  const int loops = timed_loops(row.bytes);
  measure(row, [&] {
    return loops * bench::time_on_host(options.warm_up, loops, std::cref(step), std::cref(drain));
  });
}

void Run::delay(int pe) const {
  if (me == pe) std::this_thread::sleep_for(std::chrono::milliseconds(3));
}

void Run::expect_that(bool condition, const std::string& problem) {
  if (condition || !options.verify || failed_) return;
  failed_ = true;
  print_failure(problem.c_str());
}

bool Run::passed() const {
  const Buffer<int> failed(std::vector<int>{failed_ ? 1 : 0});
  finish_everywhere();
  for (int pe = 0; pe < pes; ++pe) {
    if (rocshmem_int_g(failed.get(), pe) != 0) return false;
  }
  return true;
}

// The last byte that is not zero, so that only a check on real data can notice.
void Run::corrupt(void* values, std::size_t bytes) {
  auto* data = static_cast<unsigned char*>(values);
  while (bytes != 0 && data[bytes - 1] == 0) --bytes;
  if (bytes != 0) data[bytes - 1] ^= 0x20;
}

}  // namespace functional
