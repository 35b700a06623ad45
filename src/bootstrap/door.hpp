// How the holders of a ticket reach a PE that is waiting for them.
//
// That PE greets each caller with the ticket's name. A caller answers with the secret only if the
// name is right, so a service that merely has the port never hears it.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "bootstrap/channel.hpp"
#include "bootstrap/member.hpp"

namespace anyshmem {

using HostName = std::array<char, 64>;

// Every version has this size, and the fields up to `host`, so that it can name another.
struct Hello {
  Ticket::Bytes secret;
  std::array<char, 16> version;
  int pe;
  int n_pes;
  HostName host;
  Site site;
  std::uint64_t host_id;  // A setting's digest, or zero.
  std::uint32_t wants_network;
  std::array<char, 124> spare;
};
static_assert(sizeof(Hello) == 256);

// "PE 3 on node7".
std::string name_pe(int pe, const HostName& host);

// Called now and then while a PE waits for others. It throws to give up.
using Patience = std::function<void()>;

struct Guest {
  Hello hello;
  Channel channel;
  bool is_by_tcp;
};

class Door {
 public:
  // Opens the Unix socket of `pe`, which is 0 or the first PE of its machine.
  Door(const Ticket& ticket, int pe);

  // Opens TCP ports on this machine's addresses, if they are not open yet.
  void open_ports(const Settings& settings);

  // Waits for the next holder of the secret. Others are dropped, and hold nobody up.
  Guest next(const Patience& patience);

 private:
  struct Caller {
    Descriptor socket;
    std::chrono::steady_clock::time_point arrival;
    Hello hello{};
    std::size_t heard = 0;
  };

  void greet(const Descriptor& listener);
  std::optional<Guest> hear(Caller& caller) const;

  Ticket ticket_;
  std::vector<Descriptor> listeners_;
  std::vector<Caller> callers_;
};

// Reaches the door of `pe`, over TCP only if that is PE 0 and may be on another machine.
Channel knock(const Ticket& ticket, int pe, const Hello& hello, const Patience& patience);

}  // namespace anyshmem
