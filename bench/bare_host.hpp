// Floors for the host's calls: loads and stores on the peers' memory.
#pragma once

#include <atomic>
#include <cstring>
#include <thread>

#include "harness.hpp"

namespace bench {

// It gives way at once if the PEs outnumber the cores, and in the end in any case.
inline void await_at_least(long value, long* word) {
  for (int polls = 0; std::atomic_ref(*word).load(std::memory_order_acquire) < value; ++polls) {
    if (anyshmem::target::view().crowded || polls > 50000) std::this_thread::yield();
  }
}

template <class Use>
void for_each_peer(int me, int pes, Use use) {
  for (int pe = me + 1; pe < pes; ++pe) use(pe);
  for (int pe = 0; pe < me; ++pe) use(pe);
}

// Rounds of plain bytes, each followed by a flag. The rounds take turns between `boxes` boxes, and
// the caller sees to it that one has been read before its turn comes again. Among many PEs, a
// letter that `is_for_all` stays with its sender for the others to read.
class BareLetters {
 public:
  BareLetters(const Harness& harness, std::size_t bytes, int boxes, bool is_for_all = true)
      : me_(harness.me()),
        pes_(LIB(n_pes)()),
        stays_(is_for_all && pes_ > 4),
        bytes_(bytes),
        text_words_((bytes + sizeof(long) - 1) / sizeof(long)),
        box_words_((text_words_ / kLineWords + 1) * kLineWords),
        sender_words_(boxes * box_words_) {
    const std::size_t words = pes_ * sender_words_;
    inbox_ = harness.allocate<long>(words);
    std::fill_n(inbox_, words, 0);
    for (int pe = 0; pe < pes_; ++pe) inboxes_.push_back(copy_on(pe, inbox_));
    LIB(barrier_all)();
  }
  BareLetters(const BareLetters&) = delete;
  BareLetters& operator=(const BareLetters&) = delete;
  ~BareLetters() { LIB(free)(inbox_); }

  void start_round() {
    ++round_;
    box_end_ = next_box_end();
  }

  // Each peer is sent `data_for(pe)`, or if that is null the flag alone.
  template <class DataFor>
  void send(DataFor data_for) const {
    const auto write = [&](int pe) {
      long* const flag = flag_in(inboxes_[pe], me_);
      if (const void* data = data_for(pe)) std::memcpy(flag - text_words_, data, bytes_);
      std::atomic_ref(*flag).store(round_, std::memory_order_release);
    };
    if (stays_) return write(me_);
    for_each_peer(me_, pes_, write);
  }

  const void* receive(int pe) const {
    long* const flag = flag_in(stays_ ? inboxes_[pe] : inbox_, pe);
    await_at_least(round_, flag);
    return flag - text_words_;
  }

  // Starts to fetch the next round's box at that PE, or only the line of its flag.
  void claim_next(int pe, bool with_text) const {
    if (stays_) return;
    const long* end = inboxes_[pe] + me_ * sender_words_ + next_box_end();
    for (std::size_t back = with_text ? box_words_ : kLineWords; back != 0; back -= kLineWords) {
      anyshmem::target::prefetch_to_write(end - back);
    }
  }

 private:
  static constexpr std::size_t kLineWords = 64 / sizeof(long);

  std::size_t next_box_end() const {
    return box_end_ == sender_words_ ? box_words_ : box_end_ + box_words_;
  }
  long* flag_in(long* inbox, int sender) const {
    return inbox + sender * sender_words_ + box_end_ - 1;
  }

  int me_;
  int pes_;
  bool stays_;
  std::size_t bytes_;
  std::size_t text_words_;
  std::size_t box_words_;
  std::size_t sender_words_;
  long* inbox_;
  std::vector<long*> inboxes_;
  std::size_t box_end_ = 0;
  long round_ = 0;
};

// A flag to every peer.
class BareBarrier {
 public:
  explicit BareBarrier(const Harness& harness)
      : flags_(harness, 0, 2), me_(harness.me()), pes_(LIB(n_pes)()) {}

  void pass() {
    flags_.start_round();
    flags_.send([](int) { return nullptr; });
    for_each_peer(me_, pes_, [&](int pe) {
      flags_.receive(pe);
      flags_.claim_next(pe, false);
    });
  }

 private:
  BareLetters flags_;
  int me_;
  int pes_;
};

}  // namespace bench
