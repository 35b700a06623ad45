#include "watch/own_waits.hpp"

#include <unistd.h>

#include <algorithm>
#include <anyshmem/collectives.hpp>
#include <map>
#include <mutex>

#include "job.hpp"
#include "kernel_files.hpp"
#include "ledger.hpp"
#include "net/network.hpp"
#include "watch/threads.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;
using Clock = OwnWaits::Clock;

// A wait that has not posted for this long is over.
constexpr auto kFresh = 300ms;
// Longer than that, so a PE that goes from one wait to the next is seen to be running.
constexpr auto kLately = 500ms;
constexpr auto kStopped = 1s;
constexpr std::string_view kFinalize = "rocshmem_finalize";

// By thread. A work-group of the CPU target is one.
struct Posts {
  struct Post {
    Stall stall;
    Clock::time_point time;
  };

  std::mutex mutex;
  std::map<pid_t, Post> latest;
};

// Never destroyed: a kernel may be waiting at exit.
Posts& posts() {
  static auto* const instance = new Posts;
  return *instance;
}

thread_local WaitsAs::Role own_role = WaitsAs::program;

// Reading a far member's ledger is a wait too.
void compare_now_and_then(const Stall& stall, Clock::time_point now) {
  thread_local Clock::time_point next_time;
  if (now < next_time) return;
  next_time = Clock::time_point::max();
  const Call call{stall.call, 0, kFirstLibraryContext};
  guarded(call,
          [&] { compare_ledgers(call, Team(Handle{stall.awaited.subject}), stall.awaited.pe); });
  next_time = Clock::now() + kFresh;
}

Handle team_at(std::uintptr_t address) {
  const TeamPool& pool = library::view.kernel_teams;
  unsigned slot = 0;
  while (slot + 1 < Handle::kMaxSlots &&
         address_of(pool.slots) + offset_of_slot(pool, slot + 1) <= address)
    ++slot;
  if (slot == kSharedSlot) return {library::view.shared_team};
  if (slot < kFirstSplitSlot) return world();
  // A kernel may be using a team that has been destroyed.
  const Handle live{target::load_acquire(library::view.live_teams + slot)};
  return live.bits != 0 ? live : Handle::make(slot, {library::view.my_pe, 1, 1}, 0);
}

std::uint64_t place_of(const Awaited& awaited) {
  if (awaited.kind != Awaited::variable && awaited.kind != Awaited::lock) return 0;
  const Note note = Whereabouts::of(reinterpret_cast<const void*>(awaited.subject), 1);
  return Whereabouts::is_known(note) ? note.low : awaited.subject;
}

void add_to(Standing& standing, const Wait& wait) {
  for (Wait& other : std::span(standing.places).first(standing.count)) {
    if (std::string_view(other.stall.call) == wait.stall.call &&
        other.stall.waiter == wait.stall.waiter &&
        other.stall.awaited.subject == wait.stall.awaited.subject) {
      ++other.alike;
      return;
    }
  }
  standing.has_more = standing.count == standing.places.size();
  if (!standing.has_more) standing.places[standing.count++] = wait;
}

}  // namespace

WaitsAs::WaitsAs(Role role) { own_role = role; }
WaitsAs::~WaitsAs() { own_role = program; }

void library::post_stall(Stall stall) {
  const Clock::time_point now = Clock::now();
  if (own_role == WaitsAs::errand) stall.waiter = Stall::errand_runner;
  if (own_role == WaitsAs::program || own_role == WaitsAs::errand) {
    thread_local const pid_t thread = gettid();
    const std::scoped_lock lock(posts().mutex);
    // Of a work-group's lanes, the one that has waited longest.
    Posts::Post& post = posts().latest[thread];
    if (stall.waiter != Stall::kernel || stall.age >= post.stall.age ||
        now - post.time > kFresh / 2)
      post = {stall, now};
  }
  const bool has_ledger = stall.waiter == Stall::host && own_role != WaitsAs::timed_errand;
  if (has_ledger &&
      (stall.awaited.kind == Awaited::members || stall.awaited.kind == Awaited::root)) {
    compare_now_and_then(stall, now);
  }
}

OwnWaits::OwnWaits(Mailbox& mailbox, Gpu* gpu, int pe)
    : mailbox_(mailbox), gpu_(gpu), pe_(pe), main_thread_(gettid()) {
  const std::scoped_lock lock(posts().mutex);
  posts().latest.clear();
}

