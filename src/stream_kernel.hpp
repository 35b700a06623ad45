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
struct Admitting : Algorithm {
  ANYSHMEM_D Admitting(const Algorithm& algorithm, unsigned steps)
      : Algorithm(algorithm), moves((steps & kMove) != 0) {}

  ANYSHMEM_D bool can_move() const {
    if (moves) target::admit_next_kernel();
    return Algorithm::can_move();
  }

  bool moves;
};

template <class Algorithm>
struct OnStream : Admitting<Algorithm> {
  using Admitting<Algorithm>::Admitting;
};

// A kernel starts with cold caches, so this one also works out what it can while it would only be
// waiting for the earlier kernel.
template <class Combiner>
class OnStream<Reduce<Combiner>> : public Admitting<Reduce<Combiner>> {
 public:
  using Base = Reduce<Combiner>;

  ANYSHMEM_D OnStream(const Base& reduce, unsigned steps) : Admitting<Base>(reduce, steps) {
    if (!goes_by_messages<WorkGroup>(reduce, steps)) plan();
  }

  ANYSHMEM_D void prepare(WorkGroup block) {
    if (Whereabouts::is_known(note_)) return;
    Base::prepare(block);
    plan();
  }
  ANYSHMEM_D Note note_for(int /*member*/) const { return note_; }

  // Has the peers' pages translated.
  ANYSHMEM_D void get_ahead(WorkGroup block) const {
    const auto member = static_cast<int>(block.rank() - WorkGroup::kLanes);
    if (!this->team.has_rank(member) || slice_.length == 0) return;
    target::prefetch(translate(slice_.from_segment, slice_.from, this->team.pe(member)));
    target::prefetch(translate(slice_.to_segment, slice_.to, this->team.pe(member)));
  }

  ANYSHMEM_D void move(Threads movers) const { Base::move(movers, slice_); }

 private:
  ANYSHMEM_D void plan() {
    note_ = Base::note_for(0);
    slice_ = this->own_slice();
  }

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
  OnStream<decltype(algorithm)> ready(algorithm, work.steps);
  target::await_earlier_kernel();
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

// The rest, apart so that they take few registers and fit beside the program's kernels.
// What one kernel has stored, a later one's fence covers.
ANYSHMEM_D void run_stream_work(const StreamWork& work) {
  const Call call{"a call on a stream"};
  target::await_earlier_kernel();
  switch (work.kind) {
    case StreamWork::get:
      target::admit_next_kernel();
      return copy<Direction::get, Skews::shifted_words>(whole_grid(), work.to, work.from,
                                                        work.bytes);
    case StreamWork::wait:
      return Watch<std::uint64_t, std::uint64_t>{
          TraceSpan(call),
          {"rocshmem_signal_wait_until_on_stream"},
          {reinterpret_cast<char*>(work.signal.address), Path::direct},
          1,
          nullptr,
          work.signal.op,
          work.signal.value}
          .wait_for_all();
    case StreamWork::quiet:
      if (uses_network()) finish_far({call.name, 0, kEveryContext});
      target::admit_next_kernel();
      return target::fence_seq_cst();  // Earlier kernels' stores before all that follows.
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
    case StreamWork::barrier:
    case StreamWork::collective:
      return;
  }
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
