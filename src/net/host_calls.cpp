// The host's operations on far PEs.
#include <anyshmem/spin.hpp>
#include <atomic>

#include "net/collectives.hpp"
#include "runtime.hpp"

namespace anyshmem::library {
namespace {

// Calls `issue(network, waiter)`. With `waits`, returns once the network has let the waiter go.
template <class Issue>
void issue_far(Call call, bool waits, Issue issue) {
  guarded(call, [&] {
    Service& service = running().service();
    std::atomic<bool> is_done = !waits;
    bool is_full = false;
    bool wants_a_turn = false;
    service.with_network([&](Network& network) {
      issue(network,
            waits ? Waiter(&is_done, [](std::atomic<bool>* flag) { *flag = true; }) : nullptr);
      is_full = network.is_full();
      wants_a_turn = network.wants_a_turn();
    });
    // The service thread then stands back, and the two do not fight for the lock at every step.
    if (wants_a_turn) service.help();
    spin_until(call, [&] {
      if (is_full)
        service.with_network([&](const Network& network) { is_full = network.is_full(); });
      return is_done && !is_full;
    });
  });
}

}  // namespace

void put_far(Call call, const FarTransfer& transfer, Done done) {
  const bool on_gpu = guarded(call, [&] { return running().needs_gpu(transfer.from); });
  issue_far(call, done == Done::on_return && !Network::is_small(transfer),
            [&](Network& network, const Waiter& waiter) {
              network.put(call.context, transfer, on_gpu, waiter);
            });
}

void get_far(Call call, const FarTransfer& transfer, Done done) {
  const bool on_gpu = guarded(call, [&] { return running().needs_gpu(transfer.to); });
  issue_far(call, done == Done::on_return, [&](Network& network, const Waiter& waiter) {
    network.get(call.context, transfer, on_gpu, waiter);
  });
}

std::uint64_t atomic_far(Call call, AtomicRequest request, Done done) {
  const bool fetches = done == Done::on_return;
  std::uint64_t old = 0;
  issue_far(call, fetches, [&](Network& network, const Waiter& waiter) {
    network.atomic(call.context, request, fetches ? &old : nullptr, waiter);
  });
  return old;
}

void quiet_far(Call call) {
  issue_far(call, true,
            [&](Network& network, const Waiter& waiter) { network.quiet(call.context, waiter); });
}

void barrier_far(Call call, std::uint64_t team) {
  if (!Team(Handle{team}).has_far_members()) return quiet_far({call.name, 0, kEveryContext});
  guarded(call, [&] { FarTeam(call, Handle{team}, FarTeam::Caller::host).barrier(); });
}

void lend_a_hand() {
  const Call call{"serving the network"};
  guarded(call, [&] { running().service().help(); });
}

}  // namespace anyshmem::library