void OwnWaits::look_at_queue(Clock::time_point now) {
  requests_.resize(kQueueSlots);
  slow_requests_.clear();
  for (std::uint32_t i = 0; i < kQueueSlots; ++i) {
    const QueueSlot& slot = mailbox_.slots[i];
    const std::uint32_t sent = target::load_acquire(&slot.sent);
    if (sent == target::load_acquire(&slot.answered)) continue;
    if (std::exchange(requests_[i].number, sent) != sent) requests_[i].time = now;
    Stall stall{{Awaited::network}, ticks_in(now - requests_[i].time), {}, Stall::kernel, {}};
    if (stall.age < Stall::kLeastAge) continue;
    const auto describe = [&](const char* name, const void* far) {
      copy_name(stall.call, name);
      if (FarAddress::is_one(far)) stall.awaited.pe = FarAddress::of(far).pe;
    };
    describe("a quiet in a kernel", nullptr);
    if (slot.kind == QueueSlot::put) describe("a put in a kernel", slot.transfer.to);
    if (slot.kind == QueueSlot::get) describe("a get in a kernel", slot.transfer.from);
    if (slot.kind == QueueSlot::atomic)
      describe("an atomic in a kernel", slot.atomic_request.address);
    slow_requests_.push_back(stall);
  }
}

void OwnWaits::add_gpu_stalls(std::vector<Stall>& stalls, Clock::time_point now) {
  for (unsigned i = 0; i < StallSlot::kCount; ++i) {
    const StallSlot& slot = mailbox_.stalls[i];
    Sighting& seen = gpu_stalls_[i];
    if (const std::uint32_t period = target::load_acquire(&slot.closed); period != seen.number) {
      Stall stall = slot.stall;
      stall.call[sizeof stall.call - 1] = '\0';
      target::fence_acq_rel();  // The stall is read before `opened`.
      if (stall.awaited.kind == Awaited::members)
        stall.awaited.subject = team_at(stall.awaited.subject).bits;
      if (target::load_acquire(&slot.opened) == period) seen = {period, now, stall};
    }
    if (seen.number != 0 && now - seen.time < kFresh) stalls.push_back(seen.stall);
  }
}

Standing OwnWaits::gather(Clock::time_point now, bool is_settled, bool peer_is_leaving) {
  std::vector<Stall> stalls = slow_requests_;
  if (gpu_ != nullptr) add_gpu_stalls(stalls, now);
  std::set<pid_t> waiting;
  {
    const std::scoped_lock lock(posts().mutex);
    std::erase_if(posts().latest,
                  [&](const auto& entry) { return now - entry.second.time > kFresh; });
    for (const auto& [thread, post] : posts().latest) {
      stalls.push_back(post.stall);
      waiting.insert(thread);
    }
  }
  // A process that is exiting does not wait for its kernels.
  if (Job::is_exiting())
    std::erase_if(stalls, [](const Stall& stall) { return stall.waiter != Stall::host; });
  // Time in which this process was stopped is nobody's fault.
  if (now - std::exchange(last_gathered_, now) > kStopped) resumed_ = now;
  for (Stall& stall : stalls) stall.age = std::min(stall.age, ticks_in(now - resumed_));
  std::ranges::stable_sort(stalls, std::greater{}, &Stall::age);

  Standing standing{pe_};
  bool kernel_waits = false;
  bool finalizes = false;
  for (const Stall& stall : stalls) {
    add_to(standing, {stall, place_of(stall.awaited), 1});
    kernel_waits |= stall.waiter != Stall::host;
    finalizes |= stall.call == kFinalize;
    is_settled &= stall.awaited.kind < Awaited::errand && stall.age >= ticks_in(kLately);
  }
  if (is_settled && !stalls.empty())
    standing.state = finalizes ? Standing::finalizing : Standing::waiting;
  // The thread that called init is taken to be waiting for its kernel.
  if (kernel_waits) waiting.insert(main_thread_);
  const bool may_be_stuck = standing.state == Standing::waiting && peer_is_leaving &&
                            std::ranges::includes(waiting, program_threads());
  if (kernels_have_ended(may_be_stuck && !kernel_waits) || (may_be_stuck && kernel_waits))
    standing.state = Standing::stuck;
  return standing;
}

// The only way to learn it of a GPU is to wait.
bool OwnWaits::kernels_have_ended(bool wants_to_know) {
  is_watcher_late_ |= !wants_to_know && kernel_watcher_.joinable();
  if (is_watcher_late_ && has_seen_kernels_end_.exchange(false)) {
    kernel_watcher_ = {};
    is_watcher_late_ = false;
  }
  if (!wants_to_know || is_watcher_late_) return false;
  if (!kernel_watcher_.joinable()) {
    kernel_watcher_ = std::jthread([this] {
      guarded({"waiting for kernels"}, [this] { kernel_files::wait_for_kernels(gpu_); });
      has_seen_kernels_end_ = true;
    });
  }
  return has_seen_kernels_end_;
}

}  // namespace anyshmem
