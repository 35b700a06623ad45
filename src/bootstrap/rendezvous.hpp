// How the holders of a ticket find each other: PE 0 listens on an abstract Unix socket, and admits
// processes of the same user that know the secret. No network port is opened.
#pragma once

#include <chrono>
#include <vector>

#include "bootstrap/channel.hpp"
#include "bootstrap/member.hpp"

namespace anyshmem {

// Indexed by PE. PE 0 gets a channel to each of the others, and they get one to it.
std::vector<Channel> rendezvous(const Member& member, std::chrono::milliseconds timeout);

}  // namespace anyshmem
