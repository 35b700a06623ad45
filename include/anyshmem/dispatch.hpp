// From a collective's arguments to its algorithm, by way of the checks.
#pragma once

#include <anyshmem/conveyor.hpp>
#include <anyshmem/work.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// `count` elements, saturated.
ANYSHMEM_HD std::size_t block_bytes(const Collective& request) {
  constexpr std::int64_t most = std::int64_t{1} << 48;
  return lesser(request.count, most) * request.element_bytes;
}

// For the calls that count bytes in a size_t.
ANYSHMEM_HD Collective on_bytes(Collective::Kind kind, const void* team, void* dest,
                                const void* source, std::size_t bytes, int root = 0) {
  return {kind, team, dest, source, static_cast<std::int64_t>(lesser(bytes, PTRDIFF_MAX)), 1, root};
}

// From the start of a member's `source` to the end of what is read.
ANYSHMEM_HD std::size_t source_bytes_of(const Collective& request, int members) {
  if (request.kind == Collective::alltoalls) {
    return span_of(request.count * members, request.source_stride, request.element_bytes);
  }
  const bool deals =
      request.kind == Collective::reduce_scatter || request.kind == Collective::alltoall;
  return block_bytes(request) * (deals ? members : 1);
}

// A collect has more, which its members learn later.
ANYSHMEM_HD std::size_t dest_bytes_of(const Collective& request, int members) {
  if (request.kind == Collective::alltoalls) {
    return span_of(request.count * members, request.dest_stride, request.element_bytes);
  }
  const bool gathers = request.kind == Collective::fcollect || request.kind == Collective::alltoall;
  return block_bytes(request) * (gathers ? members : 1);
}

ANYSHMEM_HD bool reads_source(const Collective& request, const Team& team) {
  return request.kind != Collective::broadcast || team.rank == request.root;
}

ANYSHMEM_HD bool buffers_overlap(const Collective& request, int members) {
  const std::size_t ahead = address_of(request.dest) - address_of(request.source);
  return !all_of(ahead >= source_bytes_of(request, members),
                 -ahead >= dest_bytes_of(request, members));
}

// The first thing that is wrong with the arguments, if any is.
ANYSHMEM_HD Misuse find_misuse(const Collective& request, OnFault on_fault) {
  const Handle handle = Handle::of(request.team);
  if (!is_team(handle)) return {Misuse::bad_team, 0, handle.bits, 0};
  const Team team(handle);
  const Collective::Kind kind = request.kind;
  if (!team.has_rank(request.root)) {
    return {Misuse::bad_root, request.root, static_cast<std::uint64_t>(team.size), 0};
  }
  if (request.count < 0)
    return {Misuse::bad_count, 0, static_cast<std::uint64_t>(request.count), 0};
  if (const auto least = lesser(request.dest_stride, request.source_stride); least < 1) {
    return {Misuse::bad_stride, 0, static_cast<std::uint64_t>(least), 0};
  }
  if (request.count == 0) return {};

  if (request.dest == nullptr) return {Misuse::null_dest, 0, 0, 0};
  // If only the root returned an error, the others would wait for it.
  if (request.source == nullptr &&
      (reads_source(request, team) || on_fault == OnFault::return_error))
    return {Misuse::null_source, 0, 0, 0};

  const std::size_t block = block_bytes(request);
  const std::size_t dest_bytes = dest_bytes_of(request, team.size);
  if (!is_symmetric(request.dest, dest_bytes)) {
    return {Misuse::unreachable, 0, address_of(request.dest), dest_bytes};
  }

  if (reads_source(request, team) && buffers_overlap(request, team.size)) {
    const std::size_t ahead = address_of(request.dest) - address_of(request.source);
    bool in_place = ahead == 0;
    if (kind == Collective::fcollect) in_place = -ahead == team.rank * block;
    if (kind == Collective::reduce_scatter) in_place |= ahead == team.rank * block;
    if (kind == Collective::alltoall) in_place = false;
    // Strided buffers may interleave, and a collect does not yet know where its block goes.
    if (kind == Collective::alltoalls) in_place = ahead != 0;
    if (!in_place && kind != Collective::collect) {
      return {Misuse::overlap, 0, address_of(request.dest), 0};
    }
  }
  return {};
}

ANYSHMEM_HD_RARE void check_blocks(Call call, const Collective& request) {
  const Team team(Handle::of(request.team));
  check_block(call, request.dest, dest_bytes_of(request, team.size));
  if (reads_source(request, team) && is_symmetric(request.source, 1)) {
    check_block(call, request.source, source_bytes_of(request, team.size));
  }
}

// Returns whether the call may go on. Buffers that overlap, and a `dest` that is not symmetric,
// always end the job: members that pass the same arguments may not all see the fault.
ANYSHMEM_HD bool admit(Call call, OnFault on_fault, const Collective& request) {
  require_init(call);
  const Misuse misuse = find_misuse(request, on_fault);
  if (ANYSHMEM_LIKELY(misuse.kind == Misuse::none)) {
    if (is_checked()) check_blocks(call, request);
    return true;
  }
  if (on_fault == OnFault::end_job || misuse.kind == Misuse::unreachable ||
      misuse.kind == Misuse::overlap)
    refuse(call, misuse);
  return false;
}

// Only a collect needs a member that has nothing to give.
ANYSHMEM_HD bool is_empty(const Collective& request) {
  return request.count == 0 && request.kind != Collective::collect;
}

