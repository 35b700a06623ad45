// Reports long waits, and ends the job for those that time out or cannot end. The service thread
// runs it.
//
// Each PE keeps its Standing on a board that its machine shares. On one machine, any PE that has a
// long wait reads them all and judges. With several, the first PE of each sends its machine's to PE
// 0, which judges; the others do only while PE 0 does not respond.
#pragma once

#include <map>

#include "job.hpp"
#include "settings.hpp"
#include "watch/own_waits.hpp"
#include "watch/report.hpp"

namespace anyshmem {

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};

  // Collective.
  Watchdog(const Mesh& mesh, const Job& job, const Settings& settings, Mailbox& mailbox, Gpu* gpu);

  OwnWaits& own_waits() { return own_waits_; }

  // Every kInterval. `is_drained`: the network owes this PE nothing. Returns whether the PE has a
  // long wait.
  bool look(bool is_drained);

  // What another machine's watchdog has sent.
  void receive(int sender, std::string_view news);

 private:
  struct Board;
  struct Post;
  struct FarPost {
    Standings standings;
    Clock::time_point time;
  };

  void post(const Standing& standing, Clock::time_point now);
  Standings read_board(Clock::time_point now) const;
  Standings read_all(Clock::time_point now) const;
  void tell_first_pe(Clock::time_point now);
  void judge(const Standings& standings, Clock::time_point now);
  std::optional<Abandonment> find_cut_off(const Standings& standings) const;
  void end_if_abandoned(std::optional<Abandonment> found, const Standings& standings,
                        Clock::time_point now);

  const Mesh& mesh_;
  const Job& job_;
  const Settings& settings_;
  OwnWaits own_waits_;
  Mapping<Board> board_;
  std::map<int, FarPost> far_posts_;  // PE 0's, by the first PE of their machine.
  Clock::time_point last_drained_;
  std::optional<Clock::time_point> abandoned_since_;
  bool awaits_reply_ = false;
  bool has_told_of_waits_ = false;
};

}  // namespace anyshmem
