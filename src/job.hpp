// Whether the PEs are alive, and how the job ends, under any launcher or none.
//
// Each PE holds the only writing end of a pipe, its lifeline, and the others watch it. Whoever
// first has cause to end the job posts the exit status on a shared board and prints the reason, so
// a machine prints one line however many PEs notice. Between machines the lifelines are sockets,
// from the first PE of each to PE 0, which passes the news on.
#pragma once

#include <anyshmem/request.hpp>
#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "bootstrap/mesh.hpp"
#include "pulse.hpp"

namespace anyshmem {

// The status of PEs that leave because another died. `anyshmem run` looks past it for the cause.
inline constexpr int kBystanderStatus = 69;

class Job {
 public:
  // Collective.
  explicit Job(Mesh& mesh);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // Descriptors that become ready when a PE is gone, or is ending the job. Some are -1.
  std::vector<int> lifelines() const;

  // For the service thread to hold.
  Pulse& own_pulse() const;

  // For a lifeline that is ready. Ends the job unless its PE finalized or exited with status 0.
  // Returns whether it is still worth watching.
  using Listener = std::function<void(int sender, std::string_view news)>;
  bool examine(std::size_t lifeline, const Listener& listener) const;

  // Between PE 0 and the first PE of another machine, for the other end's Listener.
  void send_news(int pe, std::string_view news) const;

  // For PEs that have exited with status 0 and no finalize: the first, and those that this one has
  // heard of.
  std::optional<int> early_exit() const;
  bool has_exited(int pe) const { return exited_.contains(pe); }
  // Whether this process is in its exit handlers.
  static bool is_exiting();

  // This PE may now go without ending the job.
  void mark_finalized() const;

  // Returns the job's status, which is `status` unless a verdict was posted before, or a near PE
  // has died: under MPS that fails the others' kernels, and their programs give up.
  int post_verdict(int status, std::string_view message) const;
  // Tells the others now: a process with a GPU can take a while to close its files.
  void cut_lifeline() const;
  // The last thing that a process does, if it exits without finalize.
  void say_goodbye() const;

 private:
  enum class State : std::uint8_t;
  struct Board;
  struct Notice;

  static void at_exit(int status, void* unused);
  static void install_process_hooks();

  int post_first_verdict(int status, std::string_view message) const;
  std::string describe_death(int pe) const;
  void examine_near(int rank) const;
  bool examine_far(std::size_t index, const Listener& listener) const;
  void note_early_exit(int pe) const;
  void tell_other_machines(const Notice& notice) const;
  [[noreturn]] void end_for_death(int pe) const;

  const Mesh& mesh_;
  Mapping<Board> board_;
  Descriptor own_lifeline_;
  std::vector<Descriptor> near_lifelines_;
  std::vector<Channel> far_lifelines_;
  mutable std::set<int> exited_;
  mutable bool has_told_of_exit_ = false;
};

// Ends this PE and, after init, the others. Only the job's first such call prints and sets status.
// Other machines print only the first line of the message.
[[noreturn]] void end_job(int status, std::string_view message);

// Ends the job with a line that names the PE and the call.
[[noreturn]] void fail(Call call, std::string_view problem, int status = 1);

// Prints such a line for a call that can return ROCSHMEM_ERROR, and returns that.
int reject(Call call, std::string_view problem);

// The PE that messages name from now on.
void set_reporting_pe(int pe);
std::string reporting_name();

// Writes one line to standard error, whole.
void print_line(std::string_view message);

// The same, unless ROCSHMEM_DEBUG_LEVEL hides warnings.
void warn(std::string_view message);

// Runs the body of a public call. An exception ends the job.
template <class Body>
auto guarded(Call call, Body body) noexcept {
  try {
    return body();
  } catch (const PeerLost& error) {
    fail(call, error.what(), kBystanderStatus);
  } catch (const std::exception& error) {
    fail(call, error.what());
  }
}

}  // namespace anyshmem
