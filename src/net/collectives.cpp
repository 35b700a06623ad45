#include "net/collectives.hpp"

#include <anyshmem/dispatch.hpp>

#include "host_reduction.hpp"
#include "runtime.hpp"

namespace anyshmem {
namespace {

// In a round of messages every member hears from every other, so it is for small teams.
constexpr int kMostForMessages = 32;

// The group of an exchange whose packets may have to cross the network.
struct Courier : Thread {
  const Team& near;
};

void send_messages(Courier courier, const Team& team, Round round, Packet* place,
                   std::uint32_t stamp, char* own) {
  std::vector<Packet> packets(packets_in(round.bytes));
  const Axis words{2 * packets.size(), sizeof(std::uint64_t), sizeof(std::uint64_t)};
  const auto pack_for = [&](int member) {
    const Payload<const char> message{round.source + member * round.source_stride, round.bytes};
    for (unsigned at = 0; at < round.bytes; at += Columns<Thread>::kTile)
      Columns<Thread>::send(&packets[at / kPacketData], message.after(at), stamp);
  };
  const auto send_far = [&](int pe, std::uint64_t to_team) {
    running().service().with_network([&](Network& network) {
      network.send_flags({far_address(kHostHeap, place, pe),
                          reinterpret_cast<const char*>(packets.data()), sizeof(std::uint64_t),
                          words, to_team});
    });
  };
  if (round.source_stride == 0) {
    pack_for(0);
    send_far(0, team.handle.bits);
  }
  for (int steps = 1; round.source_stride != 0 && steps < team.size; ++steps) {
    if (is_near(team.pe(team.after_me(steps)))) continue;
    pack_for(team.after_me(steps));
    send_far(team.pe(team.after_me(steps)), 0);
  }
  round.source += team.rank_of(courier.near.start) * round.source_stride;
  anyshmem::send_messages(Thread{}, courier.near, round, place, stamp, own);
}

std::vector<Members> machines_of(Members members) {
  std::vector<Members> machines;
  for_each_machine(running().mesh().machines(), members,
                   [&](Members part) { machines.push_back(part); });
  return machines;
}

SegmentId segment_of(const void* symmetric) { return locate(symmetric, 0, 0).segment; }

Handle handle_for(Members members, unsigned slot) {
  return Handle::make(slot, members, members.rank_of(library::view.my_pe));
}

}  // namespace

FarTeam::FarTeam(Call call, Handle handle, Caller caller)
    : caller_(caller),
      copier_(running().staging()),
      all_(handle),
      slot_(caller == Caller::host ? handle.slot() : running().memory().errand_slot(handle.slot())),
      call_{call.name, 0, library_context(slot_)},
      machines_(machines_of(all_)),
      own_machine_(std::ranges::find_if(machines_, is_near, &Members::start) - machines_.begin()),
      near_(handle_for(machines_[own_machine_], handle.slot()), slot_) {
  near_.handle = handle;  // A long wait names the whole team.
}

void FarTeam::barrier() const {
  library::quiet_far({call_.name, 0, kEveryContext});
  meet();
}

// The near members meet; the first on each machine tells the one 1, 2, 4... machines on, and hears
// from the one as far back; and the near members meet again.
void FarTeam::meet() const {
  sync(call_, Thread{}, near_);
  // A machine can be one barrier ahead but not two, so with two words no flag overtakes another.
  const auto epoch = static_cast<std::uint32_t>(near_.entered()[0] / 2 + 1);
  const std::uint32_t stamp = near_.header().signature << 2 | epoch % 4;
  std::uint32_t* flag = near_.header().far_arrived[epoch % 2];
  const std::size_t count = machines_.size();
  for (std::size_t distance = 1; near_.rank == 0 && distance < count; distance *= 2, ++flag) {
    const int pe = machines_[(own_machine_ + distance) % count].start;
    running().service().with_network([&](Network& network) {
      network.send_flags(
          {far_address(kHostHeap, flag, pe), reinterpret_cast<const char*>(&stamp), sizeof stamp});
    });
    spin_until(
        call_, [&] { return target::load_acquire(flag) == stamp; },
        [&] {
          return Awaited{Awaited::members,
                         machines_[(own_machine_ + count - distance) % count].start,
                         all_.handle.bits};
        });
  }
  sync(call_, Thread{}, near_);
}

void FarTeam::finish_copies() const {
  caller_ == Caller::host ? finish_pending(call_) : copier_.finish();
}

void FarTeam::finish_moves() const {
  finish_copies();
  library::quiet_far(call_);
}

void FarTeam::meet_after_moves() const {
  finish_moves();
  meet();
}

// These three are complete after finish_moves.

// The driver is quicker, but it may be waiting for the very kernel that has called.
void FarTeam::copy(void* to, const void* from, std::size_t run, Axis rows) const {
  if (to == from) return;
  auto* const dest = static_cast<char*>(to);
  const auto* const source = static_cast<const char*>(from);
  if (caller_ == Caller::kernel) {
    copier_.copy(dest, source, run, rows, running().needs_gpu(to) || running().needs_gpu(from));
  } else if (rows.count == 1) {
    library::copy_through_gpu(call_, to, from, run, Done::after_quiet);
  } else {
    library::copy_elements_through_gpu(call_, dest, source, rows, run);
  }
}

void FarTeam::put(int member, char* dest, const char* from, std::size_t run, Axis rows) const {
  char* to = near_or_far(segment_of(dest), dest, all_.pe(member));
  if (FarAddress::is_one(to))
    return library::put_far(call_, {to, from, run, rows}, Done::after_quiet);
  copy(to, from, run, rows);
}

void FarTeam::put_to_all(char* dest, const char* from, std::size_t bytes, bool to_self) const {
  library::put_far(
      call_, {far_address(segment_of(dest), dest, 0), from, bytes, {1, 0, 0}, all_.handle.bits},
      Done::after_quiet);
  for (int steps = 1; steps < near_.size + (to_self ? 1 : 0); ++steps) {
    copy(translate(segment_of(dest), dest, near_.pe(near_.after_me(steps))), from, bytes);
  }
}

// It is the first barrier too. The notes are good until the next.
const Note* FarTeam::trade_notes(Note mine) const {
  put_to_all(reinterpret_cast<char*>(near_.notes() + all_.rank),
             reinterpret_cast<const char*>(&mine), sizeof mine);
  meet_after_moves();
  return near_.notes();
}

void FarTeam::run(const Collective& request, ReductionId reduction) const {
  auto* const dest = static_cast<char*>(request.dest);
  const auto* const source = static_cast<const char*>(request.source);
  const std::size_t bytes = block_bytes(request);
  if (request.kind != Collective::collect && request.kind != Collective::alltoalls &&
      all_.size <= kMostForMessages && bytes <= largest_message(all_.packets(), all_.size)) {
    return by_messages(request, reduction);
  }
  switch (request.kind) {
    case Collective::broadcast:
      meet_after_moves();
      if (all_.rank == request.root) put_to_all(dest, source, bytes);
      return meet_after_moves();
    case Collective::fcollect:
      meet_after_moves();
      put_to_all(dest + all_.rank * bytes, source, bytes);
      return meet_after_moves();
    case Collective::collect:
      return collect(dest, source, bytes);
    case Collective::alltoall:
    case Collective::alltoalls:
      return alltoall(request);
    case Collective::reduce:
      return reduce(dest, source, bytes, reduction);
    case Collective::reduce_scatter:
      return reduce_scatter(dest, source, bytes, reduction);
  }
}

// One round, in which each member sends its block or blocks. In a broadcast only the root's counts.
void FarTeam::by_messages(const Collective& request, ReductionId reduction) const {
  const std::size_t bytes = block_bytes(request);
  const std::size_t source_bytes = source_bytes_of(request, all_.size);
  std::vector<char> sent(source_bytes);
  std::vector<char> blocks(all_.size * bytes);
  if (request.kind != Collective::broadcast || all_.rank == request.root) {
    copy(sent.data(), request.source, source_bytes);
    finish_copies();
  }
  exchange(call_, Courier{{}, near_}, Team(all_.handle, slot_),
           {blocks.data(), sent.data(), bytes, source_bytes == bytes ? 0 : bytes,
            static_cast<unsigned>(bytes)},
           NoCombiner{});

  const bool combines =
      request.kind == Collective::reduce || request.kind == Collective::reduce_scatter;
  if (combines) {
    // Into the first of each machine's blocks, and those into the first of all.
    std::vector<const char*> partials;
    char* block = blocks.data();
    for (const Members& machine : machines_) {
      char* const partial = block;
      std::vector<const char*> terms(machine.size);
      for (const char*& term : terms) term = std::exchange(block, block + bytes);
      reduce_on_host(reduction, terms, {&partial, 1}, bytes);
      partials.push_back(partial);
    }
    char* const result = blocks.data();
    reduce_on_host(reduction, partials, {&result, 1}, bytes);
  }
  copy(request.dest, &blocks[request.root * bytes],
       combines || request.kind == Collective::broadcast ? bytes : blocks.size());
  finish_copies();
}

void FarTeam::broadcast_to_others(const Collective& request) const {
  meet_after_moves();
  if (all_.rank == request.root) {
    put_to_all(static_cast<char*>(request.dest), static_cast<const char*>(request.source),
               block_bytes(request), false);
  }
  meet_after_moves();
}

void FarTeam::collect(char* dest, const char* source, std::size_t bytes) const {
  const std::size_t place = place_of_block(call_, trade_notes({bytes, 0}), all_.rank, dest, bytes);
  if (bytes != 0) put_to_all(dest + place, source, bytes);
  meet_after_moves();
}

void FarTeam::alltoall(const Collective& request) const {
  const std::ptrdiff_t size = request.element_bytes;
  const Axis elements{static_cast<std::size_t>(request.count), request.dest_stride * size,
                      request.source_stride * size};
  const bool is_dense = elements.to == size && elements.from == size;
  meet_after_moves();
  for (int steps = 1; steps <= all_.size; ++steps) {
    const int member = all_.after_me(steps);
    put(member, static_cast<char*>(request.dest) + all_.rank * request.count * elements.to,
        static_cast<const char*>(request.source) + member * request.count * elements.from,
        is_dense ? block_bytes(request) : size, is_dense ? Axis{1, 0, 0} : elements);
  }
  meet_after_moves();
}

// There is a partial result from each machine, and together they stay within this.
std::size_t FarTeam::most_to_combine() const {
  return std::clamp(std::bit_floor(4 * kMostInBody / machines_.size()), kMostInStep, kMostInBody);
}

// Each machine combines its members' copies of the range, and only that crosses the network.
void FarTeam::combine(char* to, const char* symmetric, std::size_t bytes,
                      ReductionId reduction) const {
  const SegmentId segment = segment_of(symmetric);
  const auto partials = std::make_unique_for_overwrite<char[]>(machines_.size() * bytes);
  std::vector<const char*> terms(machines_.size());
  running().service().with_network([&](Network& network) {
    for (std::size_t i = 0; i < machines_.size(); ++i) {
      terms[i] = &partials[i * bytes];
      if (i == own_machine_) continue;
      network.combine(call_.context,
                      {&partials[i * bytes], far_address(segment, symmetric, 0), bytes},
                      machines_[i], reduction, nullptr);
    }
  });
  copier_.combine(&partials[own_machine_ * bytes], near_, segment, symmetric, bytes, reduction);
  finish_moves();
  reduce_on_host(reduction, terms, {&to, 1}, bytes);
}

// In place on `dest`, which is symmetric. Each member that has a slice combines it and hands it
// out.
void FarTeam::reduce(char* dest, const char* source, std::size_t bytes,
                     ReductionId reduction) const {
  copy(dest, source, bytes);
  meet_after_moves();
  const std::size_t slice =
      std::max(round_up((bytes - 1) / all_.size + 1, SlotLayout::kLine), kMostInStep);
  const std::size_t start = std::min(all_.rank * slice, bytes);
  const std::size_t end = std::min(start + slice, bytes);
  // `combine` finishes the earlier piece's moves before it writes here.
  const auto result =
      std::make_unique_for_overwrite<char[]>(std::min(end - start, most_to_combine()));
  for (std::size_t at = start; at < end; at += most_to_combine()) {
    const std::size_t length = std::min(end - at, most_to_combine());
    combine(result.get(), dest + at, length, reduction);
    put_to_all(dest + at, result.get(), length);
  }
  meet_after_moves();
}

// The result waits in host memory until no peer is reading, since `dest` may lie in the source.
void FarTeam::reduce_scatter(char* dest, const char* source, std::size_t bytes,
                             ReductionId reduction) const {
  const auto result = std::make_unique_for_overwrite<char[]>(bytes);
  const auto combine_from = [&](const char* symmetric) {
    for (std::size_t at = 0; at < bytes; at += most_to_combine()) {
      combine(&result[at], symmetric + at, std::min(bytes - at, most_to_combine()), reduction);
    }
  };
  if (Whereabouts::are_one(trade_notes(Whereabouts::of(source, all_.size * bytes)), all_.size)) {
    combine_from(source + all_.rank * bytes);
    meet();
  } else {
    // Peers cannot read the sources, so each block in turn goes by way of `dest`.
    const auto blocks = std::make_unique_for_overwrite<char[]>(all_.size * bytes);
    copy(blocks.get(), source, all_.size * bytes);
    finish_moves();
    for (int member = 0; member < all_.size; ++member) {
      copy(dest, &blocks[member * bytes], bytes);
      meet_after_moves();
      if (member == all_.rank) combine_from(dest);
      meet();
    }
  }
  copy(dest, result.get(), bytes);
  finish_moves();
}

}  // namespace anyshmem
