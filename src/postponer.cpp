#include "postponer.hpp"

#include <algorithm>
#include <cstring>

#include "blocked_signals.hpp"
#include "rows.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

using namespace std::chrono_literals;

// Ample time for a peer to act on what has come, and so to miss what has not.
constexpr auto kGap = 1ms;
constexpr auto kLeastDelay = 3ms;
constexpr auto kDelaySpread = 5000us;
// Beyond these the oldest go early.
constexpr std::size_t kMostPending = 256;
constexpr std::size_t kMostHeld = 64 * kMiB;

char* own_copy(const void* far) {
  const FarAddress place = FarAddress::of(far);
  return reinterpret_cast<char*>(library::view.segments[place.segment].base + place.offset);
}

char* mapped(const void* far) {
  const FarAddress place = FarAddress::of(far);
  return translate(static_cast<SegmentId>(place.segment), own_copy(far), place.pe);
}

}  // namespace

// Atomics on one word keep their order, as they do on every path.
bool Postponer::Operation::precedes(const Operation& later) const {
  if (kind == get || later.kind == get ||
      FarAddress::of(remote).pe != FarAddress::of(later.remote).pe)
    return false;
  return (context == later.context && fenced_before <= later.number) ||
         (kind == atomic && later.kind == atomic && remote == later.remote);
}

void Postponer::Operation::read_source() {
  const auto dense = static_cast<std::ptrdiff_t>(transfer.run);
  data.resize(transfer.run * transfer.rows.count);
  copy_rows_on_host(data.data(), transfer.from, transfer.run,
                    {transfer.rows.count, dense, transfer.rows.from});
  transfer.from = data.data();
  transfer.rows.from = dense;
}

std::uint64_t Postponer::Operation::apply() const {
  target::fence_acq_rel();  // What has been delivered, before this.
  if (kind == atomic) {
    const std::uint64_t value =
        execute({mapped(remote), request.operand, request.expected, request.op, request.bytes});
    if (old != nullptr) std::memcpy(old, &value, request.bytes);
    return value;
  }
  copy_rows_on_host(kind == put ? mapped(remote) : transfer.to,
                    kind == put ? transfer.from : mapped(remote), transfer.run, transfer.rows);
  return 0;
}

Postponer::Postponer(std::uint64_t seed, int pe) : random_(seed * kMaxPes + pe) {
  const BlockedSignals blocked;
  thread_ = std::jthread([this](const std::stop_token& stop) { deliver_when_due(stop); });
  pthread_setname_np(thread_.native_handle(), "anyshmem-delay");
}

void Postponer::put(std::uint64_t context, const FarTransfer& transfer, Done done) {
  Operation operation{Operation::put, context, transfer.to, transfer};
  const std::scoped_lock lock(mutex_);
  if (done == Done::on_return) {
    if (transfer.run * transfer.rows.count > kMostHeld) {
      deliver(add(std::move(operation)));
      return;
    }
    operation.read_source();
  }
  hold(std::move(operation));
}

void Postponer::get(std::uint64_t context, const FarTransfer& transfer, Done done) {
  Operation operation{Operation::get, context, transfer.from, transfer};
  if (done == Done::on_return) {
    operation.apply();
    return;
  }
  const std::scoped_lock lock(mutex_);
  add(std::move(operation));
}

std::uint64_t Postponer::atomic(std::uint64_t context, const AtomicRequest& request, Done done) {
  Operation operation{Operation::atomic, context, request.address, {}, request};
  const std::scoped_lock lock(mutex_);
  if (done == Done::after_quiet) {
    hold(std::move(operation));
    return 0;
  }
  const auto place = add(std::move(operation));
  deliver_predecessors(place);
  const std::uint64_t old = place->apply();
  pending_.erase(place);
  return old;
}

void Postponer::start_fetch(std::uint64_t context, const AtomicRequest& request, void* old) {
  const std::scoped_lock lock(mutex_);
  hold({Operation::atomic, context, request.address, {}, request, old});
}

