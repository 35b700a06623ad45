// Puts and gets by a multiprocessor's bulk copy engine, through shared memory that the caller
// lends.
//
// The engine copies to and from shared memory only, so a transfer is cut into pieces that pass
// through a ring of stages there. One thread drives it, and has all the stages in flight.
#pragma once

#include <anyshmem/rma.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

#if ANYSHMEM_HAS_KERNELS
class Loan {
 public:
  ANYSHMEM_D Loan([[maybe_unused]] Call call, void* shared, std::size_t bytes)
      : start_(static_cast<char*>(shared) + -address_of(shared) % kLine),
        stage_bytes_(bytes < 2 * kLine ? 0 : (bytes - 2 * kLine) / kStages & -kLine) {
#if ANYSHMEM_HAS_BULK_ENGINE
    if (ANYSHMEM_UNLIKELY(bytes != 0 && !target::is_shared(shared))) {
      refuse(call, {Misuse::not_shared, 0, address_of(shared), bytes});
    }
#endif
  }

  // As `copy_many`, which it leaves whatever the engine cannot do, or would take longer over.
  template <Direction Way, class Group>
  ANYSHMEM_D void move(Group group, char* to, const char* from, std::size_t bytes) const {
#if ANYSHMEM_HAS_BULK_ENGINE
    const unsigned one_trip = group.size() * kBatch * sizeof(Chunk);
    if (all_of((address_of(to) ^ address_of(from)) % sizeof(Chunk) == 0, bytes > 3 * one_trip,
               kStages * stage_bytes_ >= 2 * one_trip,
               target::is_global(Way == Direction::put ? from : to))) {
      if (Group::kLanes == 1 || (group.rank() < Group::kLanes && target::elect_lane()))
        drive<Way>(to, from, bytes);
      return;
    }
#endif
    NoLoan{}.move<Way>(group, to, from, bytes);
  }

 private:
  static constexpr unsigned kLine = 128;
  static constexpr unsigned kStages = 6;

#if ANYSHMEM_HAS_BULK_ENGINE
  template <Direction Way>
  ANYSHMEM_D void drive(char* to, const char* from, std::size_t bytes) const {
    const unsigned head = -address_of(to) % sizeof(Chunk);
    const unsigned tail = (bytes - head) % sizeof(Chunk);
    Pieces<Way, Part::head> before{};
    Pieces<Way, Part::tail> after{};
    if (ANYSHMEM_UNLIKELY((head | tail) != 0)) {
      before.read(from, head);
      after.read(from + bytes - tail, tail);
    }
    pump(to + head, from + head, bytes - head - tail);
    if (ANYSHMEM_UNLIKELY((head | tail) != 0)) {
      before.write(to, head);
      after.write(to + bytes - tail, tail);
    }
  }

  // The first line of the loan has a gate for each stage.
  ANYSHMEM_D void pump(char* to, const char* from, std::size_t bytes) const {
    const unsigned piece = stage_bytes_;
    const target::BulkEngine engine(start_, start_ + kLine, piece);
    std::size_t loaded = 0;
    const auto load = [&](unsigned stage) {
      engine.load(stage, from + loaded, lesser(bytes - loaded, piece));
      loaded += piece;
    };
    const auto for_each_stage = [&](auto use) {
      ANYSHMEM_UNROLL
      for (unsigned stage = 0; stage < kStages; ++stage) {
        if (stage * piece >= bytes) break;
        use(stage);
      }
    };

    for_each_stage([&](unsigned stage) { engine.open_gate(stage); });
    engine
        .fence();  // The gates, and the group's accesses to all three buffers, before the engine's.
    for_each_stage(load);
    unsigned number = 0;
    ANYSHMEM_NO_UNROLL
    for (std::size_t stored = 0; stored < bytes; stored += piece, ++number) {
      engine.await_load(number % kStages, number / kStages);
      engine.store(to + stored, number % kStages, lesser(bytes - stored, piece));
      if (stored == 0 || loaded >= bytes) continue;
      engine.await_reads_but_last();
      load((number - 1) % kStages);
    }
    engine.await_stores();
    engine.fence();  // The engine's accesses before the group's, and so before any fence or signal.
    for_each_stage([&](unsigned stage) { engine.close_gate(stage); });
  }
#endif

  [[maybe_unused]] char* start_;
  [[maybe_unused]] unsigned stage_bytes_;
};
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
