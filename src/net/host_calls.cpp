// The host's operations on far PEs.
#include <anyshmem/spin.hpp>
#include <atomic>
#include <utility>

#include "net/collectives.hpp"
#include "runtime.hpp"

namespace anyshmem::library {
namespace {

thread_local bool is_gathering = false;
thread_local bool has_kept_back = false;

// Calls `issue(network, waiter)` for `far`, which may be null. With `waits`, returns once the
// network has let the waiter go.
template <class Issue>
void issue_far(Call call, const void* far, bool waits, Issue issue) {
  guarded(call, [&] {
    Service& service = running().service();
    std::atomic<bool> is_done = !waits;
    bool is_full = false;
    bool wants_a_turn = false;
    has_kept_back = is_gathering && !waits;
    service.with_network(
        [&](Network& network) {
          issue(network, waits ? set_when_done(is_done) : nullptr);
          is_full = network.is_full();
          wants_a_turn = network.wants_a_turn();
        },
        !has_kept_back);
    // The service thread then stands back, and the two do not fight for the lock at every step.
    if (wants_a_turn) service.help();
    spin_until(
        call,
        [&] {
          if (is_full)
            service.with_network([&](const Network& network) { is_full = network.is_full(); });
          return is_done && !is_full;
        },
        [&] { return Awaited{Awaited::network, far == nullptr ? -1 : FarAddress::of(far).pe}; });
  });
}

}  // namespace

void gather_far(Call call, bool is_on) {
  is_gathering = is_on;
  if (is_on || !std::exchange(has_kept_back, false)) return;
  guarded(call, [] { running().service().with_network([](Network& /*network*/) {}); });
}

void put_far(Call call, const FarTransfer& transfer, Done done) {
  if (reorders())
    return guarded(call, [&] { running().postponer().put(call.context, transfer, done); });
  const bool on_gpu = guarded(call, [&] { return running().needs_gpu(transfer.from); });
  issue_far(call, transfer.team == 0 ? transfer.to : nullptr,
            done == Done::on_return && !Network::is_small(transfer),
            [&](Network& network, const Waiter& waiter) {
              network.put(call.context, transfer, on_gpu, waiter);
            });
}

void get_far(Call call, const FarTransfer& transfer, Done done) {
  if (reorders())
    return guarded(call, [&] { running().postponer().get(call.context, transfer, done); });
  const bool on_gpu = guarded(call, [&] { return running().needs_gpu(transfer.to); });
  issue_far(call, transfer.from, done == Done::on_return,
            [&](Network& network, const Waiter& waiter) {
              network.get(call.context, transfer, on_gpu, waiter);
            });
}

std::uint64_t atomic_far(Call call, AtomicRequest request, Done done) {
  if (reorders())
    return guarded(call, [&] { return running().postponer().atomic(call.context, request, done); });
  const bool fetches = done == Done::on_return;
  std::uint64_t old = 0;
  issue_far(call, request.address, fetches, [&](Network& network, const Waiter& waiter) {
    network.atomic(call.context, request, fetches ? &old : nullptr, false, waiter);
  });
  return old;
}

void start_fetch_far(Call call, AtomicRequest request, void* old) {
  if (reorders())
    return guarded(call, [&] { running().postponer().start_fetch(call.context, request, old); });
  const bool on_gpu = guarded(call, [&] { return running().needs_gpu(old); });
  issue_far(call, request.address, false, [&](Network& network, const Waiter& waiter) {
    network.atomic(call.context, request, old, on_gpu, waiter);
  });
}

void quiet_far(Call call) {
  if (reorders()) return running().postponer().quiet(call.context);
  issue_far(call, nullptr, true,
            [&](Network& network, const Waiter& waiter) { network.quiet(call.context, waiter); });
}

void barrier_far(Call call, std::uint64_t team) {
  if (!Team(Handle{team}).has_far_members()) return quiet_far({call.name, 0, kEveryContext});
  guarded(call, [&] { FarTeam(call, Handle{team}, FarTeam::Caller::host).barrier(); });
}

void start_barrier_far(Call call, std::uint64_t team) {
  std::uint32_t& open = Team(Handle{team}).header().open_barrier;
  open = kWaiting;
  guarded(call, [&] {
    running().runners().start([=, &open] {
      const WaitsAs role(WaitsAs::timed_barrier);
      barrier_far(call, team);
      std::atomic_ref(open).store(kPassed, std::memory_order_release);
    });
  });
}

void fence_postponed(Call call, const void* dest) {
  running().postponer().fence(call.context, dest);
}
void expect_plain_stores() { running().postponer().expect_plain_stores(); }
void release_buffers() { running().postponer().release_buffers(); }

void lend_a_hand() {
  const Call call{"serving the network"};
  guarded(call, [&] { running().service().help(); });
}

}  // namespace anyshmem::library
