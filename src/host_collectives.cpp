// The host's collectives: the algorithms of kernels, with a group that can reach GPU memory too.
#include <anyshmem/dispatch.hpp>
#include <array>
#include <utility>
#include <vector>

#include "api.hpp"
#include "host_messages.hpp"
#include "ledger.hpp"
#include "net/collectives.hpp"
#include "runtime.hpp"
#include "streams.hpp"

namespace anyshmem {
namespace {

// Its copies through the GPU are complete at the next barrier.
struct Host : Cpu {
  const char* name;  // Of the call.

  bool needs_gpu(const void* address) const {
    return library::view.has_gpu && runtime({name}).needs_gpu(address);
  }
};

template <Direction Way>
void copy(Host host, char* to, const char* from, std::size_t bytes) {
  if (!library::view.has_gpu) return copy_on_host(to, from, bytes);
  library::copy_through_gpu({host.name}, to, from, bytes, Done::after_quiet);
}

template <Direction Way>
void copy_elements(Host host, char* to, const char* from, Axis elements, unsigned size) {
  if (!library::view.has_gpu) return copy_elements<Way>(Thread{}, to, from, elements, size);
  library::copy_elements_through_gpu({host.name}, to, from, elements, size);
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

// In bytes. Every inbox has room for this from each member.
constexpr unsigned kTinyMessage = 32;

// Larger letters cost more than a second barrier, and on GPU memory than its direct copies.
constexpr unsigned kMostInLetters = 2 * kKiB;

template <class Algorithm>
bool suits_messages(Host /*host*/, const Algorithm& algorithm) {
  const Team& team = algorithm.team;
  if (algorithm.bytes <= kTinyMessage) return true;
  const bool is_one_letter = std::is_base_of_v<Broadcast, Algorithm> && reads_in_place(team);
  return algorithm.bytes * (is_one_letter ? 1 : team.size) <= kMostInLetters &&
         algorithm.bytes <= largest_message(team.packets(), team.size) &&
         is_host_memory(algorithm.dest_segment());
}

// Among many members, two rounds of slices cost less than one of whole letters, or two barriers.
struct SlicingReduce : Reduce<HostCombiner> {
  unsigned element_bytes;

  // Zero if it does not slice.
  unsigned slice() const {
    if (team.size <= 4 || bytes > kMostInLetters || scatters() ||
        suits_messages<Operands>({}, *this) || !is_host_memory(dest_segment())) {
      return 0;
    }
    const unsigned each = bytes / element_bytes / team.size * element_bytes;
    return each <= most_by_messages() ? each : 0;
  }

  template <class Group>
  void by_messages(Group group) const {
    Reduce::by_messages(group, slice(), [] {});
  }

  friend bool suits_messages(Host host, const SlicingReduce& reduce) {
    return suits_messages<Operands>(host, reduce) || reduce.slice() != 0;
  }
};

template <class Combiner>
void exchange(Call call, Host host, const Team& team, Round unstaged, Combiner combiner) {
  with_staging(host, team, unstaged, true,
               [&](Round round) { exchange(call, Cpu{}, team, round, combiner); });
}

void announce(Call call, Host host, const Team& team, Round unstaged, int root) {
  with_staging(host, team, unstaged, team.rank == root,
               [&](Round round) { announce(call, Cpu{}, team, round, root); });
}

// Leaves the arithmetic on GPU memory to the GPU.
struct HostReduce : SlicingReduce {
  const Collective& request;

  bool needs_gpu(Host host) const { return host.needs_gpu(source) || host.needs_gpu(dest); }

  // What the GPU cannot reach or combine goes by messages.
  Note note_for(int member) const {
    const bool is_beyond_gpu = is_in_globals(source, 1) || is_in_globals(dest, 1) ||
                               combiner.id.type > ReductionId::float64;
    return is_beyond_gpu && needs_gpu({{}, call.name}) ? Whereabouts::nowhere()
                                                       : Reduce::note_for(member);
  }

  friend bool suits_messages(Host host, const HostReduce& reduce) {
    return suits_messages(host, static_cast<const SlicingReduce&>(reduce));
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

Intent intent_of(const Collective& request, ReductionId reduction) {
  return {.kind = Intent::moves,
          .variant = static_cast<std::uint8_t>(request.kind),
          .type = static_cast<std::uint8_t>(reduction.type),
          .op = static_cast<std::uint8_t>(reduction.op),
          .root = static_cast<std::uint32_t>(request.root),
          .bytes = request.kind == Collective::collect ? 0 : block_bytes(request)};
}

template <Collective::Kind Kind>
auto host_algorithm(Call call, const Collective& request, ReductionId reduction) {
  const auto operands = [&] { return operands_of(call, request); };
  if constexpr (Kind == Collective::reduce || Kind == Collective::reduce_scatter) {
    return HostReduce{{{operands(), {reduction}}, request.element_bytes}, request};
  } else {
    return algorithm_for<Kind>(operands, request, NoCombiner{});
  }
}

// One flat function for each kind, because passing the operands on costs a small collective as much
// as its work. So does copying a Call that has just been stored, which is why each is made anew.
template <Collective::Kind Kind>
[[gnu::flatten, gnu::noinline]] int run_in_full(const char* name, OnFault on_fault,
                                                const Collective& request, ReductionId reduction) {
  if (request.kind != Kind) std::unreachable();
  const TraceSpan span({name});
  if (!admit({name}, on_fault, request)) return rocshmem::ROCSHMEM_ERROR;
  auto algorithm = host_algorithm<Kind>({name}, request, reduction);
  const TeamClaim claim({name}, Thread{}, algorithm.team);
  enter({name}, algorithm.team, intent_of(request, reduction));
  if (traces()) library::annotate_span(-1, block_bytes(request));
  if (is_empty(request)) return rocshmem::ROCSHMEM_SUCCESS;
  guarded({name}, [&] {
    if (algorithm.team.has_far_members()) {
      return FarTeam({name}, algorithm.team.handle, FarTeam::Caller::host).run(request, reduction);
    }
    const Host host{{}, name};
    run(host, host, algorithm);
  });
  return rocshmem::ROCSHMEM_SUCCESS;
}

// Field by field: a wide load of what the caller has just stored would wait for its earlier stores.
Collective remade(const Collective& given, Collective::Kind kind, const void* team) {
  Collective request{kind,      team, given.dest, given.source, given.count, given.element_bytes,
                     given.root};
  if (kind == Collective::alltoalls) {
    request.dest_stride = given.dest_stride;
    request.source_stride = given.source_stride;
  }
  return request;
}

// A short way for a small call in a plain job. No address is taken on it, so the operands stay in
// registers, and what the kind fixes is known to the compiler. So is the world's handle, in a copy
// for that team.
template <Collective::Kind Kind>
[[gnu::flatten]] int run_as(const char* name, OnFault on_fault, const Collective& given,
                            ReductionId reduction) {
  const auto has_run = [&](const void* team) {
    Collective request = remade(given, Kind, team);
    if (is_empty(request) || find_misuse(request, on_fault).kind != Misuse::none) return false;
    auto algorithm = [&] {
      const auto operands = [&] { return operands_of({name}, request); };
      if constexpr (Kind == Collective::reduce) {
        return SlicingReduce{{operands(), {reduction}}, request.element_bytes};
      } else {
        return algorithm_for<Kind>(operands, request, HostCombiner{reduction});
      }
    }();
    if (!suits_messages(Host{}, algorithm)) return false;
    enter({name}, algorithm.team, intent_of(request, reduction));
    guarded({name}, [&] { algorithm.by_messages(Cpu{}); });
    return true;
  };
  const void* const everyone = world().team();
  if (library::view.is_plain && (given.team == everyone ? has_run(everyone) : has_run(given.team)))
    return rocshmem::ROCSHMEM_SUCCESS;
  return run_in_full<Kind>(name, on_fault, given, reduction);
}

Members members_of(const ActiveSet& set) {
  constexpr int kMostBits = 30;
  const int n_pes = library::view.n_pes;
  if (set.start == 0 && set.log_stride == 0 && set.size == n_pes) return {0, 1, n_pes};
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
void on_active_set(const char* name, const ActiveSet& members, Use use) {
  const TraceSpan span({name});
  guarded({name}, [&] {
    Teams& teams = runtime({name}).teams();
    const Teams::ActiveSetClaim claim(teams);
    use(teams.gather_active_set({name}, members_of(members)));
  });
}

}  // namespace

void meet_active_set(Call call, ActiveSet members) {
  on_active_set(call.name, members, [&](Handle team) { meet(call, team, {Intent::barrier}); });
}

int library::run_collective(const char* name, OnFault on_fault, const Collective& request,
                            ReductionId reduction) {
  static constexpr std::array kByKind{
      run_as<Collective::broadcast>,      run_as<Collective::fcollect>,
      run_in_full<Collective::collect>,   run_as<Collective::alltoall>,
      run_in_full<Collective::alltoalls>, run_as<Collective::reduce>,
      run_as<Collective::reduce_scatter>};
  return kByKind[request.kind](name, on_fault, request, reduction);
}

[[gnu::flatten]] void library::run_on_active_set(const char* name, const ActiveSet& members,
                                                 const Collective& request, ReductionId reduction) {
  on_active_set(name, members, [&](Handle team) {
    Collective on_team = remade(request, request.kind, team.team());
    if (on_team.kind != Collective::broadcast) {
      run_collective(name, OnFault::end_job, on_team, reduction);
      return;
    }
    admit({name}, OnFault::end_job, on_team);
    BroadcastToOthers algorithm{{operands_of({name}, on_team), on_team.root}};
    enter({name}, algorithm.team, intent_of(on_team, reduction));
    if (is_empty(on_team)) return;
    if (algorithm.team.has_far_members())
      return FarTeam({name}, team, FarTeam::Caller::host).broadcast_to_others(on_team);
    const Host host{{}, name};
    run(host, host, algorithm);
  });
}

}  // namespace anyshmem
