// The deliveries that this PE's collectives are waiting for, and those that have come before it has
// entered theirs. Keeping them here spares a sender the trip that would ask whether `dest` is free.
#pragma once

#include <map>
#include <string>

#include "net/request.hpp"

namespace anyshmem {

class Intakes {
 public:
  // In bytes, by the PE that sends them.
  using Dues = std::map<int, std::size_t>;

  // Holds the waiter until all that is due has been counted. Returns what has come already.
  std::vector<KeptRequest> open(RoundId round, Dues dues, Waiter waiter) {
    if (!dues.empty()) open_[round] = {std::move(dues), std::move(waiter)};
    auto early = early_.extract(round);
    return early ? std::move(early.mapped()) : std::vector<KeptRequest>();
  }

  bool is_open(RoundId round) const { return open_.contains(round); }

  void keep(const Header& delivery, std::string_view body) {
    early_[delivery.round_id()].push_back({delivery, std::string(body)});
  }

  // For one that has taken effect.
  void count(const Header& delivery) {
    const auto intake = open_.find(delivery.round_id());
    if (intake == open_.end() || intake->second.dues[delivery.sender] < delivery.step.bytes()) {
      throw Error("the members of a collective disagree: PE ", delivery.sender,
                  " has sent more than this PE's call takes");
    }
    Dues& dues = intake->second.dues;
    dues[delivery.sender] -= delivery.step.bytes();
    if (dues[delivery.sender] == 0) dues.erase(delivery.sender);
    if (dues.empty()) open_.erase(intake);
  }

  // A PE from which something is still due, or -1.
  int debtor(RoundId round) const {
    const auto intake = open_.find(round);
    return intake == open_.end() ? -1 : intake->second.dues.begin()->first;
  }

 private:
  struct Intake {
    Dues dues;
    Waiter waiter;
  };

  std::map<RoundId, Intake> open_;
  std::map<RoundId, std::vector<KeptRequest>> early_;
};

}  // namespace anyshmem
