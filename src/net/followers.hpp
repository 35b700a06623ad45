// The requests that have come before the one that they follow has taken effect.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "net/wire.hpp"

namespace anyshmem {

class Followers {
 public:
  bool is_early(const Header& request) {
    if (request.behind == 0) return false;
    const Sender& sender = senders_[request.sender];
    return request.leader() > sender.all_up_to && !sender.beyond.contains(request.leader());
  }

  void keep(const Header& request, std::string_view body) {
    senders_[request.sender].kept[request.leader()] = {request, std::string(body)};
  }

  // For every request, once it has taken effect. Returns its follower, if that has come.
  std::optional<KeptRequest> release(const Header& request) {
    Sender& sender = senders_[request.sender];
    if (request.number == sender.all_up_to + 1) {
      for (++sender.all_up_to; sender.beyond.erase(sender.all_up_to + 1) != 0;) ++sender.all_up_to;
    } else {
      sender.beyond.insert(request.number);
    }
    auto follower = sender.kept.extract(request.number);
    return follower ? std::optional(std::move(follower.mapped())) : std::nullopt;
  }

 private:
  struct Sender {
    // The numbers that have taken effect.
    std::uint64_t all_up_to = 0;
    std::set<std::uint64_t> beyond;
    std::map<std::uint64_t, KeptRequest> kept;  // By the number that each follows.
  };

  std::map<int, Sender> senders_;
};

}  // namespace anyshmem
