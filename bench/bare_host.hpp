// Floors for the host's calls: loads and stores on the peers' memory.
#pragma once

#include <atomic>
#include <thread>

#include "harness.hpp"

namespace bench {

// It gives way in the end, since the PEs may outnumber the cores.
inline void await_at_least(long value, long* word) {
  for (int polls = 0; std::atomic_ref(*word).load(std::memory_order_acquire) < value; ++polls) {
    if (polls > 1000) std::this_thread::yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

// A flag to every peer.
class BareBarrier {
 public:
  explicit BareBarrier(const Harness& harness) : flags_(harness.allocate<long>(LIB(n_pes)())) {
    std::fill_n(flags_, LIB(n_pes)(), 0);
    for (int pe = 0; pe < LIB(n_pes)(); ++pe) {
      if (pe != harness.me()) peers_.push_back({copy_on(pe, flags_ + harness.me()), flags_ + pe});
    }
    LIB(barrier_all)();
  }
  BareBarrier(const BareBarrier&) = delete;
  BareBarrier& operator=(const BareBarrier&) = delete;
  ~BareBarrier() { LIB(free)(flags_); }

  void pass() {
    ++epoch_;
    for (const Peer& peer : peers_)
      std::atomic_ref(*peer.to).store(epoch_, std::memory_order_release);
    for (const Peer& peer : peers_) await_at_least(epoch_, peer.from);
  }

 private:
  struct Peer {
    long* to;
    long* from;
  };

  long* flags_;
  std::vector<Peer> peers_;
  long epoch_ = 0;
};

}  // namespace bench
