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

// A launch that moves data asks whether it can once the peers have come.
template <class Algorithm>
struct OnStream : Algorithm {
  ANYSHMEM_D OnStream(const Algorithm& algorithm, const StreamWork& work)
      : Algorithm(algorithm), steps(work.steps) {}

  ANYSHMEM_D void start(WorkGroup /*block*/) {}

  ANYSHMEM_D bool can_move() const {
    if ((steps & kMove) != 0) target::admit_next_kernel();
    return Algorithm::can_move();
  }

  unsigned steps;
};

// A kernel starts with cold caches, and its fences are slow while others are being launched. So
// this one works out what it can during the earlier kernel, and has a wave that would be idle in
// the first barrier trade the notes as messages.
template <class Combiner>
class OnStream<Reduce<Combiner>> : public Reduce<Combiner> {
 public:
  using Base = Reduce<Combiner>;
  static constexpr bool kHasNotes = false;

  ANYSHMEM_D OnStream(const Base& reduce, const StreamWork& work)
      : Base(reduce), steps_(work.steps) {
    if (work.is_sliced) {
      const auto words = static_cast<unsigned>(reduce.bytes / sizeof(Chunk));
      message_slice_ = words / reduce.team.size * sizeof(Chunk);
    }
    if (goes_by_messages(WorkGroup{}, *this, steps_)) return;
    plan();
    must_stage_ = (steps_ & kEnter) != 0 && !Whereabouts::is_known(note_);
  }

  ANYSHMEM_D unsigned most_by_messages() const {
    return message_slice_ != 0 ? ~0U : Base::most_by_messages();
  }

  // After the first round, every peer's block is running.
  ANYSHMEM_D void by_messages(WorkGroup block) const {
    Base::by_messages(block, message_slice_, [] { target::admit_next_kernel(); });
  }

  ANYSHMEM_D void start(WorkGroup block) {
    if (ANYSHMEM_LIKELY(!must_stage_)) return;
    Base::prepare(block);
    plan();
  }

  ANYSHMEM_D void get_ahead(WorkGroup block) const {
    const Wave wave;
    if (block.rank() - wave.rank() + wave.size() != block.size()) return;
    const Team& team = this->team;
    // Has the peers' pages translated.
    if (const auto member = static_cast<int>(wave.rank());
        member < team.size && slice_.length != 0) {
      target::prefetch(translate(slice_.from_segment, slice_.from, team.pe(member)));
      target::prefetch(translate(slice_.to_segment, slice_.to, team.pe(member)));
    }
    std::uint64_t& word = shared_word();
    if (wave.rank() == 0) word = note_.low;
    exchange(this->call, wave, team,
             {reinterpret_cast<char*>(team.notes()), reinterpret_cast<const char*>(&word),
              sizeof(Note), 0, sizeof word},
             NoCombiner{});
    if (wave.rank() == 0) word = Base::can_move();
  }

  ANYSHMEM_D bool can_move() const {
    if ((steps_ & kMove) != 0 && !admits_late()) target::admit_next_kernel();
    return (steps_ & kEnter) != 0 ? shared_word() != 0 : Base::can_move();
  }

  ANYSHMEM_D void move(Threads movers) const { Base::move(movers, slice_); }

  ANYSHMEM_D void catch_up(WorkGroup /*block*/) const {
    if (admits_late()) target::admit_next_kernel();
  }

 private:
  // The caller's note, and then whether all agree.
  static ANYSHMEM_D std::uint64_t& shared_word() {
    __shared__ std::uint64_t word;
    return word;
  }

  // The next kernel's start slows a move of one trip by a third. Longer ones gain by an early
  // start.
  ANYSHMEM_D bool admits_late() const {
    return steps_ == kAllSteps && slice_.length <= 2 * sizeof(Chunk) * WorkGroup{}.size();
  }

  ANYSHMEM_D void plan() {
    note_ = Base::note_for(0);
    slice_ = this->own_slice();
  }

  unsigned steps_;
  unsigned message_slice_ = 0;
  bool must_stage_ = false;
  Note note_ = Whereabouts::nowhere();
  typename Base::Slice slice_{};
};

template <Collective::Kind Kind, class Combiner>
ANYSHMEM_D void run_stream_collective(const StreamWork& work, Combiner combiner) {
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
  OnStream<decltype(algorithm)> ready(algorithm, work);
  target::await_earlier_kernel();
  ready.start(block);
  run(block, movers, ready, work.steps);
}

ANYSHMEM_D void run_stream_broadcast(const StreamWork& work) {
  run_stream_collective<Collective::broadcast>(work, NoCombiner{});
}

ANYSHMEM_D void run_stream_alltoall(const StreamWork& work) {
  run_stream_collective<Collective::alltoall>(work, NoCombiner{});
}

ANYSHMEM_D void run_stream_reduce(const StreamWork& work) {
  run_stream_collective<Collective::reduce>(work, AnyReduction{work.reduction});
}

// The sums that models use have kernels of their own, which start sooner and load more at once.
template <class T>
ANYSHMEM_D void run_stream_sum(const StreamWork& work) {
  run_stream_collective<Collective::reduce>(work, Reduction<T, rocshmem::ROCSHMEM_SUM, kBatch>{});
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
