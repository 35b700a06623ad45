#include "bootstrap/rendezvous.hpp"

#include <rocshmem/rocshmem_config.h>

#include <algorithm>
#include <anyshmem/view.hpp>
#include <map>
#include <set>

#include "job.hpp"
#include "pe_names.hpp"

namespace anyshmem {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kTimeToCheck = 100ms;
constexpr auto kTimeToReport = 10s;
// Without word from a launcher, PE 0 takes it that the job is on one machine for this long.
constexpr auto kTimeBeforePorts = 1s;

constexpr decltype(Hello::version) kVersion{ANYSHMEM_VERSION};

// The first byte of PE 0's answer to a hello. The machines follow it, or the reason.
enum Answer : char { kRefused, kWelcome, kWelcomeOverTcp };

SocketAddress exit_notice(const Ticket& ticket, int pe) {
  return SocketAddress(concat(ticket.socket_name(), "-gone-", pe));
}

std::set<int> pes_from(int first, int end) {
  std::set<int> pes;
  for (int pe = first; pe < end; ++pe) pes.insert(pes.end(), pe);
  return pes;
}

Star star_of(std::map<int, Guest>& guests, const std::set<int>& pes) {
  Star star;
  for (const int pe : pes) star.channels.push_back(std::move(guests.at(pe).channel));
  return star;
}

Star star_around(Channel centre) {
  Star star{false, {}};
  star.channels.push_back(std::move(centre));
  return star;
}

bool hold_each_pe_once(const std::vector<Machine>& machines, int n_pes) {
  int next = 0;
  for (const Machine& machine : machines) {
    if (machine.first != next || machine.size < 1 || machine.size > n_pes - next) return false;
    next = machine.end();
  }
  return next == n_pes;
}

class Rendezvous {
 public:
  explicit Rendezvous(const Member& member) : member_(member) {
    hello_ = {member.ticket.secret,
              kVersion,
              member.pe,
              member.n_pes,
              {},
              Site::here(),
              0,
              settings_.forces_network ? 1U : 0U,
              {}};
    if (settings_.host_id.empty()) {
      gethostname(hello_.host.data(), hello_.host.size() - 1);
    } else {
      settings_.host_id.copy(hello_.host.data(), hello_.host.size() - 1);
      hello_.host_id = digest(settings_.host_id);
    }
  }

  Party as_host() {
    if (member_.ticket.origin != hello_.site) {
      throw Error("the unique id was made on another machine than that of PE 0");
    }
    Door door(member_.ticket, 0);
    std::map<int, Guest> guests = admit(door, pes_from(1, member_.n_pes));
    Party party = arrange(guests);
    const std::string answer = char{party.uses_tcp ? kWelcomeOverTcp : kWelcome} +
                               to_message<Machine>(std::span(party.machines));
    for (const auto& [pe, guest] : guests) guest.channel.send(answer);

    std::set<int> leaders;
    for (const Machine& machine : std::span(party.machines).subspan(1))
      leaders.insert(machine.first);
    party.near = star_of(guests, pes_from(1, party.machines[0].size));
    party.leaders = star_of(guests, leaders);
    guests.clear();
    guests = admit(door, leaders);
    party.lifelines = star_of(guests, leaders);
    return party;
  }

  Party as_guest() {
    Channel host = call(0);
    Party party = hear_answer(host, member_.n_pes);
    const Machine& mine = machine_of(party.machines, member_.pe);
    if (mine.first != member_.pe) {
      party.near = star_around(mine.first == 0 ? std::move(host) : call(mine.first));
      return party;
    }
    party.leaders = star_around(std::move(host));
    party.lifelines = star_around(call(0));
    Door door(member_.ticket, member_.pe);
    const std::set<int> others = pes_from(mine.first + 1, mine.first + mine.size);
    std::map<int, Guest> guests = admit(door, others);
    party.near = star_of(guests, others);
    return party;
  }

 private:
  Channel call(int pe) {
    return knock(member_.ticket, pe, hello_, [&] { wait_on_for({pe}); });
  }

  std::map<int, Guest> admit(Door& door, std::set<int> absentees) {
    const Patience patience = [&] {
      if (member_.pe == 0 &&
          (member_.machines == Machines::several ||
           (member_.machines == Machines::unknown && waited() > kTimeBeforePorts))) {
        door.open_ports(settings_);
      }
      wait_on_for(absentees);
    };
    std::map<int, Guest> guests;
    std::optional<Guest> newest;
    try {
      for (patience(); !absentees.empty(); newest.reset()) {
        newest = door.next(patience);
        const int pe = newest->hello.pe;
        examine(*newest, absentees.erase(pe) == 0, guests);
        guests.emplace(pe, std::move(*newest));
      }
    } catch (const Error& error) {
      if (newest) refuse(*newest, error.what());
      for (const auto& [pe, guest] : guests) refuse(guest, error.what());
      throw;
    }
    return guests;
  }

  // The guest holds the ticket, so a disagreement is an error.
  void examine(const Guest& guest, bool is_twice, const std::map<int, Guest>& earlier) const {
    const Hello& theirs = guest.hello;
    const std::string& name = guest.channel.peer();
    const std::string me =
        guest.is_by_tcp ? name_pe(member_.pe, hello_.host) : concat("PE ", member_.pe);
    if (theirs.version != kVersion) {
      throw Error(
          name, " uses AnySHMEM ",
          quote({theirs.version.data(), strnlen(theirs.version.data(), theirs.version.size())}),
          ", and ", me, " uses \"" ANYSHMEM_VERSION "\"");
    }
    if (theirs.n_pes != member_.n_pes) {
      throw Error(name, " expects ", theirs.n_pes, " PEs, and ", me, " expects ", member_.n_pes);
    }
    if (!is_twice) return;
    const auto first = earlier.find(theirs.pe);
    throw Error(
        "two processes claim to be PE ", theirs.pe, ": ",
        first == earlier.end() ? "" : name_pe(theirs.pe, first->second.hello.host) + ", and ",
        name_pe(theirs.pe, theirs.host));
  }

