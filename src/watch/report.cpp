#include "watch/report.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iomanip>
#include <map>

#include "pe_names.hpp"

namespace anyshmem {
namespace {

constexpr std::size_t kMostLines = 64;
constexpr const char* kNewLine = "\nanyshmem:   ";

Members members_of(const Wait& wait, int n_pes) {
  return Handle{wait.stall.awaited.subject}.members(n_pes);
}

// The host and kernels each have their own collectives on a team.
auto collective_of(const Wait& wait, int n_pes) {
  const Members members = members_of(wait, n_pes);
  return std::tuple(Handle{wait.stall.awaited.subject}.slot(), members.start, members.size,
                    wait.stall.waiter == Stall::host);
}

// A member that is in the collective is waiting in it too, or for its own moves.
bool has_come(const Standing* member, const Wait& wait, int n_pes) {
  if (member == nullptr) return false;
  if (member->state == Standing::unknown || member->has_more)
    return member->pe != wait.stall.awaited.pe;
  return std::ranges::any_of(member->waits(), [&](const Wait& other) {
    return other.is_for_team() ? collective_of(other, n_pes) == collective_of(wait, n_pes)
                               : other.stall.awaited.kind >= Awaited::network;
  });
}

std::string absentees(const Standings& standings, const Wait& wait, int n_pes) {
  const Members members = members_of(wait, n_pes);
  std::set<int> absent;
  for (int rank = 0; rank < members.size; ++rank) {
    if (!has_come(standing_of(standings, members.pe(rank)), wait, n_pes))
      absent.insert(members.pe(rank));
  }
  if (absent.empty()) return "every member is in a collective of it, so their calls may differ";
  return list_of(absent) + (absent.size() == 1 ? " has" : " have") + " not arrived";
}

std::string show(std::uint64_t bits, Awaited::Format format) {
  if (format == Awaited::real) return concat(std::setprecision(17), std::bit_cast<double>(bits));
  return format == Awaited::integer ? concat(static_cast<std::int64_t>(bits)) : concat(bits);
}

// Who it is, and what for.
class Describer {
 public:
  Describer(const Standings& standings, int n_pes) : standings_(standings), n_pes_(n_pes) {}

  std::string operator()(const Wait& wait) {
    const Stall& stall = wait.stall;
    std::string text = stall.call;
    if (wait.is_for_team()) text += " on " + team_name(wait);
    if (stall.waiter == Stall::kernel && stall.awaited.kind != Awaited::network) {
      text += concat(" in work-group (", stall.work_group[0], ", ", stall.work_group[1], ", ",
                     stall.work_group[2], ")");
    }
    return concat(text, wait.alike > 1 ? " and others" : "", ": ", cause(wait));
  }

 private:
  std::string cause(const Wait& wait) {
    constexpr std::array kComparisons{"==", "!=", ">", ">=", "<", "<="};
    const Awaited& awaited = wait.stall.awaited;
    switch (awaited.kind) {
      case Awaited::variable:
        return concat("sees ", show(awaited.seen, awaited.format), " and wants ",
                      kComparisons[awaited.cmp % kComparisons.size()], " ",
                      show(awaited.wanted, awaited.format));
      case Awaited::lock:
        return concat("is number ", static_cast<std::uint32_t>(awaited.wanted - awaited.seen),
                      " in line for the lock");
      case Awaited::root:
        return concat("the root, PE ", awaited.pe, ", has not arrived");
      case Awaited::network:
        return awaited.pe < 0 ? "the network has not answered"
                              : concat("PE ", awaited.pe, " has not answered");
      case Awaited::gpu:
        return "the library's kernel has not run; the GPU is full, or its driver is held";
      case Awaited::members:
      case Awaited::errand:
        break;
    }
    auto [known, is_new] = absentees_.try_emplace(collective_of(wait, n_pes_));
    if (is_new) known->second = absentees(standings_, wait, n_pes_);
    return known->second;
  }

  const std::string& team_name(const Wait& wait) {
    auto [known, is_new] = team_names_.try_emplace(collective_of(wait, n_pes_));
    if (is_new) known->second = name_of(Handle{wait.stall.awaited.subject});
    return known->second;
  }

  using Collective = decltype(collective_of({}, 0));

