// The host's collectives: the algorithms of kernels, with a group that can reach GPU memory too.
#include <anyshmem/dispatch.hpp>
#include <array>
#include <vector>

#include "api.hpp"
#include "host_reduction.hpp"
#include "ledger.hpp"
#include "net/collectives.hpp"
#include "pools.hpp"
#include "runtime.hpp"
#include "streams.hpp"

namespace anyshmem {
namespace {

// Its copies through the GPU are complete at the next barrier.
struct Host : Thread {
  Call call;

  bool needs_gpu(const void* address) const {
    return library::view.has_gpu && runtime(call).needs_gpu(address);
  }
};

template <Direction Way>
void copy(Host host, char* to, const char* from, std::size_t bytes) {
  if (!library::view.has_gpu) return copy_on_host(to, from, bytes);
  library::copy_through_gpu(host.call, to, from, bytes, Done::after_quiet);
}

template <Direction Way>
void copy_elements(Host host, char* to, const char* from, Axis elements, unsigned size) {
  if (!library::view.has_gpu) return copy_elements<Way>(Thread{}, to, from, elements, size);
  library::copy_elements_through_gpu(host.call, to, from, elements, size);
}

template <class Use>
void fan_out(Host host, unsigned jobs, std::size_t bytes, Use use) {
  for (unsigned job = 0; job < jobs; ++job) use(host, job, 0, bytes);
}

// Messages to and from GPU memory stop in the host's on the way. Calls `send(round)`.
template <class Send>
void with_staging(Host host, const Team& team, Round round, bool reads_source, Send send) {
  const bool stages_source = reads_source && host.needs_gpu(round.source);
  const bool stages_dest = host.needs_gpu(round.dest);
  if (!stages_source && !stages_dest) return send(round);

  GpuPath& path = *running().gpu_path();
  const auto blocks = [&](std::size_t stride) -> std::size_t {
    return stride == 0 ? 1 : team.size;
  };
  const auto step = [](std::size_t stride) { return static_cast<std::ptrdiff_t>(stride); };
  std::vector<char> sent(team.size * round.bytes);
  std::vector<char> received(sent.size());
  Round staged = round;
  if (stages_source) {
    staged.source = sent.data();
    staged.source_stride = round.source_stride == 0 ? 0 : round.bytes;
    path.copy_rows(sent.data(), round.source,
                   {blocks(round.source_stride), round.bytes, step(round.source_stride)},
                   round.bytes);
  }
  if (stages_dest) {
    staged.dest = received.data();
    staged.dest_stride = round.dest_stride == 0 ? 0 : round.bytes;
  }
  send(staged);
  if (stages_dest) {
    path.copy_rows(round.dest, received.data(),
                   {blocks(round.dest_stride), step(round.dest_stride), round.bytes}, round.bytes);
  }
}

template <class Combiner>
void exchange(Call call, Host host, const Team& team, Round round, Combiner combiner) {
  with_staging(host, team, round, true,
               [&](Round staged) { exchange(call, Thread{}, team, staged, combiner); });
}

void announce(Call call, Host host, const Team& team, Round round, int root) {
  with_staging(host, team, round, team.rank == root,
               [&](Round staged) { announce(call, Thread{}, team, staged, root); });
}

struct HostCombiner {
  ReductionId id;

  // One wait serves every type, and the arithmetic comes after it.
  template <class Describe>
  void combine_messages(Call call, Thread /*thread*/, Inbox messages, Payload<char> to,
                        Describe describe) const {
    std::array<std::uint64_t, kMostHostPackets> data;
    std::array<const char*, kMaxNearPes> terms;
    for (int member = 0; member < messages.count; ++member) {
      auto* const term = reinterpret_cast<char*>(&data[member * messages.room]);
      terms[member] = term;
      for (unsigned at = 0; at < to.bytes; at += Columns<Thread>::kTile) {
        const Packet* from = messages.packets + member * messages.room + at / kPacketData;
        const Payload<char> words{term + at, packets_in(to.bytes - at) * kPacketData};
        spin_until(
            call, [&] { return Columns<Thread>::receive(words, from, messages.stamp); }, describe);
      }
    }
    target::untype();
    reduce_on_host(id, std::span(terms).first(messages.count), {&to.start, 1}, to.bytes);
  }

  template <class Terms, class Results>
  void combine(Host /*host*/, Terms terms, Results results, std::size_t bytes,
               std::size_t /*aligned*/) const {
    std::array<const char*, kMaxNearPes> from;
    std::array<char*, kMaxNearPes> to;
    for (int k = 0; k < terms.count; ++k) from[k] = terms.at(k);
    for (int k = 0; k < results.count; ++k) to[k] = results.at(k);
    reduce_on_host(id, std::span(from).first(terms.count), std::span(to).first(results.count),
                   bytes);
  }
};

// Leaves the arithmetic on GPU memory to the GPU.
struct HostReduce : Reduce<HostCombiner> {
  const Collective& request;

  bool needs_gpu(Host host) const { return host.needs_gpu(source) || host.needs_gpu(dest); }

  // What the GPU cannot reach or combine goes by messages.
  Note note_for(int member) const {
    const bool is_beyond_gpu = is_in_globals(source, 1) || is_in_globals(dest, 1) ||
                               combiner.id.type > ReductionId::float64;
    return is_beyond_gpu && needs_gpu({{}, call}) ? Whereabouts::nowhere()
                                                  : Reduce::note_for(member);
  }

