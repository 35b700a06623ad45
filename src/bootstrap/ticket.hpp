// A ticket names a job, says where PE 0 is, and admits its holders. Making one opens nothing, so an
// unused one leaks nothing. It is what a unique id holds, and what launchers pass round.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "bootstrap/sockets.hpp"

namespace anyshmem {

// Processes that agree in both can pass each other descriptors.
struct Site {
  std::uint64_t kernel;
  std::uint64_t network_namespace;

  static Site here();
  bool operator==(const Site&) const = default;
};

// The same on every machine, as std::hash need not be.
std::uint64_t digest(std::string_view text);

struct Ticket {
  using Bytes = std::array<std::uint8_t, 16>;

  std::array<char, 8> magic;
  Site origin;  // PE 0's.
  Bytes name;   // Public: it shows in the list of sockets, and greets whoever calls.
  Bytes secret;
  std::array<IpAddress, 4> addresses;  // PE 0's.

  // For a job whose PE 0 is on this machine, which others can reach only once it has addresses.
  static Ticket make();
  Ticket& add_addresses(const std::vector<IpAddress>& known);
  Ticket& add_own_addresses();
  // Everyone who knows the two texts gets the same one.
  static Ticket derive(std::string_view name, std::string_view secret);

  // Throws unless this is a ticket.
  void validate() const;

  std::string socket_name() const;
  // PE 0 listens on the first of these that is free.
  std::array<std::uint16_t, 3> ports() const;

  std::string to_text() const;
  static Ticket from_text(std::string_view text);
};

}  // namespace anyshmem
