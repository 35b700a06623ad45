// The barrier and collectives of a team with far members. The host runs them, for kernels too.
//
// They have the two forms of those in anyshmem/collectives.hpp: a round of messages, or moves on
// the members' own buffers between two barriers. Near members are reached directly, and far ones a
// machine at a time.
#pragma once

#include <anyshmem/team.hpp>
#include <anyshmem/work.hpp>
#include <vector>

#include "net/copier.hpp"

namespace anyshmem {

class FarTeam {
 public:
  // The two may have collectives of one team under way together, so each has its own slot.
  enum class Caller { host, kernel };

  FarTeam(Call call, Handle handle, Caller caller);

  // Completes every context first.
  void barrier() const;
  // The arguments have been admitted.
  void run(const Collective& request, ReductionId reduction) const;
  // An active set's, which leaves the root's `dest` alone.
  void broadcast_to_others(const Collective& request) const;

 private:
  void meet() const;
  void finish_copies() const;
  void finish_moves() const;
  void meet_after_moves() const;

  void put(int member, char* dest, const char* from, std::size_t run, Axis rows) const;
  void put_to_all(char* dest, const char* from, std::size_t bytes, bool to_self = true) const;
  void copy(void* to, const void* from, std::size_t run, Axis rows = {1, 0, 0}) const;
  const Note* trade_notes(Note mine) const;
  void combine(char* to, const char* symmetric, std::size_t bytes, ReductionId reduction) const;
  std::size_t most_to_combine() const;

  void by_messages(const Collective& request, ReductionId reduction) const;
  void collect(char* dest, const char* source, std::size_t bytes) const;
  void alltoall(const Collective& request) const;
  void reduce(char* dest, const char* source, std::size_t bytes, ReductionId reduction) const;
  void reduce_scatter(char* dest, const char* source, std::size_t bytes,
                      ReductionId reduction) const;

  Caller caller_;
  mutable Copier copier_;
  Team all_;
  unsigned slot_;
  Call call_;                      // With a context of the slot's own.
  std::vector<Members> machines_;  // The members on each.
  std::size_t own_machine_;
  Team near_;  // The members on this one, with the slot.
};

}  // namespace anyshmem
