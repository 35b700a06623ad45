#include "bootstrap/door.hpp"

#include <poll.h>

#include <algorithm>

#include "timeout.hpp"

namespace anyshmem {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kPollInterval = 100ms;
// With so many that have not said hello, more are let in only as the oldest run out of time.
constexpr std::size_t kMostCallers = 256;
constexpr auto kTimeForHello = 2s;

SocketAddress door_of(const Ticket& ticket, int pe) {
  return SocketAddress(concat(ticket.socket_name(), '-', pe));
}

// Reads what has come of a fixed number of bytes. False if the connection is over.
bool read_more(const Descriptor& socket, void* start, std::size_t bytes, std::size_t& done) {
  const ssize_t received =
      recv(socket.get(), static_cast<char*>(start) + done, bytes - done, MSG_DONTWAIT);
  if (received > 0) done += received;
  return received > 0 || (received < 0 && (errno == EAGAIN || errno == EINTR));
}

// One place where a door may be.
struct Attempt {
  SocketAddress address;
  std::string peer;
  Descriptor socket{};
  Ticket::Bytes greeting{};
  std::size_t heard = 0;

  bool is_greeted_as(const Ticket::Bytes& name) {
    const bool is_open = read_more(socket, greeting.data(), greeting.size(), heard);
    if (heard == greeting.size() && greeting == name) return true;
    if (!is_open || heard == greeting.size()) {
      socket = {};
      heard = 0;
    }
    return false;
  }
};

std::vector<Attempt> attempts_for(const Ticket& ticket, int pe) {
  std::vector<Attempt> attempts;
  attempts.push_back({door_of(ticket, pe), concat("PE ", pe)});
  if (pe != 0 || ticket.origin == Site::here()) return attempts;
  for (const IpAddress& address : ticket.addresses) {
    if (address == IpAddress{}) continue;
    for (const std::uint16_t port : ticket.ports()) {
      attempts.push_back({SocketAddress(address, port), concat("PE 0 at ", to_text(address))});
    }
  }
  if (attempts.size() == 1) {
    throw Error(
        "PE 0 is on another machine, and has no address there; see "
        "ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME");
  }
  return attempts;
}

}  // namespace

std::string name_pe(int pe, const HostName& host) {
  const std::string quoted = quote({host.data(), strnlen(host.data(), host.size())});
  return concat("PE ", pe, " on ", quoted.substr(1, quoted.size() - 2));
}

Door::Door(const Ticket& ticket, int pe) : ticket_(ticket) {
  Descriptor listener = door_of(ticket, pe).listen();
  if (listener.get() < 0 && errno == EADDRINUSE) throw Error("two processes claim to be PE ", pe);
  check(listener.get(), "listening for the other PEs");
  listeners_.push_back(std::move(listener));
}

void Door::open_ports(const Settings& settings) {
  if (listeners_.size() > 1) return;
  for (const IpAddress& address : own_addresses(settings)) {
    for (const std::uint16_t port : ticket_.ports()) {
      if (Descriptor listener = SocketAddress(address, port).listen(); listener.get() >= 0) {
        listeners_.push_back(std::move(listener));
        break;
      }
    }
  }
}

Guest Door::next(const Patience& patience) {
  for (;; patience()) {
    if (callers_.size() >= kMostCallers &&
        Clock::now() - callers_.front().arrival > kTimeForHello) {
      callers_.front().socket = {};
    }
    std::erase_if(callers_, [](const Caller& caller) { return caller.socket.get() < 0; });
    const std::size_t known = callers_.size();
    std::vector<pollfd> watched;
    watched.reserve(known + listeners_.size());
    for (const Caller& caller : callers_) watched.push_back({caller.socket.get(), POLLIN, 0});
    for (const Descriptor& listener : listeners_) {
      watched.push_back({known < kMostCallers ? listener.get() : -1, POLLIN, 0});
    }
    poll(watched.data(), watched.size(), kPollInterval.count());

    for (std::size_t i = 0; i < watched.size(); ++i) {
      if (watched[i].revents == 0) continue;
      if (i >= known) {
        greet(listeners_[i - known]);
      } else if (std::optional<Guest> guest = hear(callers_[i])) {
        return std::move(*guest);
      }
    }
  }
}

void Door::greet(const Descriptor& listener) {
  Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (socket.get() < 0 && errno == EMFILE) throw Error("too many open files; raise ulimit -n");
  if (socket.get() < 0 || (!is_tcp(socket) && !is_same_user(socket))) return;
  send(socket.get(), ticket_.name.data(), ticket_.name.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  callers_.push_back({std::move(socket), Clock::now()});
}

std::optional<Guest> Door::hear(Caller& caller) const {
  const bool is_open = read_more(caller.socket, &caller.hello, sizeof caller.hello, caller.heard);
  if (is_open && caller.heard < sizeof caller.hello) return std::nullopt;
  Descriptor socket = std::move(caller.socket);
  const Hello& hello = caller.hello;
  if (!is_open || hello.secret != ticket_.secret) return std::nullopt;
  settle(socket);
  const bool is_by_tcp = is_tcp(socket);
  const std::string peer = is_by_tcp ? name_pe(hello.pe, hello.host) : concat("PE ", hello.pe);
  return Guest{hello, Channel(std::move(socket), peer), is_by_tcp};
}

Channel knock(const Ticket& ticket, int pe, const Hello& hello, const Patience& patience) {
  std::vector<Attempt> attempts = attempts_for(ticket, pe);
  const std::chrono::microseconds longest_pause = attempts.size() == 1 ? 10ms : 250ms;
  Clock::time_point next_try = Clock::now();
  for (std::chrono::microseconds pause = 100us;; patience()) {
    if (Clock::now() >= next_try) {
      for (Attempt& attempt : attempts) {
        if (attempt.socket.get() < 0)
          attempt.socket = attempt.address.connect(SOCK_STREAM | SOCK_NONBLOCK);
      }
      if (const Descriptor& local = attempts[0].socket; local.get() >= 0 && !is_same_user(local)) {
        throw Error("PE ", pe, " belongs to another user");
      }
      pause = std::min(pause * 3 / 2, longest_pause);
      next_try = Clock::now() + pause;
    }
    std::vector<pollfd> watched;
    watched.reserve(attempts.size());
    for (const Attempt& attempt : attempts) watched.push_back({attempt.socket.get(), POLLIN, 0});
    const timespec timeout = to_timespec(pause);
    ppoll(watched.data(), watched.size(), &timeout, nullptr);

    for (std::size_t i = 0; i < attempts.size(); ++i) {
      Attempt& attempt = attempts[i];
      if (watched[i].revents == 0 || !attempt.is_greeted_as(ticket.name)) continue;
      settle(attempt.socket);
      // If this fails, so does the first receive.
      send(attempt.socket.get(), &hello, sizeof hello, MSG_NOSIGNAL);
      return {std::move(attempt.socket), attempt.peer};
    }
  }
}

}  // namespace anyshmem
