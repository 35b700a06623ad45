// A stream's sum or alltoall on a lane of a small world, in whole 16-byte words of
// `kernels_heap`.
//
// At these sizes the time goes in two barriers and in instructions, which a kernel fetches from
// cold caches. So these are the steps of `run` with nothing else between them, and a thread moves a
// row of words, one for each PE, with no jump and no lookup. Other PEs may use `run` meanwhile.
#pragma once

#include <anyshmem/dispatch.hpp>

#include "stream_work.hpp"

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

class RowMover {
 public:
  using Row = Chunk[StreamWork::kMostPesInRows];

  // The block's `length` bytes go to each PE's copy of `to`.
  ANYSHMEM_D RowMover(const Operands& operands, char* to, std::size_t length)
      : call_(operands.call),
        team_(operands.team),
        flag_(flag_to(team_, threadIdx.x, 0)),
        to_(to),
        at_(threadIdx.x * sizeof(Chunk)),
        end_(length) {
    have_pages_translated(to);
  }

  static ANYSHMEM_D char* on(int pe, const char* symmetric) {
    return translate(kernels_heap(), symmetric, pe);
  }

  // By the last threads, which a barrier leaves idle.
  static ANYSHMEM_D void have_pages_translated(const char* symmetric) {
    if (const auto pe = static_cast<int>(blockDim.x - 1 - threadIdx.x); is_pe(pe))
      target::prefetch(on(static_cast<int>(target::anew(pe)), symmetric));
  }

  // Calls `use(pe)` for each, in code that has no loop.
  template <class Use>
  static ANYSHMEM_D void for_each_pe(Use use) {
    // Anew, or all the tests would be made ahead and kept.
    const auto pes = static_cast<int>(target::anew(target::view().n_pes));
    ANYSHMEM_UNROLL
    for (int pe = 0; pe < StreamWork::kMostPesInRows; ++pe) {
      if (pe == 0 || pe < pes) use(pe);
    }
  }

  // The caller's peer's copy of something in the slot, or null if it has no peer to deal with.
  template <class T>
  ANYSHMEM_D T* on_peer(T* part) const {
    const std::uintptr_t distance = address_of(part) - address_of(flag_of(team_, team_.rank, 0));
    return target::anew(flag_ == nullptr ? nullptr
                                         : reinterpret_cast<T*>(address_of(flag_) + distance));
  }

  // The first barrier's two halves. The earlier kernel has ended.
  ANYSHMEM_D void arrive_first() {
    passed_ = barriers_passed(WorkGroup{}, team_);
    arrive(WorkGroup{}, team_, passed_, flag_);
  }
  ANYSHMEM_D void await_first() const { await_peers(call_, WorkGroup{}, team_, passed_); }

  ANYSHMEM_D void pass_last_barrier() const {
    WorkGroup{}.sync();
    arrive(WorkGroup{}, team_, passed_ + 1, flag_);
    target::admit_next_kernel();  // An earlier start would slow the move.
    await_peers(call_, WorkGroup{}, team_, passed_ + 1);
  }

  template <Direction Way, class From>
  ANYSHMEM_D void load(Row& row, const char* start, From from) const {
    target::untype();
    const char* const mine = target::anew(start + at_);
    if (at_ < end_) for_each_pe([&](int pe) { row[pe] = read_word<Way, Chunk>(from(pe, mine)); });
  }

  // Stores `word_for(pe)` on each. Returns whether the caller has another row.
  template <class WordFor>
  ANYSHMEM_D bool store(WordFor word_for) {
    const char* const mine = target::anew(to_ + at_);
    if (at_ < end_)
      for_each_pe([&](int pe) { write_word<Direction::put>(on(pe, mine), word_for(pe)); });
    target::untype();
    at_ += blockDim.x * sizeof(Chunk);
    return at_ < end_;
  }

 private:
  Call call_;
  const Team& team_;
  std::uint64_t* flag_;
  std::uint64_t passed_ = 0;
  char* to_;
  unsigned at_;
  unsigned end_;
};

ANYSHMEM_D void run_in_rows(const Spread& alltoall) {
  RowMover mover(alltoall, alltoall.dest + alltoall.team.rank * alltoall.stride, alltoall.bytes);
  RowMover::Row row = {};
  const auto load = [&] {
    mover.load<Direction::put>(row, alltoall.source, [&](int pe, const char* first) {
      return first + pe * alltoall.stride;
    });
  };
  target::await_earlier_kernel();
  mover.arrive_first();
  load();
  mover.await_first();
  ANYSHMEM_NO_UNROLL
  while (mover.store([&](int pe) { return row[pe]; })) load();
  mover.pass_last_barrier();
}

template <class Sum>
ANYSHMEM_D void run_in_rows(const Reduce<Sum>& reduce) {
  __shared__ unsigned notes_differ;
  const Team& team = reduce.team;
  const auto slice = reduce.own_slice();
  RowMover mover(reduce, slice.to, slice.length);
  RowMover::have_pages_translated(slice.from);
  const Note note = Whereabouts::in(kernels_heap(), reduce.source);
  Note* const sent = mover.on_peer(team.notes() + team.rank);
  const Note* const received = target::anew(team.notes() + team.after_me(threadIdx.x + 1));
  if (threadIdx.x == 0) notes_differ = 0;
  RowMover::Row row = {};
  const auto load = [&] { mover.load<Direction::get>(row, slice.from, RowMover::on); };

  target::await_earlier_kernel();
  if (sent != nullptr) target::store_relaxed(sent, note);
  mover.arrive_first();
  mover.await_first();
  // The first row loads along with the notes, which is harmless if they differ.
  const std::uint64_t theirs = sent != nullptr ? received->low : note.low;
  load();
  if (theirs != note.low) atomicOr(&notes_differ, 1U);
  WorkGroup{}.sync();
  const bool moves = notes_differ == 0;
  ANYSHMEM_NO_UNROLL
  for (; moves; load()) {
    typename Sum::template Totals<Chunk> totals{};
    RowMover::for_each_pe([&](int pe) { totals.add(row[pe], pe == 0); });
    if (!mover.store([sum = totals.word()](int /*pe*/) { return sum; })) break;
  }
  mover.pass_last_barrier();
  if (!moves) reduce.by_messages(WorkGroup{});
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
