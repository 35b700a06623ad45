// The library's kernels for stream calls, for every target.
//
// A launch may overlap the one before it. So a kernel touches no memory until it has awaited that
// one, and admits the next only once it is sure to finish whatever room that takes.
#pragma once

#include <anyshmem/dispatch.hpp>
#include <anyshmem/signal.hpp>
#include <anyshmem/wait.hpp>

#include "any_reduction.hpp"
#include "stream_work.hpp"

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_D Threads whole_grid() {
  const WorkGroup block;
  return {blockIdx.x * block.size() + block.rank(), gridDim.x * block.size()};
}

// A barrier whose flags are a round of messages with a word each, which become the team's notes.
// Returns whether all were the caller's. Awaits the earlier kernel, as late as it can, and
// synchronises the block on entry and on exit.
ANYSHMEM_D bool trade_notes(Call call, WorkGroup block, const Team& team, std::uint64_t note) {
  __shared__ unsigned differs;
  const auto first = static_cast<int>(block.rank());
  if (first == 0) differs = 0;
  block.sync();
  const unsigned room = team.packets() >> bits_for(team.size);
  const auto place_on = [&](int member) {
    return reinterpret_cast<Packet*>(
        target::anew(address_of(team.on(member, team.inbox(0) + team.rank * room))));
  };
  Packet* place = place_on(first);
  target::await_earlier_kernel();
  const std::uint64_t rounds = team.rounds();
  if (first < team.size) target::fence_release();  // The block's earlier accesses before the notes.
  const auto stamp = static_cast<std::uint32_t>(target::anew(rounds) + 1);
  Packet* const inbox = team.inbox(stamp);
  ANYSHMEM_NO_UNROLL
  for (int member = first; member < team.size; place = place_on(member += block.size())) {
    target::store_halves(place + (inbox - team.inbox(0)), pack(note, stamp));
  }
  ANYSHMEM_NO_UNROLL
  for (int member = first; member < team.size; member += block.size()) {
    const Packet* const theirs = inbox + member * room;
    Packet packet{};
    const auto has_come = [&] {
      packet.high = target::load_relaxed(&theirs->high);
      packet.low = target::load_acquire(&theirs->low);  // Last, since it holds up the next load.
      return has_stamp(packet, stamp);
    };
    spin_and_serve(call, has_come, [&] { return team.awaits(member, theirs); });
    team.notes()[member] = {unpack(packet), 0};
    if (unpack(packet) != note) atomicOr(&differs, 1U);
  }
  refresh_inbox(block, team, stamp);
  block.sync();  // Passes each member's acquire on to the others, which have all read the count.
  if (first == 0) team.rounds() = rounds + 1;
  return differs == 0;
}

// A launch that moves data asks whether it can once the peers have come.
template <class Algorithm>
struct OnStream : Algorithm {
  ANYSHMEM_D OnStream(const Algorithm& algorithm, const StreamWork& work, unsigned steps)
      : Algorithm(algorithm), steps(steps), admits_late(work.admits_late) {}

  ANYSHMEM_D bool can_move() const {
    admit_unless_late();
    return Algorithm::can_move();
  }

  ANYSHMEM_D void catch_up(WorkGroup /*block*/) const {
    if (admits_late) target::admit_next_kernel();
  }

  ANYSHMEM_D void admit_unless_late() const {
    if ((steps & kMove) != 0 && !admits_late) target::admit_next_kernel();
  }

  unsigned steps;
  bool admits_late;
};

// A kernel starts with cold caches, and its fences are slow while others are being launched. So
// this one works out what it can before it awaits the earlier kernel, which each way in does for
// itself, and its notes are the first barrier's flags.
template <class Combiner>
class StreamReduce : public OnStream<Reduce<Combiner>> {
 public:
  using Base = Reduce<Combiner>;

