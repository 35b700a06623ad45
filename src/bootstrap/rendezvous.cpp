#include "bootstrap/rendezvous.hpp"

#include <poll.h>
#include <rocshmem/rocshmem_config.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <anyshmem/view.hpp>
#include <cstring>
#include <thread>

#include "job.hpp"

namespace anyshmem {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kCheckInterval(100);
constexpr std::chrono::seconds kTimeToReport(10);

struct Hello {
  Ticket::Bytes secret;
  std::array<char, 16> version;
  int pe;
  int n_pes;
};

constexpr decltype(Hello::version) kVersion{ANYSHMEM_VERSION};

struct Address {
  explicit Address(const std::string& name) {
    name.copy(&address.sun_path[1], name.size());  // The leading zero makes it abstract.
    size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{AF_UNIX, {}};
  socklen_t size;
};

Descriptor open_socket(int type = SOCK_SEQPACKET) {
  return Descriptor(check(socket(AF_UNIX, type | SOCK_CLOEXEC, 0), "socket"));
}

bool is_same_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  check(getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size), "getsockopt");
  return peer.uid == geteuid();
}

Address exit_notice(const Ticket& ticket, int pe) {
  return Address(concat(ticket.socket_name(), "-gone-", pe));
}

// Decides how long to wait for PEs that have not called init.
class Patience {
 public:
  Patience(const Member& member, Timeout timeout) : member_(member), timeout_(timeout) {}

  // Throws if there is no point in waiting for them any longer.
  void wait_on_for(const std::vector<int>& absentees) {
    const Clock::duration waited = Clock::now() - start_;
    if (waited < kCheckInterval) return;
    std::string list;
    for (const int pe : absentees) {
      const Address notice = exit_notice(member_.ticket, pe);
      const Descriptor socket = open_socket(SOCK_DGRAM);
      if (connect(socket.get(), notice.get(), notice.size) == 0) {
        throw Error("PE ", pe, " exited without calling init");
      }
      list += concat(list.empty() ? "PE " : ", ", pe);
    }
    if (timeout_ && waited > *timeout_) {
      throw Error(list, " did not call init in time (ROCSHMEM_BOOTSTRAP_TIMEOUT)");
    }
    // PE 0 speaks for the job, and PE 1 if PE 0 is the one that is missing.
    if (waited > kTimeToReport && member_.pe <= 1 && !std::exchange(reported_, true)) {
      print_line(concat("PE ", member_.pe, " is still waiting for ", list, " to call init"));
    }
  }

 private:
  Member member_;
  Timeout timeout_;
  Clock::time_point start_ = Clock::now();
  bool reported_ = false;
};

class Host {
 public:
  explicit Host(const Member& member) : member_(member), channels_(member.n_pes) {
    const Address address(member.ticket.socket_name());
    const int bound = bind(listener_.get(), address.get(), address.size);
    if (bound != 0 && errno == EADDRINUSE) throw Error("two processes claim to be PE 0");
    check(bound, "bind");
    check(listen(listener_.get(), SOMAXCONN), "listen");
  }

  std::vector<Channel> admit_all(Patience patience) {
    while (admitted_ < member_.n_pes) {
      // A caller that says nothing must not hold up the others.
      std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
      for (const Descriptor& caller : callers_) watched.push_back({caller.get(), POLLIN, 0});
      if (poll(watched.data(), watched.size(), kCheckInterval.count()) <= 0) {
        patience.wait_on_for(absentees());
      }

      for (std::size_t i = 1; i < watched.size(); ++i) {
        if (watched[i].revents != 0) hear(std::move(callers_[i - 1]));
      }
      std::erase_if(callers_, [](const Descriptor& caller) { return caller.get() < 0; });
      if (watched[0].revents != 0) {
        Descriptor caller(
            check(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
        if (is_same_user(caller)) callers_.push_back(std::move(caller));
      }
    }
    return std::move(channels_);
  }

 private:
  // Drops a stranger, but a ticket holder that disagrees is an error.
  void hear(Descriptor caller) {
    Hello hello{};
    if (recv(caller.get(), &hello, sizeof hello, 0) != sizeof hello ||
        hello.secret != member_.ticket.secret) {
      return;
    }
    if (hello.version != kVersion) {
      hello.version.back() = '\0';
      throw Error("PE ", hello.pe, " uses AnySHMEM ", hello.version.data(),
                  ", and PE 0 uses " ANYSHMEM_VERSION);
    }
    if (hello.n_pes != member_.n_pes) {
      throw Error("PE ", hello.pe, " expects ", hello.n_pes, " PEs, and PE 0 expects ",
                  member_.n_pes);
    }
    if (channels_.at(hello.pe).is_open()) throw Error("two processes claim to be PE ", hello.pe);
    channels_[hello.pe] = Channel(std::move(caller), hello.pe);
    ++admitted_;
  }

  std::vector<int> absentees() const {
    std::vector<int> pes;
    for (int pe = 1; pe < member_.n_pes; ++pe) {
      if (!channels_[pe].is_open()) pes.push_back(pe);
    }
    return pes;
  }

  Member member_;
  Descriptor listener_ = open_socket();
  std::vector<Descriptor> callers_;
  std::vector<Channel> channels_;
  int admitted_ = 1;
};

Channel call_host(const Member& member, Patience patience) {
  const Address address(member.ticket.socket_name());
  Descriptor socket = open_socket();
  for (std::chrono::microseconds pause(100);
       connect(socket.get(), address.get(), address.size) != 0;
       pause = std::min(pause * 3 / 2, decltype(pause)(milliseconds(10)))) {
    if (errno != ECONNREFUSED && errno != EINTR) check(-1, "connect");
    patience.wait_on_for({0});
    std::this_thread::sleep_for(pause);
  }
  if (!is_same_user(socket)) throw Error("PE 0 belongs to another user");

  Channel channel(std::move(socket), 0);
  const Hello hello{member.ticket.secret, kVersion, member.pe, member.n_pes};
  channel.send(std::as_bytes(std::span(&hello, 1)));
  return channel;
}

}  // namespace

std::vector<Channel> rendezvous(const Member& member, Timeout timeout) {
  if (member.n_pes < 1 || member.n_pes > kMaxPes) {
    throw Error("a job has 1 to ", kMaxPes, " PEs, not ", member.n_pes);
  }
  if (member.pe < 0 || member.pe >= member.n_pes) {
    throw Error("rank ", member.pe, " is outside a job of ", member.n_pes, " PEs");
  }
  member.ticket.validate();

  const Patience patience(member, timeout);
  if (member.pe == 0) return Host(member).admit_all(patience);
  std::vector<Channel> channels;
  channels.push_back(call_host(member, patience));
  return channels;
}

Descriptor announce_exit(const Ticket& ticket, int pe) {
  const Address notice = exit_notice(ticket, pe);
  Descriptor socket = open_socket(SOCK_DGRAM);
  check(bind(socket.get(), notice.get(), notice.size), "bind");
  return socket;
}

}  // namespace anyshmem