ANYSHMEM_HD Operands operands_of(Call call, const Collective& request) {
  const std::size_t bytes = block_bytes(request);
  return {{},
          call,
          Team(Handle::of(request.team)),
          static_cast<char*>(request.dest),
          static_cast<const char*>(request.source),
          bytes,
          request.kind == Collective::reduce ? 0 : bytes};
}

// The algorithm for a collective of that kind. Only a reduction uses `combiner`.
//
// `operands()` makes them in place. A CPU that copies what it has just stored waits for all of its
// earlier stores, which may be to a peer.
template <Collective::Kind Kind, class MakeOperands, class Combiner>
ANYSHMEM_HD auto algorithm_for(MakeOperands operands, const Collective& request,
                               [[maybe_unused]] Combiner combiner) {
  if constexpr (Kind == Collective::broadcast) {
    return Broadcast{operands(), request.root};
  } else if constexpr (Kind == Collective::fcollect || Kind == Collective::alltoall) {
    return Spread{operands(), Kind == Collective::fcollect ? 0 : block_bytes(request)};
  } else if constexpr (Kind == Collective::collect) {
    return Collect{{operands(), 0}};
  } else if constexpr (Kind == Collective::alltoalls) {
    const unsigned size = request.element_bytes;
    return AlltoallStrided{operands(),
                           {static_cast<std::size_t>(request.count), request.dest_stride * size,
                            request.source_stride * size},
                           size};
  } else {
    return Reduce<Combiner>{operands(), combiner};
  }
}

// A call that has no status to return ends the job.
template <class Result>
inline constexpr OnFault kOnFault =
    std::is_void_v<Result> ? OnFault::end_job : OnFault::return_error;

ANYSHMEM_HD constexpr ReductionId id_of(NoCombiner /*combiner*/) { return {}; }

#if ANYSHMEM_HAS_HOST
// On the host. Only a wave or a work-group takes part in a kernel's.
template <Collective::Kind Kind, class Result, class Combiner>
int collective(Call call, Thread group, const Collective& request, Combiner combiner) {
  const int status = library::run_collective(call.name, kOnFault<Result>, request, id_of(combiner));
  if (status == rocshmem::ROCSHMEM_SUCCESS) tally(group, Counter::collective, block_bytes(request));
  return status;
}
#endif

#if ANYSHMEM_HAS_KERNELS
// For a team with far members. A source that the host cannot reach is small, and goes ahead.
template <class Group>
ANYSHMEM_D void collective_far(Call call, Group group, const Team& team, const Collective& request,
                               ReductionId reduction) {
  const TeamClaim claim(call, group, team);
  const bool uploads =
      reads_source(request, team) && request.count != 0 && !target::is_global(request.source);
  if (uploads) {
    group.sync();  // The source may be another member's work.
    transfer_far<Direction::put>(
        call, group,
        {upload_address(team.handle), static_cast<const char*>(request.source),
         source_bytes_of(request, team.size)},
        Done::on_return);
  }
  run_errand(call, group, {request, reduction, false, uploads});
}

// One test with no branch, as for a transfer's route: the call is sound, has something to move,
// and needs no network.
ANYSHMEM_D bool is_usual(const Collective& request) {
  // Its sizes can be worked out only from strides that have been checked.
  if (request.kind == Collective::alltoalls) return false;
  const Handle handle = Handle::of(request.team);
  const Members members = handle.members(target::view().n_pes);
  return all_of(!is_checked(), !target::view().has_network, is_team(handle),
                members.has_rank(request.root), request.count > 0, request.source != nullptr,
                is_in(kUsualHeap, request.dest, dest_bytes_of(request, members.size)),
                !buffers_overlap(request, members.size));
}

template <Collective::Kind Kind, class Result, class Group, class Combiner>
ANYSHMEM_D int collective(Call call, Group group, const Collective& request, Combiner combiner) {
  check_agreement(call, group, request.dest, request.source, block_bytes(request));
  check_agreement(call, group, Argument::team, request.team);
  check_agreement(call, group, Argument::root, request.root);
  if (ANYSHMEM_UNLIKELY(!is_usual(request))) {
    if (!admit(call, kOnFault<Result>, request)) return rocshmem::ROCSHMEM_ERROR;
    if (const Team team(Handle::of(request.team)); is_empty(request) || team.has_far_members()) {
      tally(group, Counter::collective, block_bytes(request));
      if (!is_empty(request)) collective_far(call, group, team, request, id_of(combiner));
      return rocshmem::ROCSHMEM_SUCCESS;
    }
  }
  tally(group, Counter::collective, block_bytes(request));
  const Operands operands = operands_of(call, request);
  const TeamClaim claim(call, group, operands.team);
  auto algorithm =
      suited_to<Kind>(group, algorithm_for<Kind>([&] { return operands; }, request, combiner));
  run(group, Threads{group.rank(), group.size()}, algorithm);
  return rocshmem::ROCSHMEM_SUCCESS;
}

template <class Group>
ANYSHMEM_D void alltoall_varied(Call call, Group group, Handle team, void* dest,
                                AlltoallVaried::Blocks received, const void* source,
                                AlltoallVaried::Blocks sent, unsigned element_bytes) {
  check_agreement(call, group, dest, source, element_bytes);
  check_agreement(call, group, Argument::team, team.bits);
  const Operands operands{{},
                          call,
                          require_team(call, team),
                          static_cast<char*>(dest),
                          static_cast<const char*>(source),
                          0,
                          0};
  tally(group, Counter::collective);
  const TeamClaim claim(call, group, operands.team);
  AlltoallVaried algorithm{operands, received, sent, element_bytes};
  run(group, Threads{group.rank(), group.size()}, algorithm);
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