  ANYSHMEM_D StreamReduce(const Base& reduce, const StreamWork& work, unsigned steps)
      : OnStream<Base>(reduce, work, steps) {
    if (work.is_sliced) {
      const auto words = static_cast<unsigned>(reduce.bytes / sizeof(Chunk));
      message_slice_ = words / reduce.team.size * sizeof(Chunk);
    }
    if (!goes_by_messages(WorkGroup{}, *this, steps)) plan();
  }

  ANYSHMEM_D unsigned most_by_messages() const {
    return message_slice_ != 0 ? ~0U : Base::most_by_messages();
  }

  // After the first round, every peer's block is running.
  ANYSHMEM_D void by_messages(WorkGroup block) const {
    target::await_earlier_kernel();
    Base::by_messages(block, message_slice_, [] { target::admit_next_kernel(); });
  }

  friend ANYSHMEM_D std::uint64_t pass_first_barrier(WorkGroup block, StreamReduce& reduce) {
    if (ANYSHMEM_UNLIKELY(!Whereabouts::is_known(reduce.note_))) {
      target::await_earlier_kernel();
      reduce.prepare(block);
      reduce.plan();
    }
    reduce.have_pages_translated(block);
    reduce.notes_agree_ = trade_notes(reduce.call, block, reduce.team, reduce.note_.low);
    return barriers_passed(block, reduce.team);
  }

  ANYSHMEM_D bool can_move() const {
    this->admit_unless_late();
    if ((this->steps & kEnter) == 0) return Base::can_move();
    return all_of(notes_agree_, Whereabouts::is_known(note_));
  }

  ANYSHMEM_D void move(Threads movers) const { Base::move(movers, slice_); }

 private:
  ANYSHMEM_D void plan() {
    note_ = Base::note_for(0);
    slice_ = this->own_slice();
  }

  // By the last threads, which the barrier leaves idle.
  ANYSHMEM_D void have_pages_translated(WorkGroup block) const {
    const auto member = static_cast<int>(block.size() - 1 - block.rank());
    if (member >= this->team.size || slice_.length == 0) return;
    target::prefetch(translate(slice_.from_segment, slice_.from, this->team.pe(member)));
    target::prefetch(translate(slice_.to_segment, slice_.to, this->team.pe(member)));
  }

  unsigned message_slice_ = 0;
  bool notes_agree_ = false;
  Note note_ = Whereabouts::nowhere();
  typename Base::Slice slice_{};
};

template <Collective::Kind Kind, class Combiner>
ANYSHMEM_D void run_stream_collective(const StreamWork& work, Combiner combiner, unsigned steps) {
  const Call call{Kind == Collective::broadcast  ? "a broadcast on a stream"
                  : Kind == Collective::alltoall ? "an alltoall on a stream"
                                                 : "a reduce on a stream"};
  const WorkGroup block;
  Operands operands = operands_of(call, work.request);
  Threads movers = whole_grid();
  if (work.piece != 0) {
    const std::size_t offset = blockIdx.x * work.piece;
    operands.team = Team(world(), kFirstLaneSlot + blockIdx.x);
    operands.dest += offset;
    operands.source += offset;
    operands.bytes = lesser(operands.bytes - offset, work.piece);
    movers = {block.rank(), block.size()};
  }
  auto algorithm = algorithm_for<Kind>([&] { return operands; }, work.request, combiner);
  std::conditional_t<Kind == Collective::reduce, StreamReduce<Combiner>,
                     OnStream<decltype(algorithm)>>
      ready(algorithm, work, steps);
  if (Kind != Collective::reduce || (steps & kEnter) == 0) target::await_earlier_kernel();
  run(block, movers, ready, steps);
}

ANYSHMEM_D void run_stream_broadcast(const StreamWork& work) {
  run_stream_collective<Collective::broadcast>(work, NoCombiner{}, work.steps);
}

ANYSHMEM_D void run_stream_alltoall(const StreamWork& work) {
  run_stream_collective<Collective::alltoall>(work, NoCombiner{}, work.steps);
}

ANYSHMEM_D void run_stream_reduce(const StreamWork& work) {
  run_stream_collective<Collective::reduce>(work, AnyReduction{work.reduction}, work.steps);
}

