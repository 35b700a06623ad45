// One request as its origin holds it, from its first step until its reply has landed.
#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "net/wire.hpp"

namespace anyshmem {

// Whoever waits for some requests gives each a copy. The last to go says that all are complete.
using Waiter = std::shared_ptr<void>;

inline Waiter set_when_done(std::atomic<bool>& flag) {
  return {&flag, [](std::atomic<bool>* done) { *done = true; }};
}

// The origin's end of a step.
struct LocalRows {
  char* start;
  std::ptrdiff_t stride;
  bool on_gpu;
};

class Request {
 public:
  struct Landing {
    LocalRows to;
    std::size_t run;
    std::size_t rows;
  };

  // An empty batch.
  Request() = default;
  // A large step, which holds the waiter for as long as it needs `local`. A put's rows are read
  // only when the request is sent.
  Request(const Step& step, LocalRows local, const Waiter& waiter) : single_(step), source_(local) {
    expect_reply(step, local);
    if (step.kind == Step::put) {
      source_waiter_ = waiter;
    } else {
      add_waiter(waiter);
    }
  }

  bool has_room_for(const Step& step) const {
    return !single_ &&
           steps_.size() + kStepAlignment + sizeof step + step.bytes_sent() <= kMostInBatch &&
           reply_bytes_ + step.bytes_returned() + kStepAlignment <= kMostInBatch;
  }

  // Returns where the step's data goes. Puts of one `burst`, unless that is 0, have no order among
  // them, so those that are evenly spaced become rows of one step.
  char* add(const Step& step, LocalRows local, std::uint64_t burst) {
    if (burst == 0 || burst != burst_ || !join(step)) {
      last_step_ = round_up(steps_.size(), kStepAlignment);
      steps_.resize(last_step_ + sizeof step);
      std::memcpy(&steps_[last_step_], &step, sizeof step);
    }
    burst_ = burst;
    has_word_ |= step.bytes() <= sizeof(std::uint64_t);
    expect_reply(step, local);
    steps_.resize(steps_.size() + step.bytes_sent());
    return steps_.data() + steps_.size() - step.bytes_sent();
  }

  void add_waiter(const Waiter& waiter) {
    if (waiter.use_count() != 0) waiters_.push_back(waiter);
  }

  // Whether it is a batch that some PE is likely to be waiting for: a word may be a flag.
  bool is_urgent() const { return !single_ && (has_word_ || !waiters_.empty()); }

  const std::optional<Step>& single() const { return single_; }
  LocalRows source() const { return source_; }
  Waiter take_source_waiter() { return std::move(source_waiter_); }
  Link::Body steps() { return {steps_.data(), steps_.size()}; }
  // In the order of the reply, where each starts on kStepAlignment.
  const std::vector<Landing>& landings() const { return landings_; }
  std::size_t reply_bytes() const { return reply_bytes_; }

  std::uint64_t number = 0;  // Once it is sent.
  bool is_answered = false;

 private:
  void expect_reply(const Step& step, LocalRows local) {
    const std::size_t bytes = step.bytes_returned();
    if (bytes == 0) return;
    landings_.push_back({local, bytes / step.rows, step.rows});
    reply_bytes_ += single_ ? bytes : round_up(bytes, kStepAlignment);
  }

  bool join(const Step& next) {
    Step last{};
    std::memcpy(&last, &steps_[last_step_], sizeof last);
    if (last.rows == 1) last.stride = static_cast<std::int64_t>(next.offset - last.offset);
    const bool continues = next.kind == Step::put && last.kind == Step::put && next.rows == 1 &&
                           next.run == last.run && next.segment == last.segment &&
                           next.first_pe == last.first_pe && next.pes == 1 && last.pes == 1 &&
                           last.stride >= last.run &&
                           next.offset == last.offset + last.rows * last.stride;
    ++last.rows;
    if (continues) std::memcpy(&steps_[last_step_], &last, sizeof last);
    return continues;
  }

  std::optional<Step> single_;
  LocalRows source_{};
  Waiter source_waiter_;
  std::vector<char> steps_;
  bool has_word_ = false;
  std::size_t last_step_ = 0;
  std::uint64_t burst_ = 0;
  std::vector<Landing> landings_;
  std::size_t reply_bytes_ = 0;
  std::vector<Waiter> waiters_;
};

}  // namespace anyshmem
