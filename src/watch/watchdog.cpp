#include "watch/watchdog.hpp"

#include <algorithm>
#include <anyshmem/view.hpp>
#include <atomic>

namespace anyshmem {
namespace {

using namespace std::chrono_literals;
using Clock = Watchdog::Clock;

// A PE that has not posted for this long is silent.
constexpr auto kSilence = 700ms;
// How long the others leave the judging to PE 0.
constexpr auto kDeference = 1500ms;
// Longer than a wait that has ended can seem to go on.
constexpr auto kProof = 800ms;
constexpr auto kRecently = 300ms;

double seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

struct Watchdog::Post {
  std::atomic<Clock::time_point> time;
  std::atomic<bool> has_waits;
  std::atomic<std::uint32_t> version;  // Odd while `standing` is being written.
  Standing standing;
};

struct Watchdog::Board {
  std::atomic<bool> someone_is_leaving;
  std::atomic<Clock::time_point> heard_from_first_pe;
  std::atomic<Clock::time_point> last_report;
  std::atomic<int> reports;
  std::array<Post, kMaxNearPes> posts;
};

Watchdog::Watchdog(const Mesh& mesh, const Job& job, const Settings& settings, Mailbox& mailbox,
                   Gpu* gpu)
    : mesh_(mesh),
      job_(job),
      settings_(settings),
      own_waits_(mailbox, gpu, mesh.my_pe()),
      board_(mesh.share<Board>("anyshmem-waits")) {
  board_->posts[mesh.near_rank()].time = board_->heard_from_first_pe = Clock::now();
}

bool Watchdog::look(bool is_drained) {
  const Clock::time_point now = Clock::now();
  if (is_drained) last_drained_ = now;
  if (job_.early_exit()) board_->someone_is_leaving = true;
  const Standing own =
      own_waits_.gather(now, now - last_drained_ < kRecently, board_->someone_is_leaving);
  if (own.state == Standing::finalizing) board_->someone_is_leaving = true;
  post(own, now);

  const bool is_first = mesh_.my_pe() == 0;
  if (is_first) board_->heard_from_first_pe = now;
  if (!is_first && mesh_.near_rank() == 0) tell_first_pe(now);

  const bool is_waiting = own.count != 0;
  const bool judges =
      mesh_.has_network()
          ? is_first || (is_waiting && now - board_->heard_from_first_pe.load() > kDeference)
          : is_waiting;
  const Standings standings =
      judges || (is_waiting && job_.early_exit()) ? read_all(now) : Standings{};
  const std::optional<Abandonment> cut_off = find_cut_off(standings);
  end_if_abandoned(cut_off ? cut_off : find_abandonment(standings, mesh_.n_pes()), standings, now);
  if (judges) judge(standings, now);
  return is_waiting;
}

void Watchdog::post(const Standing& standing, Clock::time_point now) {
  Post& post = board_->posts[mesh_.near_rank()];
  if (standing.count != 0) {
    ++post.version;
    std::atomic_thread_fence(std::memory_order_release);  // The odd version before the writing.
    post.standing = standing;
    ++post.version;
  }
  post.has_waits = standing.count != 0;
  post.time = now;
}

Standings Watchdog::read_board(Clock::time_point now) const {
  Standings standings;
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    const Post& post = board_->posts[rank];
    const int pe = mesh_.own_machine().first + rank;
    if (job_.has_exited(pe)) {
      standings.push_back({pe, Standing::exited});
    } else if (now - post.time.load() > kSilence) {
      standings.push_back({pe, Standing::silent});
    } else if (post.has_waits) {
      Standing& copy = standings.emplace_back(Standing{pe, Standing::silent});
      for (int tries = 0; tries < 100 && copy.count == 0; ++tries, std::this_thread::yield()) {
        const std::uint32_t version = post.version;
        const Standing seen = post.standing;
        std::atomic_thread_fence(std::memory_order_acquire);  // The copy before the second look.
        if (version % 2 == 0 && post.version == version) copy = seen;
      }
    }
  }
  return standings;
}

Standings Watchdog::read_all(Clock::time_point now) const {
  Standings all;
  for (const Machine& machine : mesh_.machines()) {
    const auto fill = [&](Standing::State state) {
      for (int pe = machine.first; pe < machine.end(); ++pe)
        all.push_back({pe, job_.has_exited(pe) ? Standing::exited : state});
    };
    const auto far = far_posts_.find(machine.first);
    if (&machine == &mesh_.own_machine()) {
      std::ranges::copy(read_board(now), std::back_inserter(all));
    } else if (mesh_.my_pe() != 0 || job_.has_exited(machine.first)) {
      fill(Standing::unknown);
    } else if (far != far_posts_.end() && now - far->second.time > kSilence) {
      fill(Standing::silent);
    } else if (far != far_posts_.end()) {
      std::ranges::copy(far->second.standings, std::back_inserter(all));
    }
  }
  return all;
}

// One message is on its way at a time, so a stopped PE 0 does not hold this thread.
void Watchdog::tell_first_pe(Clock::time_point now) {
  if (awaits_reply_) return;
  board_->heard_from_first_pe = now;
  const Standings standings = read_board(now);
  if (!std::exchange(has_told_of_waits_, !standings.empty()) && standings.empty()) return;
  job_.send_news(0, to_message(std::span(standings)));
  awaits_reply_ = true;
}

void Watchdog::receive(int sender, std::string_view news) {
  if (mesh_.my_pe() != 0) {
    awaits_reply_ = false;
    if (from_message<char>(news, 1)[0] != 0) board_->someone_is_leaving = true;
    return;
  }
  far_posts_.erase(sender);
  if (!news.empty()) {
    FarPost& post = far_posts_[sender] = {
        from_message<Standing>(news, news.size() / sizeof(Standing)), Clock::now()};
    if (std::ranges::any_of(post.standings, &Standing::is_leaving))
      board_->someone_is_leaving = true;
  }
  job_.send_news(sender, to_message<char>(board_->someone_is_leaving ? 1 : 0));
}

// A PE that others' news went by has exited, so no wait can be shown to have hope.
std::optional<Abandonment> Watchdog::find_cut_off(const Standings& standings) const {
  const auto waiter = std::ranges::find_if(standings, &Standing::count);
  if (!mesh_.has_network() || waiter == standings.end()) return std::nullopt;
  for (const Machine& machine : mesh_.machines()) {
    if (job_.has_exited(machine.first) && (machine.first == 0 || machine.size > 1))
      return Abandonment{machine.first, waiter->pe};
  }
  return std::nullopt;
}

void Watchdog::end_if_abandoned(std::optional<Abandonment> found, const Standings& standings,
                                Clock::time_point now) {
  if (!found) return abandoned_since_.reset();
  if (!abandoned_since_) abandoned_since_ = now;
  if (now - *abandoned_since_ < kProof) return;
  const Standing* leaver = standing_of(standings, found->leaver);
  const bool finalizes = leaver != nullptr && leaver->state == Standing::finalizing;
  end_job(1, concat(mesh_.name_of(found->leaver),
                    finalizes ? " is in rocshmem_finalize" : " exited without rocshmem_finalize",
                    ", and PE ", found->waiter, " is still waiting",
                    describe_waits(standings, mesh_.n_pes())));
}

void Watchdog::judge(const Standings& standings, Clock::time_point now) {
  std::chrono::nanoseconds longest{};
  for (const Standing& standing : standings) {
    if (standing.count != 0) longest = std::max(longest, standing.waits()[0].age());
  }
  if (settings_.timeout && longest >= *settings_.timeout) {
    end_job(1, concat("a wait has lasted ", seconds(*settings_.timeout),
                      " s (ROCSHMEM_TIMEOUT), so the job ends",
                      describe_waits(standings, mesh_.n_pes())));
  }
  // A program that often waits long hears of it ever less often.
  const auto patience =
      settings_.report_after * (std::int64_t{1} << std::min(board_->reports.load(), 10));
  Clock::time_point last = board_->last_report;
  if (settings_.verbosity < Verbosity::warnings || longest < patience || now - longest < last ||
      !board_->last_report.compare_exchange_strong(last, now)) {
    return;
  }
  ++board_->reports;
  print_line(concat("a wait has lasted ", seconds(patience),
                    " s, and goes on; ROCSHMEM_TIMEOUT would end the job",
                    describe_waits(standings, mesh_.n_pes())));
}

}  // namespace anyshmem
