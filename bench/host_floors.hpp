// Floors for the host's collectives.
#pragma once

#include <cstring>

#include "bare_host.hpp"
#include "layout.hpp"

namespace bench {

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
inline float* add(float* sum, const float* left, const float* right, std::size_t count) {
#ifndef __clang__
#pragma GCC ivdep  // `sum` may be `left`, but overlaps nothing else.
#endif
  for (std::size_t i = 0; i < count; ++i) sum[i] = left[i] + right[i];
  return sum;
}

class CollectiveFloor {
 public:
  CollectiveFloor(const Harness& harness, const Layout& layout, float* dest, float* source)
      : harness_(harness),
        layout_(layout),
        me_(harness.me()),
        bytes_(layout.count * sizeof(float)),
        dest_(dest),
        source_(source) {}

  // In microseconds. It leaves the collective's result in `dest`.
  double time(int repeats) const {
    const bool is_tiny = bytes_ <= kTiny;
    if (is_tiny && layout_.kind == Collective::broadcast) return time_root_ahead(repeats);
    if (is_tiny || bytes_ * layout_.pes <= kMostInLetters)
      return std::min(time_letters(repeats, false), time_letters(repeats, true));
    return layout_.kind == Collective::reduce ? time_slices(repeats) : time_copies(repeats);
  }

  // An alltoall as the library's must be: it waits before it writes a peer's `dest`, and after.
  double time_between_barriers(int repeats) const {
    const std::vector<float*> dests = copies_of(dest_);
    BareBarrier barrier(harness_);
    return timed(repeats, [&](int) {
      const auto send = [&](int pe) {
        std::memcpy(dests[pe] + me_ * layout_.count, block_for(pe, source_), bytes_);
      };
      barrier.pass();
      for_each_peer(send);
      send(me_);
      barrier.pass();
    });
  }

 private:
  // The library's limits. Above the first, a broadcast's root must hear from the others.
  static constexpr std::size_t kTiny = 32;
  static constexpr std::size_t kMostInLetters = 2048;

  template <class Step>
  double timed(int repeats, Step step) const {
    std::fill_n(dest_, layout_.dest_count(), 0);
    LIB(barrier_all)();
    return time_on_host(repeats / 10, repeats, step, [] { LIB(barrier_all)(); });
  }

  double time_root_ahead(int repeats) const {
    constexpr int kBoxes = 128;
    BareLetters letters(harness_, bytes_, kBoxes);
    BareBarrier barrier(harness_);
    const int root = layout_.root();
    return timed(repeats, [&](int round) {
      if (round % kBoxes == 0) barrier.pass();
      letters.start_round();
      if (me_ == root) letters.send([&](int) { return source_; });
      std::memcpy(dest_, me_ == root ? source_ : letters.receive(root), bytes_);
    });
  }

  double time_letters(int repeats, bool claims) const {
    BareLetters letters(harness_, bytes_, 2, layout_.kind != Collective::alltoall);
    const bool sends_bytes = layout_.kind != Collective::broadcast || me_ == layout_.root();
    return timed(repeats, [&](int) {
      letters.start_round();
      letters.send([&](int pe) { return sends_bytes ? block_for(pe, source_) : nullptr; });
      take(me_, block_for(me_, source_));
      for_each_peer([&](int pe) {
        const void* text = letters.receive(pe);
        if (claims) letters.claim_next(pe, sends_bytes);
        take(pe, static_cast<const float*>(text));
      });
    });
  }

  // These two need less than a library could: one barrier, and sources that stay in the caches.
  double time_copies(int repeats) const {
    const std::vector<float*> sources = copies_of(source_);
    BareBarrier barrier(harness_);
    return timed(repeats, [&](int) {
      take(me_, block_for(me_, source_));
      for_each_peer([&](int pe) { take(pe, block_for(me_, sources[pe])); });
      barrier.pass();
    });
  }

  double time_slices(int repeats) const {
    const std::vector<float*> sources = copies_of(source_);
    const std::vector<float*> dests = copies_of(dest_);
    const std::size_t start = layout_.count * me_ / layout_.pes;
    const std::size_t count = layout_.count * (me_ + 1) / layout_.pes - start;
    BareBarrier barrier(harness_);
    return timed(repeats, [&](int) {
      const float* total = source_ + start;
      for_each_peer([&](int pe) { total = add(dest_ + start, total, sources[pe] + start, count); });
      for_each_peer([&](int pe) { std::copy_n(total, count, dests[pe] + start); });
      barrier.pass();
    });
  }

  std::vector<float*> copies_of(float* symmetric) const {
    std::vector<float*> copies(layout_.pes);
    for (int pe = 0; pe < layout_.pes; ++pe) copies[pe] = copy_on(pe, symmetric);
    return copies;
  }

  template <class Use>
  void for_each_peer(Use use) const {
    bench::for_each_peer(me_, layout_.pes, use);
  }

  const float* block_for(int pe, const float* source) const {
    return layout_.kind == Collective::alltoall ? source + pe * layout_.count : source;
  }

  // The caller's own block comes first.
  void take(int pe, const float* block) const {
    if (layout_.kind == Collective::reduce && pe != me_) {
      add(dest_, dest_, block, layout_.count);
    } else if (layout_.dest_count() != layout_.count) {
      std::memcpy(dest_ + pe * layout_.count, block, bytes_);
    } else if (layout_.kind == Collective::reduce || pe == layout_.root()) {
      std::memcpy(dest_, block, bytes_);
    }
  }

  const Harness& harness_;
  Layout layout_;
  int me_;
  std::size_t bytes_;
  float* dest_;
  float* source_;
};

}  // namespace bench
