// A call from Python into the library: the GIL, signals, and misuse as exceptions.
#pragma once

#include <nanobind/nanobind.h>

#include <anyshmem/library.hpp>
#include <chrono>
#include <csignal>
#include <optional>

namespace anyshmem::python {

namespace nb = nanobind;

enum class Pace {
  prompt,     // Never waits.
  one_sided,  // Waits if the PE has a GPU or a network.
  blocking,
  collective
};

// Lasts for one call. Within it a bad argument raises ValueError, and a long wait runs Python's
// signal handlers. It releases the GIL if the call can wait.
class Entry {
 public:
  // Raises RuntimeError if the library cannot take the call.
  explicit Entry(Pace pace);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  static void install_hooks();
  // How many calls are under way without the GIL.
  static int blocked() { return blocked_; }

 private:
  static void raise_misuse(Call call, const std::string& problem);
  static void run_signal_handlers();

  static inline thread_local Entry* current_ = nullptr;
  static inline int blocked_ = 0;

  Entry* outer_;  // A signal handler may make calls too.
  PyThreadState* released_ = nullptr;
  std::optional<std::chrono::steady_clock::time_point> last_look_;
};

// A signal handler has raised, and its exception is this thread's Python error.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The team of a barrier that was interrupted, and has yet to be resumed.
inline rocshmem::rocshmem_team_t open_barrier = nullptr;

// While it lasts, Ctrl-C ends the process, unless the program has a handler of its own. It is for
// waits in the system or the GPU's driver, which no hook can reach.
class FatalInterrupt {
 public:
  FatalInterrupt();
  FatalInterrupt(const FatalInterrupt&) = delete;
  FatalInterrupt& operator=(const FatalInterrupt&) = delete;
  ~FatalInterrupt();

 private:
  std::optional<struct sigaction> earlier_;
};

// For before the library ends the process, which flushes only C's streams.
void flush_python_streams();

}  // namespace anyshmem::python
