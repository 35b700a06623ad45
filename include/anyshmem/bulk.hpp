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

  // Whoever lends expects many bytes, and would lose time to the tests for a few.
  template <Direction Way, class Group, class Find, class Otherwise>
  ANYSHMEM_D void move_few_or(Group /*group*/, const void* /*dest*/, const void* /*source*/,
                              std::size_t /*bytes*/, Find find, Otherwise otherwise) const {
    otherwise(find());
  }

  // As `copy`, which it leaves whatever the engine cannot do, or would take longer over.
  template <Direction Way, class Group>
  ANYSHMEM_D void move(Group group, char* to, const char* from, std::size_t bytes) const {
#if ANYSHMEM_HAS_BULK_ENGINE
    const unsigned one_trip = group.size() * kBatch * sizeof(Chunk);
    if (all_of((address_of(to) ^ address_of(from)) % sizeof(Chunk) == 0, bytes >= 2 * one_trip,
               kStages * stage_bytes_ >= 2 * one_trip,
               target::is_global(Way == Direction::put ? from : to))) {
      if (is_in_first_wave(group)) drive<Way>(FirstWave<Group>{}, to, from, bytes);
      return;
    }
#endif
    copy<Way, Skews::shifted_words>(group, to, from, bytes);
  }

 private:
  static constexpr unsigned kLine = 128;
  static constexpr unsigned kStages = 6;

#if ANYSHMEM_HAS_BULK_ENGINE
  // One lane drives. The rest of its wave keep it company, which costs less than parting from it.
  template <Direction Way, class Crew>
  ANYSHMEM_D void drive(Crew crew, char* to, const char* from, std::size_t bytes) const {
    const bool drives = Crew::kLanes == 1 || target::elect_lane();
    const unsigned head = -address_of(to) % sizeof(Chunk);
    const unsigned tail = (bytes - head) % sizeof(Chunk);
    pump(crew, drives, to + head, from + head, bytes - head - tail, [&] {
      if (ANYSHMEM_LIKELY((head | tail) == 0) || !drives) return;
      Pieces<Way, Part::head> before{};
      Pieces<Way, Part::tail> after{};
      before.read(from, head);
      after.read(from + bytes - tail, tail);
      before.write(to, head);
      after.write(to + bytes - tail, tail);
    });
  }

  // The first line of the loan has a gate for each stage. `meanwhile` comes during the first loads.
  template <class Crew, class Meanwhile>
  ANYSHMEM_D void pump(Crew crew, bool drives, char* to, const char* from, std::size_t bytes,
                       Meanwhile meanwhile) const {
    const unsigned piece = stage_bytes_;
    const target::BulkEngine engine(drives, start_, start_ + kLine, piece);
    std::size_t loaded = 0;
    const auto load = [&](unsigned stage) {
      engine.load(stage, from + loaded, lesser(bytes - loaded, piece));
      loaded += piece;
    };

    // The first load is under way while the other gates open.
    engine.open_gate(0);
    // The gate, and the group's accesses to all three buffers, before the engine's.
    engine.fence();
    load(0);
    ANYSHMEM_UNROLL
    for (unsigned stage = 1; stage < kStages; ++stage) engine.open_gate(stage);
    engine.fence();  // Those gates before the engine's use of them.
    ANYSHMEM_UNROLL
    for (unsigned stage = 1; stage < kStages && loaded < bytes; ++stage) load(stage);
    meanwhile();
    crew.sync();  // The gates are open before any lane waits at one.
    unsigned number = 0;
    ANYSHMEM_NO_UNROLL
    for (std::size_t stored = 0; stored < bytes; stored += piece, ++number) {
      engine.await_load(number % kStages, number / kStages);
      crew.sync();  // Every lane has seen this load before the gate counts another, or closes.
      engine.store(to + stored, number % kStages, lesser(bytes - stored, piece));
      if (stored == 0 || loaded >= bytes) continue;
      engine.await_reads_but_last();
      load((number - 1) % kStages);
    }
    ANYSHMEM_UNROLL
    for (unsigned stage = 0; stage < kStages; ++stage) engine.close_gate(stage);
    engine.await_stores();
    engine.fence();  // The engine's accesses before the group's, and so before any fence or signal.
  }
#endif

  [[maybe_unused]] char* start_;
  [[maybe_unused]] unsigned stage_bytes_;
};
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
