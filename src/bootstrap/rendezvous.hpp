// How the holders of a ticket find each other: PE 0 listens on an abstract Unix socket, and admits
// processes of the same user that know the secret. No network port is opened.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "bootstrap/channel.hpp"
#include "bootstrap/member.hpp"

namespace anyshmem {

using Timeout = std::optional<std::chrono::milliseconds>;

// Indexed by PE. PE 0 gets a channel to each of the others, and they get one to it.
std::vector<Channel> rendezvous(const Member& member, Timeout timeout);

// For a launcher. While the result is open, PEs that wait in init for `pe` learn that it has gone.
Descriptor announce_exit(const Ticket& ticket, int pe);

}  // namespace anyshmem
