#include "bootstrap/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <strings.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

namespace anyshmem {
namespace {

constexpr IpAddress kMappedIpv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr std::size_t kMappedPrefix = 12;

bool is_ipv4(const IpAddress& address) {
  return std::memcmp(address.data(), kMappedIpv4.data(), kMappedPrefix) == 0;
}

// Nothing for an address that means nothing on another machine.
std::optional<IpAddress> ip_of(const sockaddr* any) {
  IpAddress address = kMappedIpv4;
  if (any != nullptr && any->sa_family == AF_INET) {
    std::memcpy(&address[kMappedPrefix], &reinterpret_cast<const sockaddr_in*>(any)->sin_addr,
                sizeof(in_addr));
    return address;
  }
  if (any == nullptr || any->sa_family != AF_INET6) return std::nullopt;
  const in6_addr& six = reinterpret_cast<const sockaddr_in6*>(any)->sin6_addr;
  std::memcpy(address.data(), &six, sizeof six);
  return IN6_IS_ADDR_LINKLOCAL(&six) ? std::nullopt : std::optional(address);
}

bool is_allowed(const ifaddrs& interface, const Interfaces& choice) {
  const bool is_named = std::ranges::any_of(choice.names, [&](const std::string& name) {
    return strncasecmp(interface.ifa_name, name.c_str(),
                       name.size() + (choice.are_whole_names ? 1 : 0)) == 0;
  });
  if (!choice.names.empty() && !choice.are_left_out) return is_named;
  return !is_named && (interface.ifa_flags & IFF_LOOPBACK) == 0;
}

void set_option(const Descriptor& socket, int level, int name, int value) {
  check(setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

// Keeps errno through the closing.
Descriptor unless_failed(Descriptor socket, bool failed) {
  const int error = errno;
  if (failed) socket = {};
  errno = error;
  return socket;
}

}  // namespace

std::vector<IpAddress> own_addresses(const Settings& settings) {
  ifaddrs* first = nullptr;
  check(getifaddrs(&first), "listing the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::multimap<int, IpAddress> ranked;
  for (const ifaddrs* interface = first; interface != nullptr; interface = interface->ifa_next) {
    const std::optional<IpAddress> address = ip_of(interface->ifa_addr);
    if (!address || (interface->ifa_flags & IFF_UP) == 0 ||
        !is_allowed(*interface, settings.interfaces) ||
        settings.ip_version.value_or(is_ipv4(*address) ? 4 : 6) != (is_ipv4(*address) ? 4 : 6)) {
      continue;
    }
    const std::string_view name = interface->ifa_name;
    const bool is_bridge =
        name.starts_with("docker") || name.starts_with("br-") || name.starts_with("virbr");
    ranked.emplace((is_bridge ? 2 : 0) + (is_ipv4(*address) ? 0 : 1), *address);
  }
  std::vector<IpAddress> addresses;
  addresses.reserve(ranked.size());
  for (const auto& [rank, address] : ranked) addresses.push_back(address);
  return addresses;
}

std::vector<IpAddress> resolve(const std::string& host) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &wanted, &first); error != 0) {
    throw Error("cannot find the host ", quote(host), ": ", gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<IpAddress> addresses;
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    if (const auto address = ip_of(found->ai_addr)) addresses.push_back(*address);
  }
  return addresses;
}

std::string to_text(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_ipv4(address) ? inet_ntop(AF_INET, &address[kMappedPrefix], text.data(), text.size())
                          : inet_ntop(AF_INET6, address.data(), text.data(), text.size());
}

SocketAddress::SocketAddress(const std::string& abstract_name)
    : size_(offsetof(sockaddr_un, sun_path) + 1 + abstract_name.size()) {
  sockaddr_un address{AF_UNIX, {}};
  abstract_name.copy(&address.sun_path[1], abstract_name.size());  // After a leading zero.
  std::memcpy(&address_, &address, sizeof address);
}

SocketAddress::SocketAddress(const IpAddress& address, std::uint16_t port)
    : size_(is_ipv4(address) ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)) {
  if (is_ipv4(address)) {
    sockaddr_in four{AF_INET, htons(port), {}, {}};
    std::memcpy(&four.sin_addr, &address[kMappedPrefix], sizeof four.sin_addr);
    std::memcpy(&address_, &four, size_);
  } else {
    sockaddr_in6 six{AF_INET6, htons(port), 0, {}, 0};
    std::memcpy(&six.sin6_addr, address.data(), address.size());
    std::memcpy(&address_, &six, size_);
  }
}

Descriptor SocketAddress::bind(int type) const {
  Descriptor bound(check(socket(address_.ss_family, type | SOCK_CLOEXEC, 0), "socket"));
  set_option(bound, SOL_SOCKET, SO_REUSEADDR, 1);  // A ticket may start one job after another.
  const int result = ::bind(bound.get(), reinterpret_cast<const sockaddr*>(&address_), size_);
  return unless_failed(std::move(bound), result != 0);
}

Descriptor SocketAddress::listen() const {
  Descriptor listener = bind(SOCK_STREAM | SOCK_NONBLOCK);
  const bool failed = listener.get() < 0 || ::listen(listener.get(), SOMAXCONN) != 0;
  return unless_failed(std::move(listener), failed);
}

Descriptor SocketAddress::connect(int type) const {
  Descriptor caller(socket(address_.ss_family, type | SOCK_CLOEXEC, 0));
  if (caller.get() < 0 && errno == EAFNOSUPPORT) return {};
  const int result =
      ::connect(check(caller.get(), "socket"), reinterpret_cast<const sockaddr*>(&address_), size_);
  return unless_failed(std::move(caller), result != 0 && errno != EINPROGRESS);
}

bool is_tcp(const Descriptor& socket) {
  int domain = 0;
  socklen_t size = sizeof domain;
  check(getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size), "getsockopt");
  return domain != AF_UNIX;
}

bool is_same_user(const Descriptor& unix_socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  check(getsockopt(unix_socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "getsockopt");
  return peer.uid == geteuid();
}

// The kernels at both ends do the probing, so a process that is merely stopped still answers.
void settle(const Descriptor& socket) {
  check(fcntl(socket.get(), F_SETFL, 0), "fcntl");
  if (!is_tcp(socket)) return;
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 3);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT,
             std::chrono::milliseconds(kLinkTimeout).count());
}

}  // namespace anyshmem