// The sums that models use have kernels of their own, which start sooner and load more at once.
// They take a whole collective, or its move alone, and neither jumps over code for other steps.
template <class T>
ANYSHMEM_D void run_stream_sum(const StreamWork& work) {
  const Reduction<T, rocshmem::ROCSHMEM_SUM, kBatch> sum{};
  if (work.steps == kAllSteps)
    return run_stream_collective<Collective::reduce>(work, sum, kAllSteps);
  run_stream_collective<Collective::reduce>(work, sum, kMove | (work.steps & kNotesAgree));
}

// By one thread, which only asks the service thread and waits.
ANYSHMEM_D void run_far_work(Call call, const StreamWork& work) {
  const FarTransfer transfer{work.to, work.from, work.bytes};
  if (work.request.team != nullptr)
    return run_errand({"a collective on a stream"}, Thread{},
                      {work.request, work.reduction, false, false});
  if (FarAddress::is_one(work.from))
    return queue_transfer<Direction::get>(call, transfer, Done::on_return, false);
  queue_transfer<Direction::put>(call, transfer, Done::on_return, false);
  if (work.signal.address != nullptr) send_signal(call, work.signal, work.pe);
}

ANYSHMEM_D void run_stream_barrier(const StreamWork& work) {
  const Team team(Handle::of(work.request.team));
  target::await_earlier_kernel();
  barrier({"a barrier on a stream"}, WorkGroup{}, team);
}

ANYSHMEM_D void run_stream_put(const StreamWork& work) {
  const Call call{"a put on a stream"};
  const WorkGroup block;
  target::await_earlier_kernel();
  if (reorders()) finish_far(call);  // What a fence has put before this.
  // Only a far signal can wait for work that needs room on the GPU.
  if (work.signal.address == nullptr || !uses_network()) target::admit_next_kernel();
  copy<Direction::put, Skews::shifted_words>(whole_grid(), work.to, work.from, work.bytes);
  if (work.signal.address == nullptr) return;
  block.sync();  // A put that signals has one block.
  if (block.rank() == 0) send_signal(call, work.signal, work.pe);
}

ANYSHMEM_D void run_stream_wait(const StreamWork& work) {
  const Call call{"rocshmem_signal_wait_until_on_stream"};
  target::await_earlier_kernel();
  Watch<std::uint64_t, std::uint64_t>{TraceSpan({"a call on a stream"}),
                                      call,
                                      {reinterpret_cast<char*>(work.signal.address), Path::direct},
                                      1,
                                      nullptr,
                                      work.signal.op,
                                      work.signal.value}
      .wait_for_all();
}

// What one kernel has stored, a later one's fence covers.
ANYSHMEM_D void run_stream_quiet(const StreamWork& /*work*/) {
  target::await_earlier_kernel();
  if (uses_network()) finish_far({"a call on a stream", 0, kEveryContext});
  target::admit_next_kernel();
  target::fence_seq_cst();  // Earlier kernels' stores before all that follows.
}

// The rest, apart so that they take few registers and fit beside the program's kernels.
ANYSHMEM_D void run_stream_work(const StreamWork& work) {
  const Call call{"a call on a stream"};
  target::await_earlier_kernel();
  switch (work.kind) {
    case StreamWork::get:
      target::admit_next_kernel();
      return copy<Direction::get, Skews::shifted_words>(whole_grid(), work.to, work.from,
                                                        work.bytes);
    case StreamWork::far:
      return run_far_work(call, work);
    case StreamWork::claim:
      return claim_team({"a collective on a stream"}, Team(Handle::of(work.request.team)));
    case StreamWork::release:
      return release_team(Team(Handle::of(work.request.team)));
    case StreamWork::strided:
      return copy_elements<Direction::put>(whole_grid(), work.to, work.from, work.elements,
                                           work.bytes);
    case StreamWork::put:
    case StreamWork::wait:
    case StreamWork::quiet:
    case StreamWork::barrier:
    case StreamWork::collective:
      return;
  }
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