  // Only a guest of PE 0 is listening for an answer.
  void refuse(const Guest& guest, const char* reason) const {
    if (member_.pe != 0) return;
    try {
      guest.channel.send(concat(char{kRefused}, reason));
    } catch (const PeerLost&) {  // NOLINT(bugprone-empty-catch): it has no need of the reason.
    }
  }

  Party arrange(const std::map<int, Guest>& guests) const {
    Party party;
    std::vector<const Hello*> hellos{&hello_};
    for (const auto& [pe, guest] : guests) {
      hellos.push_back(&guest.hello);
      party.uses_tcp |= guest.is_by_tcp;
    }
    const bool is_forced = std::ranges::any_of(hellos, &Hello::wants_network);
    for (const Hello* hello : hellos) {
      const std::uint64_t identity = digest(to_message(hello->site) + to_message(hello->host_id));
      if (is_forced || party.machines.empty() || party.machines.back().identity != identity) {
        party.machines.push_back({hello->pe, 0, hello->site.kernel, identity, hello->host});
      }
      ++party.machines.back().size;
    }
    return party;
  }

  Clock::duration waited() const { return Clock::now() - start_; }

  std::optional<std::chrono::milliseconds> timeout() const {
    if (settings_.bootstrap_timeout || member_.machines == Machines::one)
      return settings_.bootstrap_timeout;
    return member_.machines == Machines::unknown ? 2min : 10min;
  }

  // Throws if there is no point in waiting for them any longer.
  void wait_on_for(const std::set<int>& absentees) {
    if (waited() < next_check_ || absentees.empty()) return;
    next_check_ = waited() + kTimeToCheck;
    for (const int pe : member_.machines == Machines::one ? absentees : std::set<int>{}) {
      if (exit_notice(member_.ticket, pe).connect(SOCK_DGRAM).get() >= 0) {
        throw Error("PE ", pe, " exited without calling init");
      }
    }
    if (const auto limit = timeout(); limit && waited() > *limit) {
      throw Error(list_of(absentees), where_they_would_be(),
                  " did not call init in time (ROCSHMEM_BOOTSTRAP_TIMEOUT)",
                  member_.machines == Machines::unknown ? ", or not with this unique id" : "");
    }
    // PE 0 speaks for the job, and PE 1 if PE 0 is the one that is missing.
    if (waited() > kTimeToReport && member_.pe <= 1 && !std::exchange(reported_, true)) {
      print_line(concat("PE ", member_.pe, " is still waiting for ", list_of(absentees),
                        where_they_would_be(), " to call init"));
    }
  }

  // Only of PE 0 is that known before it has come.
  std::string where_they_would_be() const {
    std::string addresses;
    for (const IpAddress& address : member_.ticket.addresses) {
      if (address != IpAddress{})
        addresses += (addresses.empty() ? " at " : " or ") + to_text(address);
    }
    return member_.ticket.origin == hello_.site ? "" : addresses;
  }

  Member member_;
  Settings settings_ = Settings::before_meeting();
  Hello hello_;
  Clock::time_point start_ = Clock::now();
  Clock::duration next_check_ = kTimeToCheck;
  bool reported_ = false;
};

}  // namespace

const Machine& machine_of(const std::vector<Machine>& machines, int pe) {
  return *std::prev(std::ranges::upper_bound(machines, pe, {}, &Machine::first));
}

Party hear_answer(const Channel& host, int n_pes) {
  std::string answer;
  try {
    answer = host.receive();
  } catch (const LinkLost&) {
    throw;
  } catch (const PeerLost&) {
    throw PeerLost(host.peer(), " has left the job, or did not accept this PE's unique id");
  }
  if (answer.empty()) throw Error(host.peer(), " is out of step with this PE");
  const std::string_view rest = std::string_view(answer).substr(1);
  if (answer[0] == kRefused) throw PeerLost(host.peer(), " says: ", rest);
  Party party;
  party.machines = from_message<Machine>(rest, rest.size() / sizeof(Machine));
  party.uses_tcp = answer[0] == kWelcomeOverTcp;
  if (!hold_each_pe_once(party.machines, n_pes))
    throw Error(host.peer(), " is out of step with this PE");
  return party;
}

Party rendezvous(const Member& member) {
  if (member.n_pes < 1 || member.n_pes > kMaxPes) {
    throw Error("a job has 1 to ", kMaxPes, " PEs, not ", member.n_pes);
  }
  if (member.pe < 0 || member.pe >= member.n_pes) {
    throw Error("rank ", member.pe, " is outside a job of ", member.n_pes, " PEs");
  }
  member.ticket.validate();

  Party party = member.pe == 0 ? Rendezvous(member).as_host() : Rendezvous(member).as_guest();
  if (const Machine& largest = *std::ranges::max_element(party.machines, {}, &Machine::size);
      largest.size > kMaxNearPes) {
    throw Error("a machine has at most ", kMaxNearPes, " PEs, not ", largest.size);
  }
  return party;
}

Descriptor announce_exit(const Ticket& ticket, int pe) {
  Descriptor socket = exit_notice(ticket, pe).bind(SOCK_DGRAM);
  check(socket.get(), "bind");
  return socket;
}

}  // namespace anyshmem