  void move(Host host) const {
    Gpu* gpu = needs_gpu(host) ? runtime(call).gpu() : nullptr;
    if (gpu == nullptr || gpu->launcher() == nullptr) return Reduce::move(host);
    Collective staged = request;
    staged.source = source;
    gpu->run_with([&](void* stream) {
      enqueue_moves(*gpu->launcher(), stream, staged, combiner.id, kMove | kNotesAgree);
    });
  }
};

// An active set's, which leaves the root's `dest` alone.
struct BroadcastToOthers : Broadcast {
  static constexpr bool kHasNotes = false;

  void by_messages(Host host) const {
    announce(call, host, team,
             {team.rank == root ? nullptr : dest, source, 0, 0, static_cast<unsigned>(bytes)},
             root);
  }

  void move(Host host) const {
    for (int steps = 1; team.rank == root && steps < team.size; ++steps) {
      copy<Direction::put>(host, translate(dest_segment(), dest, team.pe(team.after_me(steps))),
                           source, bytes);
    }
  }
};

// Flat, because passing the operands on costs a small collective as much as its work.
template <Collective::Kind Kind>
[[gnu::flatten]] void run_as(Call call, const Collective& request, ReductionId reduction) {
  const Host host{{}, call};
  with_algorithm<Kind>(operands_of(call, request), request, HostCombiner{reduction},
                       [&](auto algorithm) {
                         if constexpr (std::is_same_v<decltype(algorithm), Reduce<HostCombiner>>) {
                           run(host, host, HostReduce{algorithm, request});
                         } else {
                           run(host, host, algorithm);
                         }
                       });
}

Intent intent_of(const Collective& request, ReductionId reduction) {
  return {.kind = Intent::moves,
          .variant = static_cast<std::uint8_t>(request.kind),
          .type = static_cast<std::uint8_t>(reduction.type),
          .op = static_cast<std::uint8_t>(reduction.op),
          .root = static_cast<std::uint32_t>(request.root),
          .bytes = request.kind == Collective::collect ? 0 : block_bytes(request)};
}

void run_admitted(Call call, const Collective& request, ReductionId reduction) {
  if (is_empty(request)) return;
  if (const Handle team = Handle::of(request.team);
      library::view.has_network && Team(team).has_far_members()) {
    return FarTeam(call, team, FarTeam::Caller::host).run(request, reduction);
  }
  switch (request.kind) {
    case Collective::broadcast:
      return run_as<Collective::broadcast>(call, request, reduction);
    case Collective::fcollect:
      return run_as<Collective::fcollect>(call, request, reduction);
    case Collective::collect:
      return run_as<Collective::collect>(call, request, reduction);
    case Collective::alltoall:
      return run_as<Collective::alltoall>(call, request, reduction);
    case Collective::alltoalls:
      return run_as<Collective::alltoalls>(call, request, reduction);
    case Collective::reduce:
    case Collective::reduce_scatter:
      return run_as<Collective::reduce>(call, request, reduction);
  }
}

Members members_of(ActiveSet set) {
  constexpr int kMostBits = 30;
  const int n_pes = library::view.n_pes;
  const int stride = set.size == 1 ? 1 : 1 << std::clamp(set.log_stride, 0, kMostBits);
  const auto describe = [&] {
    return concat("the active set (start ", set.start, ", log stride ", set.log_stride, ", size ",
                  set.size, ")");
  };
  if (set.log_stride < 0 || !Triplet{set.start, stride, set.size}.fits(n_pes)) {
    throw Error(describe(), " is not within PEs 0 to ", n_pes - 1);
  }
  const Members members{set.start, stride, set.size};
  if (members.rank_of(library::view.my_pe) < 0) throw Error(describe(), " does not hold this PE");
  return members;
}

template <class Use>
void on_active_set(Call call, ActiveSet members, Use use) {
  const TraceSpan span(call);
  guarded(call, [&] {
    Teams& teams = runtime(call).teams();
    const std::unique_lock claim = teams.claim_active_sets();
    use(teams.gather_active_set(call, members_of(members)));
  });
}

}  // namespace

void meet_active_set(Call call, ActiveSet members) {
  on_active_set(call, members, [&](Handle team) { meet(call, team, {Intent::barrier}); });
}

int library::run_collective(Call call, OnFault on_fault, const Collective& request,
                            ReductionId reduction) {
  const TraceSpan span(call);
  if (!admit(call, on_fault, request)) return rocshmem::ROCSHMEM_ERROR;
  const Team team(Handle::of(request.team));
  const TeamClaim claim(call, Thread{}, team);
  enter(call, team, intent_of(request, reduction));
  if (traces()) annotate_span(-1, block_bytes(request));
  guarded(call, [&] { run_admitted(call, request, reduction); });
  return rocshmem::ROCSHMEM_SUCCESS;
}

void library::run_on_active_set(Call call, ActiveSet members, Collective request,
                                ReductionId reduction) {
  on_active_set(call, members, [&](Handle team) {
    request.team = team.team();
    admit(call, OnFault::end_job, request);
    enter(call, Team(team), intent_of(request, reduction));
    if (request.kind != Collective::broadcast) return run_admitted(call, request, reduction);
    if (is_empty(request)) return;
    if (Team(team).has_far_members())
      return FarTeam(call, team, FarTeam::Caller::host).broadcast_to_others(request);
    const Host host{{}, call};
    run(host, host, BroadcastToOthers{{operands_of(call, request), request.root}});
  });
}

}  // namespace anyshmem
