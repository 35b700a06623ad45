#include "streams.hpp"

#include <algorithm>
#include <anyshmem/dispatch.hpp>
#include <anyshmem/signal.hpp>
#include <anyshmem/wait.hpp>
#include <array>
#include <atomic>
#include <iomanip>

#include "runtime.hpp"
#include "trace.hpp"

namespace anyshmem {
namespace {

// Up to this many bytes, one block costs less than the two more launches that the whole GPU needs.
constexpr std::size_t kMostForBlock = 64 * kKiB;
// Beyond this, a put's signal is sooner sent by a second launch than by the last of its blocks.
constexpr std::size_t kMostSignalledByGrid = 4 * kMiB;
// From all members together. Packets double the traffic, and spare two barriers.
constexpr std::size_t kMostInMessages = kMiB;
constexpr std::size_t kMostReducedInMessages = 256 * kKiB;  // From one.
// Beyond this, having more loads in flight counts for more than having few instructions.
constexpr std::size_t kMostRows = 8;
// A lane has at least this much of a collective that goes by messages.
constexpr std::size_t kLeastMessage = 1024;
// A lane's reduce goes in slices if its piece is up to this, and all members' together are more. A
// pair would send as many bytes either way.
constexpr std::size_t kMostSliced = 16 * kKiB;
// Enough to keep each processor's loads in flight while a block drains.
constexpr unsigned kBlocksPerProcessor = 4;
// A copy is fastest in blocks that each make one trip, up to this many.
constexpr unsigned kMostBlocksPerProcessor = 128;

std::size_t divide_up(std::size_t value, std::size_t by) { return (value + by - 1) / by; }

// For a grid that waits for nothing. Each thread has a few words.
unsigned blocks_for(const Launcher& launcher, std::size_t bytes, unsigned words) {
  const Launcher::Shape shape = launcher.shape();
  return std::clamp<std::size_t>(divide_up(bytes, shape.threads * sizeof(Chunk) * words), 1,
                                 shape.processors * kBlocksPerProcessor);
}

// For one block. A small one can start while the program's kernels fill most of the GPU.
unsigned threads_for(const Launcher& launcher, std::size_t words) {
  constexpr unsigned kWidestWave = 64;
  return std::clamp<std::size_t>(round_up(words, kWidestWave), kWidestWave,
                                 launcher.shape().threads);
}

struct Grid {
  unsigned blocks;
  unsigned threads;
};

// The widest word that leaves a copy no tail.
unsigned width_of(const StreamWork& work) {
  return width_dividing(address_of(work.to) | address_of(work.from) | work.bytes);
}

// A word for each thread, or a batch of them if that keeps the grid small enough to start early.
// Nothing if the driver's copy is faster.
std::optional<Grid> grid_for_copy(const Launcher& launcher, const StreamWork& work) {
  const Launcher::Shape shape = launcher.shape();
  const std::size_t bytes = work.bytes;
  const std::size_t words = bytes / width_of(work);
  if (work.signal.address != nullptr && bytes <= shape.most_signalled_by_block)
    return Grid{1, threads_for(launcher, words)};
  for (const std::size_t count : {words, divide_up(bytes, sizeof(Chunk))}) {
    if (count <= shape.lanes * shape.threads)
      return Grid{static_cast<unsigned>(divide_up(count, shape.threads)),
                  threads_for(launcher, count)};
  }
  const std::size_t batches = divide_up(bytes, kBatch * sizeof(Chunk));
  const bool fits_lanes = batches <= shape.lanes * shape.threads;
  // On a GPU that many PEs share, the lanes' stores would take longer than the early start saves.
  if (fits_lanes && 4 * shape.lanes < shape.processors && work.signal.address == nullptr)
    return std::nullopt;
  const unsigned threads =
      fits_lanes ? threads_for(launcher, divide_up(batches, shape.lanes)) : shape.threads / 2;
  return Grid{static_cast<unsigned>(std::min<std::size_t>(
                  divide_up(batches, threads), shape.processors * kMostBlocksPerProcessor)),
              threads};
}

// In checked mode, a launch on either side of a collective's says that its team is in use.
template <class Launch>
void claiming(Launcher& launcher, void* stream, const void* team, Launch launch) {
  if (!is_checked()) return launch();
  StreamWork work{.kind = StreamWork::claim};
  work.request.team = team;
  launcher.launch(stream, work, 1, 1);
  launch();
  work.kind = StreamWork::release;
  launcher.launch(stream, work, 1, 1);
}

// Calls `on_stream(launcher)`, or for a PE that has no streams `on_host()`.
template <class OnStream, class OnHost>
void serve(Call call, StreamHandle stream, OnStream on_stream, OnHost on_host) {
  guarded(call, [&] {
    Launcher* launcher = runtime(call).launcher_for(stream);
    if (launcher == nullptr) return on_host();
    if (!traces()) return on_stream(*launcher);
    trace::on_stream(call, *launcher, stream.stream, [&] { on_stream(*launcher); });
  });
}

void check_signal(Call call, const StreamTransfer& transfer) {
  route(call, Access::atomic, transfer.signal.address, sizeof(std::uint64_t), transfer.pe);
  check_signal_op(call, transfer.signal.op);
}

// A stream's launches never count at the same time, so each stream keeps the counter that it first
// takes. Nothing if that is another's.
std::optional<unsigned> counter_for(const Launcher& launcher, void* stream) {
  static std::array<std::atomic<std::uint64_t>, StreamWork::kCounters> owners;  // Plus one.
  const std::optional<std::uint64_t> id = launcher.identify(stream);
  if (!id) return std::nullopt;
  const unsigned counter = *id % owners.size();
  std::uint64_t owner = 0;
  if (!owners[counter].compare_exchange_strong(owner, *id + 1) && owner != *id + 1)
    return std::nullopt;
  return counter;
}

void launch_copy(Launcher& launcher, void* stream, StreamWork work, Grid grid) {
  const unsigned width = width_of(work);
  const void* const signal = work.signal.address;
  if (work.bytes <= std::size_t{grid.blocks} * grid.threads * width && is_usual(work.pe) &&
      (signal == nullptr || is_in(kernels_heap(), signal, sizeof work.signal.value))) {
    work.width = width;
  }
  launcher.launch(stream, work, grid.blocks, grid.threads);
}

void launch_transfer(Launcher& launcher, void* stream, StreamWork work, const void* local) {
  if (work.bytes != 0 && (FarAddress::is_one(work.to) || FarAddress::is_one(work.from))) {
    work.kind = StreamWork::far;
    return launcher.launch(stream, work, 1, 1);
  }
  const Signal signal = work.signal;
  const std::optional<Grid> grid = grid_for_copy(launcher, work);
  if (signal.address != nullptr && work.bytes > launcher.shape().most_signalled_by_block) {
    const auto counter =
        work.bytes <= kMostSignalledByGrid ? counter_for(launcher, stream) : std::nullopt;
    if (!counter) work.signal = {};
    work.counter = counter.value_or(0);
  }
  if (work.bytes != 0) {
    if (grid && launcher.reaches(local)) {
      launch_copy(launcher, stream, work, *grid);
      if (work.signal.address != nullptr) return;
    } else {
      launcher.copy(stream, work.to, work.from, work.bytes);
    }
  }
  if (signal.address != nullptr) {
    launch_copy(
        launcher, stream,
        {.kind = StreamWork::put, .may_wait = work.may_wait, .signal = signal, .pe = work.pe},
        {1, 1});
  }
}

// The bytes that one member reads or writes.
std::size_t load_of(const Collective& request) {
  const int size = Team(Handle::of(request.team)).size;
  return block_bytes(request) * (request.kind == Collective::alltoall ? size : 1);
}

// What each block has of a collective.
struct Portion {
  std::size_t bytes;
  unsigned threads;
  StreamWork::Form form;
};

// Whether stream_rows.hpp can take the buffers. This alone may differ between members.
bool suits_rows(const Collective& request) {
  const std::size_t bytes = block_bytes(request);
  return library::view.n_pes <= StreamWork::kMostPesInRows &&
         (address_of(request.dest) | address_of(request.source) | bytes) % sizeof(Chunk) == 0 &&
         is_in(kernels_heap(), request.dest, bytes) &&
         (request.kind != Collective::reduce || is_in(kernels_heap(), request.source, bytes));
}

Portion portion_of(const Launcher& launcher, const Collective& request, std::size_t lanes) {
  const Handle handle = Handle::of(request.team);
  const int members = Team(handle).size;
  const std::size_t bytes = block_bytes(request);
  const bool is_reduce = request.kind == Collective::reduce;
  const bool is_broadcast = request.kind == Collective::broadcast;
  const unsigned full = launcher.shape().threads;
  const TeamPool::Size slot = size_of_slot(library::view.kernel_teams, handle.slot());
  const std::size_t most_by_messages = is_broadcast
                                           ? largest_announcement(Team(handle), slot.tape_packets)
                                           : largest_message(slot.packets, members);

  const bool is_small = is_broadcast || (bytes * members <= kMostInMessages &&
                                         (!is_reduce || bytes <= kMostReducedInMessages));
  const std::size_t slice = round_up(divide_up(bytes, lanes * members), sizeof(Chunk));
  if (const std::size_t piece = slice * members;
      is_small && is_reduce && members > 2 && slice <= most_by_messages && piece <= kMostSliced &&
      piece * members > kMostSliced) {
    return {piece, full, StreamWork::sliced_messages};
  }

  // Half blocks leave room for the next kernel's to start.
  const unsigned half = lanes == 1 ? full : full / 2;
  const auto piece_of = [&](std::size_t least, std::size_t unit) {
    return round_up(std::max(divide_up(bytes, lanes), least), unit);
  };
  if (is_small && bytes <= lanes * most_by_messages) {
    const std::size_t piece = piece_of(std::min(kLeastMessage, most_by_messages),
                                       std::min<std::size_t>(SlotLayout::kLine, most_by_messages));
    const std::size_t words = members * divide_up(std::min(bytes, piece), sizeof(Chunk));
    return {piece, std::min(half, threads_for(launcher, words)), StreamWork::whole_messages};
  }
  // A row has a word for each thread. In a reduce it is of the PE's slice.
  const std::size_t slices = is_reduce ? members : 1;
  const std::size_t row = slices * half * sizeof(Chunk);
  const std::size_t piece = piece_of(is_broadcast ? 2 * row : row, slices * SlotLayout::kLine);
  const unsigned threads = !is_broadcast && piece > 2 * row ? full : half;
  const bool in_rows =
      bytes > piece && piece <= kMostRows * row * (threads / half) && suits_rows(request);
  return {piece, threads, in_rows ? StreamWork::rows : StreamWork::moves};
}

// The steps, lanes and pieces depend on nothing that differs between members.
void launch_collective(Launcher& launcher, void* stream, Collective request,
                       ReductionId reduction) {
  const Handle handle = Handle::of(request.team);
  const Team team(handle);
  if (team.has_far_members()) {
    return launcher.launch(
        stream, {.kind = StreamWork::far, .request = request, .reduction = reduction}, 1, 1);
  }
  const Launcher::Shape shape = launcher.shape();
  const std::size_t bytes = block_bytes(request);
  // Other teams may be under way together, and between them their waiting blocks could fill the
  // GPU.
  const std::size_t lanes = handle.slot() == kWorldSlot ? shape.lanes : 1;
  const bool takes_whole_gpu = lanes == 1 && load_of(request) > kMostForBlock;

  // A kernel stages a source that is not symmetric, but with one block, and only if it can read it.
  if (reads_source(request, team) &&
      (!is_symmetric(request.source, bytes) || is_in_globals(request.source, bytes))) {
    const bool is_reached = launcher.reaches(request.source);
    if (request.kind == Collective::alltoall) {
      if (!is_reached)
        throw Error("the source ", request.source,
                    " is host memory that is not pinned, so kernels cannot read it");
    } else if (takes_whole_gpu || !is_reached) {
      launcher.copy(stream, request.dest, request.source, bytes);
      request.source = request.dest;
    }
  }

  StreamWork work{.kind = StreamWork::collective,
                  .request = request,
                  .reduction = reduction,
                  .steps = kAllSteps};
  if (takes_whole_gpu) {
    work.steps = kEnter;
    launcher.launch(stream, work, 1, shape.threads);
    enqueue_moves(launcher, stream, request, reduction, kMove);
    work.steps = kLeave;
    return launcher.launch(stream, work, 1, shape.threads);
  }
  const Portion portion = portion_of(launcher, request, lanes);
  if (bytes > portion.bytes) work.piece = portion.bytes;
  work.form = portion.form;
  launcher.launch(stream, work, divide_up(bytes, portion.bytes), portion.threads);
}

void refuse_globals(Call call, const void* symmetric) {
  if (!is_in_globals(symmetric, 1)) return;
  fail(call, concat("address ", symmetric,
                    " is a global or static variable, which streams cannot reach; ",
                    "allocate it with rocshmem_malloc"));
}

}  // namespace

void enqueue_moves(Launcher& launcher, void* stream, const Collective& request,
                   ReductionId reduction, unsigned steps) {
  const StreamWork work{
      .kind = StreamWork::collective, .request = request, .reduction = reduction, .steps = steps};
  // A thread of a reduce takes two words of the PE's slice at a time.
  const bool combines =
      request.kind == Collective::reduce || request.kind == Collective::reduce_scatter;
  const int slices = request.kind == Collective::reduce ? Team(Handle::of(request.team)).size : 1;
  launcher.launch(stream, work,
                  blocks_for(launcher, load_of(request) / slices, combines ? 2 : kBatch),
                  launcher.shape().threads);
}

void enqueue_strided(Launcher& launcher, void* stream, char* to, const char* from, Axis elements,
                     unsigned size) {
  launcher.launch(
      stream,
      {.kind = StreamWork::strided, .to = to, .from = from, .bytes = size, .elements = elements},
      blocks_for(launcher, elements.count * sizeof(Chunk), kPlaneBatch),
      threads_for(launcher, elements.count));
}

void library::enqueue_transfer(Call call, StreamHandle stream, const StreamTransfer& transfer) {
  const TraceSpan span(call);
  const bool is_put = transfer.is_put;
  const void* local = is_put ? transfer.source : transfer.dest;
  const void* symmetric = is_put ? transfer.dest : transfer.source;
  char* remote = route(call, Access::stream, symmetric, transfer.bytes, transfer.pe).address;
  refuse_globals(call, symmetric);
  refuse_globals(call, transfer.signal.address);
  if (local == nullptr && transfer.bytes != 0)
    library::refuse(call, {Misuse::null_buffer, 0, 0, transfer.bytes});
  if (transfer.has_signal) check_signal(call, transfer);
  const StreamWork work{.kind = is_put ? StreamWork::put : StreamWork::get,
                        .may_wait = transfer.has_signal && uses_network(),
                        .to = is_put ? remote : static_cast<char*>(transfer.dest),
                        .from = is_put ? static_cast<const char*>(transfer.source) : remote,
                        .bytes = transfer.bytes,
                        .signal = transfer.signal,
                        .pe = transfer.pe};
  serve(
      call, stream,
      [&](Launcher& launcher) { launch_transfer(launcher, stream.stream, work, local); },
      [&] {
        const auto move = is_put ? anyshmem::transfer<Direction::put, Thread>
                                 : anyshmem::transfer<Direction::get, Thread>;
        move(call, {}, transfer.dest, transfer.source, transfer.bytes, transfer.pe, Done::on_return,
             {});
        fence(call);
        if (transfer.has_signal) send_signal(call, transfer.signal, transfer.pe);
      });
}

void library::enqueue_wait(Call call, StreamHandle stream, std::uint64_t* address, int cmp,
                           std::uint64_t value) {
  const TraceSpan span(call);
  route(call, Access::atomic, address, sizeof *address, view.my_pe);
  refuse_globals(call, address);
  const auto watched = watch(call, address, 1, nullptr, cmp, value);
  const StreamWork work{.kind = StreamWork::wait, .signal = {address, value, cmp}};
  serve(
      call, stream, [&](Launcher& launcher) { launcher.launch(stream.stream, work, 1, 1); },
      [&] { watched.wait_for_all(); });
}

void library::enqueue_quiet(Call call, StreamHandle stream) {
  const TraceSpan span(call);
  serve(
      call, stream,
      [&](Launcher& launcher) {
        launcher.launch(stream.stream, {.kind = StreamWork::quiet}, 1, 1);
      },
      [&] { quiet({call.name, 0, kEveryContext}); });
}

void library::enqueue_barrier(Call call, StreamHandle stream, const void* team) {
  const TraceSpan span(call);
  if (team == nullptr) return;
  const Team members = require_team(call, Handle::of(team));
  StreamWork work{.kind = StreamWork::barrier};
  work.request.team = team;
  serve(
      call, stream,
      [&](Launcher& launcher) {
        claiming(launcher, stream.stream, team, [&] {
          launcher.launch(stream.stream, work, 1,
                          std::min<unsigned>(members.size, launcher.shape().threads));
        });
      },
      [&] { meet<Meeting::barrier>(call, Thread{}, members.handle); });
}

int library::enqueue_collective(Call call, StreamHandle stream, OnFault on_fault,
                                const Collective& request, ReductionId reduction) {
  const TraceSpan span(call);
  if (!admit(call, on_fault, request)) return rocshmem::ROCSHMEM_ERROR;
  if (is_empty(request)) return rocshmem::ROCSHMEM_SUCCESS;
  refuse_globals(call, request.dest);
  if (traces()) annotate_span(-1, block_bytes(request));
  serve(
      call, stream,
      [&](Launcher& launcher) {
        claiming(launcher, stream.stream, request.team,
                 [&] { launch_collective(launcher, stream.stream, request, reduction); });
      },
      [&] { run_collective(call.name, on_fault, request, reduction); });
  return rocshmem::ROCSHMEM_SUCCESS;
}

int library::reject_launch(Call call, const char* problem) { return reject(call, problem); }

int library::check_grid(Call call, double blocks, int most) {
  if (blocks <= most) return rocshmem::ROCSHMEM_SUCCESS;
  return reject(call, concat(std::fixed, std::setprecision(0), "a grid of ", blocks,
                             " blocks cannot run all at once; the largest that can has ", most));
}

}  // namespace anyshmem