  const Standings& standings_;
  int n_pes_;
  // Thousands of PEs may be in one.
  std::map<Collective, std::string> absentees_;
  std::map<Collective, std::string> team_names_;
};

// What to say of a PE that has no wait to show.
std::string describe_state(const Standing* standing) {
  if (standing == nullptr) return "in no long wait of this library";
  if (standing->state == Standing::exited) return "exited without rocshmem_finalize";
  return standing->state == Standing::silent
             ? "no response; stopped, or held by a debugger"
             : "unknown, since the way to its machine is by a PE that is gone or silent";
}

}  // namespace

const Standing* standing_of(const Standings& standings, int pe) {
  const auto found = std::ranges::lower_bound(standings, pe, {}, &Standing::pe);
  return found != standings.end() && found->pe == pe ? &*found : nullptr;
}

std::string describe_waits(const Standings& standings, int n_pes) {
  struct Line {
    std::string text;
    const void* address;  // The first PE's.
    std::set<int> pes{};
    std::chrono::nanoseconds age{};
  };
  std::map<std::pair<std::string, std::uint64_t>, Line> alike;
  const auto add = [&](int pe, const std::string& text, const Wait& wait = {}) {
    const auto* address =
        reinterpret_cast<const void*>(wait.place == 0 ? 0 : wait.stall.awaited.subject);
    Line& line = alike.try_emplace({text, wait.place}, Line{text, address}).first->second;
    line.pes.insert(pe);
    line.age = std::max(line.age, wait.age());
  };
  Describer describe(standings, n_pes);
  for (int pe = 0; pe < n_pes; ++pe) {
    const Standing* standing = standing_of(standings, pe);
    if (standing == nullptr || standing->count == 0) {
      add(pe, describe_state(standing));
      continue;
    }
    for (const Wait& wait : standing->waits()) {
      // An errand's kernel says more than its runner.
      if (wait.stall.waiter != Stall::errand_runner) add(pe, describe(wait), wait);
    }
    if (standing->has_more) add(pe, "in further waits");
  }

  // The shortest lists first, since the odd PE out is the likely cause.
  std::vector<Line> lines;
  lines.reserve(alike.size());
  for (auto& [key, line] : alike) lines.push_back(std::move(line));
  std::ranges::stable_sort(
      lines, {}, [](const Line& line) { return std::pair(line.pes.size(), *line.pes.begin()); });
  std::string report;
  for (const auto& [text, address, pes, age] :
       std::span(lines).first(std::min(lines.size(), kMostLines))) {
    const double seconds = std::chrono::duration<double>(age).count();
    report += concat(
        kNewLine, list_of(pes),
        seconds == 0 ? "" : concat(", for ", std::fixed, std::setprecision(1), seconds, " s"), ": ",
        text);
    if (address != nullptr)
      report += concat(" at ", address, pes.size() > 1 ? concat(" on PE ", *pes.begin()) : "");
  }
  return lines.size() > kMostLines
             ? concat(report, kNewLine, "and ", lines.size() - kMostLines, " more lines")
             : report;
}

std::optional<Abandonment> find_abandonment(const Standings& standings, int n_pes) {
  std::vector<const Standing*> leavers;
  std::vector<const Standing*> others;
  for (const Standing& standing : standings) {
    // It may be in the middle of telling its peers that it has arrived.
    if (standing.state == Standing::silent || standing.state == Standing::unknown)
      return std::nullopt;
    (standing.is_leaving() ? leavers : others).push_back(&standing);
  }
  if (leavers.empty()) return std::nullopt;

  for (const Standing& standing : standings) {
    const bool is_finalizing = standing.state == Standing::finalizing;
    for (const Wait& wait : standing.waits()) {
      const Awaited& awaited = wait.stall.awaited;
      const auto needed = std::ranges::find_if(leavers, [&](const Standing* leaver) {
        if (is_finalizing && leaver->state == Standing::finalizing) return false;
        if (awaited.kind == Awaited::root) return awaited.pe == leaver->pe;
        if (awaited.kind != Awaited::members) return false;
        // Over a network, one member can be long done while another's bytes are on their way.
        if (awaited.pe >= 0 && Team(Handle{awaited.subject}).has_far_members())
          return awaited.pe == leaver->pe;
        return members_of(wait, n_pes).rank_of(leaver->pe) >= 0;
      });
      if (needed != leavers.end()) return Abandonment{(*needed)->pe, standing.pe};
    }
  }
  // Anyone might set a variable, so nobody must be left who could. A correct program may have PEs
  // in finalize while others work, so that takes more evidence than an exit.
  const auto exited = std::ranges::find(leavers, Standing::exited, &Standing::state);
  const auto is_helpless = [&](const Standing* standing) {
    return standing->state == Standing::stuck ||
           (standing->state == Standing::waiting && exited != leavers.end());
  };
  if (others.empty() || std::ssize(standings) != n_pes || !std::ranges::all_of(others, is_helpless))
    return std::nullopt;
  return Abandonment{(exited != leavers.end() ? *exited : leavers[0])->pe, others[0]->pe};
}

}  // namespace anyshmem
