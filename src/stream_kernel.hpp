// The library's kernels for stream calls, for every target.
//
// A launch may overlap the one before it. So a kernel touches no memory until it has awaited that
// one, and admits the next only once it is sure to finish whatever room that takes.
#pragma once

#include <anyshmem/dispatch.hpp>
#include <anyshmem/signal.hpp>
#include <anyshmem/wait.hpp>

#include "any_reduction.hpp"
#include "stream_puts.hpp"
#include "stream_rows.hpp"

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The host has chosen the form. A kernel awaits the earlier one as late as it can.
template <Collective::Kind Kind, class Algorithm>
struct OnStream : Algorithm {
  friend ANYSHMEM_D bool suits_messages(WorkGroup /*block*/, const OnStream& algorithm) {
    return algorithm.work.has_messages();
  }

  ANYSHMEM_D void by_messages(WorkGroup block) const {
    if constexpr (Kind == Collective::reduce) {
      const auto words = static_cast<unsigned>(this->bytes / sizeof(Chunk));
      const auto slice = static_cast<unsigned>(target::anew(
          work.form == StreamWork::sliced_messages ? words / this->team.size * sizeof(Chunk) : 0));
      target::await_earlier_kernel();
      // After the first round, every peer's block is running.
      Algorithm::by_messages(block, slice, [] { target::admit_next_kernel(); });
    } else {
      target::await_earlier_kernel();
      Algorithm::by_messages(block);
    }
  }

  // It is asked once the peers have come.
  ANYSHMEM_D bool can_move() const {
    if ((work.steps & kMove) != 0) target::admit_next_kernel();
    return Algorithm::can_move();
  }

  ANYSHMEM_D void move(WorkGroup block) const {
    Algorithm::move(work.piece != 0 ? Threads{block.rank(), block.size()} : whole_grid());
  }

  const StreamWork& work;
};

// For the block's piece of the collective if it `has_lanes`, and else for all of it.
template <Collective::Kind Kind, class Combiner>
ANYSHMEM_D auto algorithm_of(const StreamWork& work, Combiner combiner, Handle team,
                             bool has_lanes) {
  const Call call{Kind == Collective::broadcast  ? "a broadcast on a stream"
                  : Kind == Collective::alltoall ? "an alltoall on a stream"
                                                 : "a reduce on a stream"};
  const std::size_t offset = blockIdx.x * work.piece;
  Operands operands = operands_of(call, work.request);
  operands.team = Team(team, has_lanes ? kFirstLaneSlot + blockIdx.x : team.slot());
  operands.dest += offset;
  operands.source += offset;
  operands.bytes = lesser(operands.bytes - offset, has_lanes ? work.piece : SIZE_MAX);
  return algorithm_for<Kind>([&] { return operands; }, work.request, combiner);
}

template <Collective::Kind Kind, class Combiner = NoCombiner>
ANYSHMEM_D void run_stream_steps(const StreamWork& work, unsigned steps, Combiner combiner = {}) {
  auto algorithm =
      algorithm_of<Kind>(work, combiner, Handle::of(work.request.team), work.piece != 0);
  OnStream<Kind, decltype(algorithm)> on_stream{algorithm, work};
  if (!work.has_messages()) target::await_earlier_kernel();
  run(WorkGroup{}, WorkGroup{}, on_stream, steps);
}

template <Collective::Kind Kind>
ANYSHMEM_D void run_stream_copies(const StreamWork& work) {
  run_stream_steps<Kind>(work, work.steps);
}

ANYSHMEM_D void run_stream_reduce(const StreamWork& work) {
  run_stream_steps<Collective::reduce>(work, work.steps, AnyReduction{work.reduction});
}

// The sums that models use have kernels of their own, which start sooner and load more at once.
template <class T>
using Sum = Reduction<T, rocshmem::ROCSHMEM_SUM, kBatch>;

// A whole collective, or its move alone. Neither jumps over code for other steps.
template <class T>
ANYSHMEM_D void run_stream_sum(const StreamWork& work) {
  if (work.steps == kAllSteps)
    return run_stream_steps<Collective::reduce>(work, kAllSteps, Sum<T>{});
  run_stream_steps<Collective::reduce>(work, kMove | (work.steps & kNotesAgree), Sum<T>{});
}

template <class T>
ANYSHMEM_D void run_stream_sum_in_rows(const StreamWork& work) {
  run_in_rows(algorithm_of<Collective::reduce>(work, Sum<T>{}, world(), true));
}

ANYSHMEM_D void run_stream_alltoall_in_rows(const StreamWork& work) {
  run_in_rows(algorithm_of<Collective::alltoall>(work, NoCombiner{}, world(), true));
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
