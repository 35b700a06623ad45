// The library's two kernels for stream calls, for every target.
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

ANYSHMEM_D void run_stream_collective(const StreamWork& work) {
  const Call call{"a collective on a stream"};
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
  const auto go = [&](auto algorithm) { run(block, movers, algorithm, work.steps); };
  if (work.request.kind == Collective::broadcast) {
    with_algorithm<Collective::broadcast>(operands, work.request, NoCombiner{}, go);
  } else if (work.request.kind == Collective::alltoall) {
    with_algorithm<Collective::alltoall>(operands, work.request, NoCombiner{}, go);
  } else {
    with_algorithm<Collective::reduce>(operands, work.request, AnyReduction{work.reduction}, go);
  }
}

// By one thread, which only asks the service thread and waits.
ANYSHMEM_D void run_far_work(Call call, const StreamWork& work) {
  const FarTransfer transfer{work.to, work.from, work.bytes};
  if (work.request.team != nullptr)
    return run_errand(call, Thread{}, {work.request, work.reduction, false, false});
  if (FarAddress::is_one(work.from))
    return queue_transfer<Direction::get>(call, transfer, Done::on_return, false);
  queue_transfer<Direction::put>(call, transfer, Done::on_return, false);
  if (work.signal.address != nullptr) send_signal(call, work.signal, work.pe);
}

// The rest, apart so that they take few registers and fit beside the program's kernels.
// What one kernel has stored, a later one's fence covers.
ANYSHMEM_D void run_stream_work(const StreamWork& work) {
  const Call call{"a call on a stream"};
  const WorkGroup block;
  switch (work.kind) {
    case StreamWork::put:
      copy<Direction::put>(whole_grid(), work.to, work.from, work.bytes);
      if (work.signal.address == nullptr) return;
      block.sync();  // A put that signals has one block.
      if (block.rank() == 0) send_signal(call, work.signal, work.pe);
      return;
    case StreamWork::get:
      return copy<Direction::get>(whole_grid(), work.to, work.from, work.bytes);
    case StreamWork::wait:
      return Watch<std::uint64_t, std::uint64_t>{
          call,
          {reinterpret_cast<char*>(work.signal.address), Path::direct},
          1,
          nullptr,
          work.signal.op,
          work.signal.value}
          .wait_for_all();
    case StreamWork::quiet:
      if (target::view().has_network) finish_far({call.name, 0, kEveryContext});
      return target::fence_seq_cst();  // Earlier kernels' stores before all that follows.
    case StreamWork::far:
      return run_far_work(call, work);
    case StreamWork::barrier:
      return barrier(call, block, Team(Handle::of(work.request.team)));
    case StreamWork::strided:
      return copy_elements<Direction::put>(whole_grid(), work.to, work.from, work.elements,
                                           work.bytes);
    case StreamWork::collective:
      return;
  }
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
