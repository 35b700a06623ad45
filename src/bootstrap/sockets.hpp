// The sockets on which PEs find each other: abstract Unix ones within a machine, TCP between them.
#pragma once

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "descriptor.hpp"
#include "settings.hpp"

namespace anyshmem {

// A connection fails once the other machine has been silent for this long.
inline constexpr std::chrono::seconds kLinkTimeout(10);

// IPv6, or IPv4 mapped into it. All zeros stands for none.
using IpAddress = std::array<std::uint8_t, 16>;

// This machine's, on the interfaces that the settings allow. Those that others are likelier to
// reach come first.
std::vector<IpAddress> own_addresses(const Settings& settings);
std::vector<IpAddress> resolve(const std::string& host);
std::string to_text(const IpAddress& address);

class SocketAddress {
 public:
  explicit SocketAddress(const std::string& abstract_name);
  SocketAddress(const IpAddress& address, std::uint16_t port);

  // Each gives no descriptor, and leaves errno, if it fails.
  Descriptor bind(int type) const;
  Descriptor listen() const;
  // With SOCK_NONBLOCK, the connection may still be on its way.
  Descriptor connect(int type) const;

 private:
  sockaddr_storage address_{};
  socklen_t size_;
};

bool is_tcp(const Descriptor& socket);
bool is_same_user(const Descriptor& unix_socket);
// Makes a connected socket block, and over TCP send at once and notice a cut link.
void settle(const Descriptor& socket);

}  // namespace anyshmem