Postponer::Place Postponer::add(Operation operation) {
  held_bytes_ += operation.data.size();
  while (!pending_.empty() && (pending_.size() == kMostPending || held_bytes_ > kMostHeld))
    deliver(pending_.begin());
  operation.number = issued_++;
  return pending_.insert(pending_.end(), std::move(operation));
}

// The last before a pause is most often a flag, so it usually overtakes the others.
void Postponer::hold(Operation operation) {
  const Clock::time_point now = Clock::now();
  add(std::move(operation))->due =
      now + kLeastDelay + std::chrono::microseconds(random_() % kDelaySpread.count());
  const bool was_awake = early_time_.has_value();
  early_time_ = random_() % 8 != 0 ? now + kGap : Clock::time_point::max();
  if (!was_awake) has_news_.notify_one();
}

void Postponer::deliver_predecessors(Place place) {
  for (auto earlier = pending_.begin(); earlier != place;) {
    earlier = earlier->precedes(*place) ? deliver(earlier) : std::next(earlier);
  }
}

Postponer::Place Postponer::deliver(Place place) {
  deliver_predecessors(place);
  place->apply();
  held_bytes_ -= place->data.size();
  return pending_.erase(place);
}

void Postponer::fence(std::uint64_t context, const void* dest) {
  const std::scoped_lock lock(mutex_);
  for (auto place = pending_.begin(); place != pending_.end();) {
    const bool is_covered = place->context == context && place->kind != Operation::get &&
                            (dest == nullptr || own_copy(place->remote) == dest);
    if (is_covered) place->fenced_before = std::min(place->fenced_before, issued_);
    place = is_covered && dest == nullptr && has_plain_stores_ ? deliver(place) : std::next(place);
  }
}

void Postponer::quiet(std::uint64_t context) {
  std::unique_lock lock(mutex_);
  const std::uint64_t end = issued_;
  const auto deliver_last = [&] {
    const auto last =
        std::find_if(pending_.rbegin(), pending_.rend(), [&](const Operation& operation) {
          return operation.number < end &&
                 (context == kEveryContext || operation.context == context);
        });
    if (last == pending_.rend()) return false;
    deliver(std::prev(last.base()));
    return true;
  };
  if (deliver_last() && !pending_.empty()) {
    lock.unlock();
    std::this_thread::sleep_for(kGap);
    lock.lock();
  }
  while (deliver_last()) {
  }
}

void Postponer::expect_plain_stores() {
  const std::scoped_lock lock(mutex_);
  has_plain_stores_ = true;
  for (auto place = pending_.begin(); place != pending_.end();) {
    place = place->fenced_before != UINT64_MAX ? deliver(place) : std::next(place);
  }
}

void Postponer::release_buffers() {
  const std::scoped_lock lock(mutex_);
  for (auto place = pending_.begin(); place != pending_.end();) {
    const bool has_buffer =
        place->kind == Operation::atomic ? place->old != nullptr : place->data.empty();
    place = has_buffer && place->issuer == std::this_thread::get_id() ? deliver(place)
                                                                      : std::next(place);
  }
}

// A receiver may poll while the sender makes no call, so puts and atomics must go by themselves.
void Postponer::deliver_when_due(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_news_.wait(lock, stop, [&] { return early_time_.has_value(); })) {
    const Clock::time_point now = Clock::now();
    const auto is_timed = [](const Operation& operation) {
      return operation.kind != Operation::get;
    };
    const auto last = std::find_if(pending_.rbegin(), pending_.rend(), is_timed);
    if (last == pending_.rend()) {
      early_time_.reset();
      continue;
    }
    if (now >= early_time_) {
      early_time_ = Clock::time_point::max();
      deliver(std::prev(last.base()));
    } else {
      for (auto place = pending_.begin(); place != pending_.end();) {
        place = place->due <= now ? deliver(place) : std::next(place);
      }
    }
    lock.unlock();
    std::this_thread::sleep_for(kGap);
    lock.lock();
  }
}

}  // namespace anyshmem
