// The teams that this PE has split off, and their slots.
//
// Members choose a slot that all of them have free, so other PEs need not know. Every write to a
// slot is one that its PE waits for, which lets a PE give its slot up without telling anyone.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>
#include <array>
#include <atomic>
#include <bitset>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "settings.hpp"

namespace anyshmem {

// The parent's ranks start, start + stride, and so on, as the program gave them.
struct Triplet {
  int start;
  int stride;
  int size;

  bool fits(int parent_size) const {
    const std::int64_t last = start + std::int64_t{stride} * (size - std::int64_t{1});
    return size >= 1 && (stride != 0 || size == 1) && std::min<std::int64_t>(start, last) >= 0 &&
           std::max<std::int64_t>(start, last) < parent_size;
  }

  bool operator==(const Triplet&) const = default;
};

class Teams {
 public:
  // What a PE asks of a split.
  struct Offer {
    Triplet triplet;
    bool has_room;
    std::bitset<kMostTeams> taken;
  };

  // What peers read and write. It lives in the host heap, and starts as zeros.
  struct Board {
    Offer offer;
    std::uint64_t choice;  // The new team's first member writes its slot here, if it can be made.
    // By PE, how many active sets it has entered that hold this one.
    std::array<std::uint64_t, kMaxPes> met;
  };

  // `clear_slot` returns when the slot is zeros in every pool.
  Teams(Board& board, unsigned slots, unsigned limit,
        std::function<void(unsigned slot)> clear_slot);

  // For the view.
  const std::uint64_t* live() const { return live_.data(); }

  // Collective over the parent. Gives a handle of 0 to a PE that its triplet leaves out, and
  // nothing if the team cannot be made.
  std::optional<Handle> split(Call call, Handle parent_handle, Triplet triplet,
                              rocshmem::rocshmem_team_config_t config);
  void destroy(Call call, Handle team);
  // For finalize.
  void close_ledgers(Call call) const;
  rocshmem::rocshmem_team_config_t config(Handle team) const { return configs_[team.slot()]; }

  // All active sets count as one team, so the caller holds this through its collective.
  class ActiveSetClaim {
   public:
    explicit ActiveSetClaim(Teams& teams);
    ActiveSetClaim(const ActiveSetClaim&) = delete;
    ActiveSetClaim& operator=(const ActiveSetClaim&) = delete;
    // A mutex would wait here for the collective's stores to reach the peers.
    ~ActiveSetClaim() { is_claimed_.clear(std::memory_order_release); }

   private:
    std::atomic_flag& is_claimed_;
  };

  // Collective over `members`. A team for one collective on the host.
  Handle gather_active_set(const Call& call, const Members& members);

 private:
  void offer(Triplet triplet);
  void choose_slot(Call call, Members members) const;
  void set_live(unsigned slot, Handle team);

  Board& board_;
  unsigned slots_;
  unsigned limit_;
  std::function<void(unsigned)> clear_slot_;
  std::mutex splitting_;
  std::atomic_flag in_active_set_;
  std::mutex mutex_;  // Guards the next two.
  std::bitset<kMostTeams> taken_;
  std::vector<unsigned> used_slots_;  // Free, but not yet zeros again.
  std::array<std::uint64_t, Handle::kMaxSlots> live_{};
  std::vector<rocshmem::rocshmem_team_config_t> configs_;
  std::array<std::uint64_t, kMaxPes> sets_shared_{};
};

}  // namespace anyshmem
