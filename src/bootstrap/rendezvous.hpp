// The holders of a ticket meet at PE 0, learn how they lie on machines, and keep the channels of a
// tree: from PE 0 to the first PE of each machine, and from that one to the machine's others.
#pragma once

#include <vector>

#include "bootstrap/door.hpp"

namespace anyshmem {

// PEs that are near each other: consecutive ones on one machine, or each alone if the network is
// forced on them.
struct Machine {
  int first;
  int size;
  std::uint64_t kernel;
  std::uint64_t identity;  // Equal for PEs that could have been near.
  HostName host;

  int end() const { return first + size; }
};

// The centre has a channel to each of the others, in order, and they have one to it.
struct Star {
  bool is_centre = true;
  std::vector<Channel> channels;
};

struct Party {
  std::vector<Machine> machines;
  bool uses_tcp = false;
  Star near;
  // Among the first PEs of the machines. The second carries only news of the job's end.
  Star leaders;
  Star lifelines;
};

const Machine& machine_of(const std::vector<Machine>& machines, int pe);

// Reads PE 0's answer to a hello: a party with its machines, and no channels yet. Throws if it is a
// refusal, or if the machines do not hold each PE once.
Party hear_answer(const Channel& host, int n_pes);

Party rendezvous(const Member& member);

// For a launcher. While the result is open, PEs that wait in init for `pe` learn that it has gone.
Descriptor announce_exit(const Ticket& ticket, int pe);

}  // namespace anyshmem
