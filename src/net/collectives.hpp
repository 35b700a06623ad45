// The barrier and collectives of a team with far members. The host runs them, for kernels too.
//
// They are made of *rounds*, in which the members put into each other's memory. Near members are
// reached directly, and far ones a machine at a time.
#pragma once

#include <anyshmem/team.hpp>
#include <anyshmem/work.hpp>
#include <vector>

#include "net/copier.hpp"
#include "net/request.hpp"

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
  // Whether a member sends the same to all in a round, or a block to each.
  enum class Sends { to_all, to_each };
  // How a round's puts reach far members: as deliveries, or with no id as ordinary puts.
  struct Post {
    std::optional<RoundId> id;
    Waiter waiter;
  };

  void meet() const;
  void finish_copies() const;
  void finish_moves() const;
  void meet_after_moves() const;

  template <class BytesFrom, class Move>
  void round(Sends sends, BytesFrom bytes_from, Move move) const;
  FarTransfer to_far_members(const void* dest, const char* from, std::size_t bytes) const;
  void put_far(const Post& post, const FarTransfer& transfer) const;
  void put(const Post& post, int member, char* dest, const char* from, std::size_t run,
           Axis rows) const;
  void put_to_all(const Post& post, char* dest, const char* from, std::size_t bytes,
                  bool to_self = true) const;
  void copy(void* to, const void* from, std::size_t run, Axis rows = {1, 0, 0}) const;
  const Note* trade_notes(Note mine) const;
  void combine(char* to, const char* symmetric, std::size_t bytes, ReductionId reduction) const;
  std::size_t most_to_combine() const;
  char* gathered_terms() const { return reinterpret_cast<char*>(near_.inbox(0)); }
  std::size_t largest_gathered_term() const;
  void combine_gathered(char* dest, std::size_t bytes, ReductionId reduction) const;

  void broadcast(const Collective& request, bool to_root) const;
  void fcollect(char* dest, const char* source, std::size_t bytes) const;
  void collect(char* dest, const char* source, std::size_t bytes) const;
  void alltoall(const Collective& request) const;
  void reduce(char* dest, const char* source, std::size_t bytes, ReductionId reduction) const;
  void reduce_slices(char* dest, const char* source, std::size_t bytes,
                     ReductionId reduction) const;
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
