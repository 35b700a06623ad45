#include "net/collectives.hpp"

#include <anyshmem/dispatch.hpp>

#include "host_reduction.hpp"
#include "runtime.hpp"

namespace anyshmem {
namespace {

// In a larger team, it costs less to meet than to have each member tell every machine.
constexpr int kMostToHearAll = 32;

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
  const std::uint32_t epoch = ++near_.far_barriers();
  const std::uint32_t stamp = near_.header().signature << 2 | epoch % 4;
  std::uint32_t* flag = near_.header().far_arrived[epoch % 2];
  const std::size_t count = machines_.size();
  for (std::size_t distance = 1; near_.rank == 0 && distance < count; distance *= 2, ++flag) {
    const int pe = machines_[(own_machine_ + distance) % count].start;
    running().service().with_network(
        [&](Network& network) { network.send_flag(far_address(kHostHeap, flag, pe), stamp); });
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

// Calls `move(post)`, in which member r puts `bytes_from(r)` on each member. Nothing is written on
// a member before that has entered, and it leaves once it has all and its own sources are free.
//
// That takes one trip, because a far member keeps what comes early. To bound what it keeps, a large
// round goes between two barriers instead, and a collective's first round must hear from everyone.
template <class BytesFrom, class Move>
void FarTeam::round(Sends sends, BytesFrom bytes_from, Move move) const {
  const int me = library::view.my_pe;
  std::size_t total = 0;
  Intakes::Dues dues;
  for (int member = 0; member < all_.size; ++member) {
    const std::size_t bytes = bytes_from(member);
    total += bytes;
    const int pe = all_.pe(member);
    if (bytes != 0 && !is_near(pe) && (sends == Sends::to_each || relay_for(pe, near_) == me))
      dues[pe] = bytes;
  }
  if (total > kMostInBody) {
    meet_after_moves();
    move(Post{});
    return meet_after_moves();
  }

  finish_copies();
  sync(call_, Thread{}, near_);  // Whichever of them takes a delivery may now write to all.
  const RoundId id{call_.context, std::uint64_t{near_.header().signature} << 32 |
                                      static_cast<std::uint32_t>(++near_.rounds())};
  Service& service = running().service();
  std::atomic<bool> is_done = false;
  {
    const Post post{id, set_when_done(is_done)};
    service.with_network(
        [&](Network& network) { network.responder().expect(id, std::move(dues), post.waiter); });
    move(post);
  }
  finish_copies();
  spin_until(
      call_, [&] { return is_done.load(); },
      [&] {
        int pe = -1;
        service.with_network(
            [&](Network& network) { pe = network.responder().intakes().debtor(id); });
        return pe < 0 ? Awaited{Awaited::network, pe}
                      : Awaited{Awaited::members, pe, all_.handle.bits};
      });
  sync(call_, Thread{}, near_);  // Each has written what it took in to the others too.
}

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

FarTransfer FarTeam::to_far_members(const void* dest, const char* from, std::size_t bytes) const {
  return {far_address(segment_of(dest), dest, 0), from, bytes, {1, 0, 0}, all_.handle.bits};
}

void FarTeam::put_far(const Post& post, const FarTransfer& transfer) const {
  if (!post.id) return library::put_far(call_, transfer, Done::after_quiet);
  const bool on_gpu = running().needs_gpu(transfer.from);
  running().service().with_network(
      [&](Network& network) { network.deliver(*post.id, transfer, on_gpu, post.waiter); });
}

void FarTeam::put(const Post& post, int member, char* dest, const char* from, std::size_t run,
                  Axis rows) const {
  char* to = near_or_far(segment_of(dest), dest, all_.pe(member));
  if (FarAddress::is_one(to)) return put_far(post, {to, from, run, rows});
  copy(to, from, run, rows);
}

void FarTeam::put_to_all(const Post& post, char* dest, const char* from, std::size_t bytes,
                         bool to_self) const {
  put_far(post, to_far_members(dest, from, bytes));
  for (int steps = 1; steps < near_.size + (to_self ? 1 : 0); ++steps) {
    copy(translate(segment_of(dest), dest, near_.pe(near_.after_me(steps))), from, bytes);
  }
}

// No member leaves before all have entered. The notes are good until the next trade.
const Note* FarTeam::trade_notes(Note mine) const {
  fcollect(reinterpret_cast<char*>(near_.notes()), reinterpret_cast<const char*>(&mine),
           sizeof mine);
  return near_.notes();
}

void FarTeam::run(const Collective& request, ReductionId reduction) const {
  auto* const dest = static_cast<char*>(request.dest);
  const auto* const source = static_cast<const char*>(request.source);
  const std::size_t bytes = block_bytes(request);
  switch (request.kind) {
    case Collective::broadcast:
      return broadcast(request, true);
    case Collective::fcollect:
      return fcollect(dest, source, bytes);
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

void FarTeam::broadcast_to_others(const Collective& request) const { broadcast(request, false); }

// The others send a token, or all meet first, so that none gets past a member that disagrees.
void FarTeam::broadcast(const Collective& request, bool to_root) const {
  static constexpr char kToken = 0;
  const std::size_t bytes = block_bytes(request);
  const bool has_tokens = all_.size <= kMostToHearAll && bytes + all_.size <= kMostInBody;
  const std::size_t token_bytes = has_tokens ? sizeof kToken : 0;
  if (!has_tokens) meet();
  round(
      Sends::to_all, [&](int member) { return member == request.root ? bytes : token_bytes; },
      [&](const Post& post) {
        if (all_.rank == request.root) {
          put_to_all(post, static_cast<char*>(request.dest),
                     static_cast<const char*>(request.source), bytes, to_root);
        } else if (has_tokens) {
          put_far(post, to_far_members(near_.tape(), &kToken, token_bytes));
        }
      });
}

void FarTeam::fcollect(char* dest, const char* source, std::size_t bytes) const {
  round(
      Sends::to_all, [&](int /*member*/) { return bytes; },
      [&](const Post& post) { put_to_all(post, dest + all_.rank * bytes, source, bytes); });
}

void FarTeam::collect(char* dest, const char* source, std::size_t bytes) const {
  const Note* sizes = trade_notes({bytes, 0});
  const std::size_t place = place_of_block(call_, sizes, all_.rank, dest, bytes);
  round(
      Sends::to_all, [&](int member) { return sizes[member].low; },
      [&](const Post& post) {
        if (bytes != 0) put_to_all(post, dest + place, source, bytes);
      });
}

void FarTeam::alltoall(const Collective& request) const {
  const std::ptrdiff_t size = request.element_bytes;
  const Axis elements{static_cast<std::size_t>(request.count), request.dest_stride * size,
                      request.source_stride * size};
  const bool is_dense = elements.to == size && elements.from == size;
  round(
      Sends::to_each, [&](int /*member*/) { return block_bytes(request); },
      [&](const Post& post) {
        for (int steps = 1; steps <= all_.size; ++steps) {
          const int member = all_.after_me(steps);
          put(post, member,
              static_cast<char*>(request.dest) + all_.rank * request.count * elements.to,
              static_cast<const char*>(request.source) + member * request.count * elements.from,
              is_dense ? block_bytes(request) : size, is_dense ? Axis{1, 0, 0} : elements);
        }
      });
}

// A far team has no other use for the slot's inboxes, so a small reduction gathers its terms there.
std::size_t FarTeam::largest_gathered_term() const {
  if (all_.size > kMostToHearAll) return 0;
  return std::bit_floor(2 * sizeof(Chunk) * near_.packets() / all_.size);
}

void FarTeam::combine_gathered(char* dest, std::size_t bytes, ReductionId reduction) const {
  char* const inbox = gathered_terms();
  // Into the first of each machine's terms, and those into the first of all.
  std::vector<const char*> partials;
  char* term = inbox;
  for (const Members& machine : machines_) {
    char* const partial = term;
    std::vector<const char*> terms(machine.size);
    for (const char*& each : terms) each = std::exchange(term, term + bytes);
    reduce_on_host(reduction, terms, {&partial, 1}, bytes);
    partials.push_back(partial);
  }
  reduce_on_host(reduction, partials, {&inbox, 1}, bytes);
  copy(dest, inbox, bytes);
  finish_copies();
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
  if (near_.size == 1 && !copier_.is_on_gpu(segment)) {
    terms[own_machine_] = symmetric;
  } else {
    copier_.combine(&partials[own_machine_ * bytes], near_, segment, symmetric, bytes, reduction);
  }
  finish_moves();
  reduce_on_host(reduction, terms, {&to, 1}, bytes);
}

void FarTeam::reduce(char* dest, const char* source, std::size_t bytes,
                     ReductionId reduction) const {
  const std::size_t piece = largest_gathered_term();
  // Slices take four trips, and a piece one.
  if (bytes > 3 * piece) return reduce_slices(dest, source, bytes, reduction);
  for (std::size_t at = 0; at < bytes; at += piece) {
    const std::size_t length = std::min(bytes - at, piece);
    char* const own = gathered_terms() + all_.rank * length;
    copy(own, source + at, length);  // So that GPU memory is read once.
    fcollect(gathered_terms(), own, length);
    combine_gathered(dest + at, length, reduction);
  }
}

// Each member that has a slice combines it and hands it out, so once a member has all the slices
// its source is free.
void FarTeam::reduce_slices(char* dest, const char* source, std::size_t bytes,
                            ReductionId reduction) const {
  // Peers can read only copies of one symmetric range, which `dest` is. In a large team, finding
  // out whether the sources are costs more than a small copy.
  const auto stage = [&] {
    copy(dest, source, bytes);
    source = dest;
  };
  if (!is_symmetric(source, bytes)) stage();
  const bool compares = all_.size <= kMostToHearAll || bytes > kMostInBody;
  if (!compares || !Whereabouts::are_one(trade_notes(Whereabouts::of(source, bytes)), all_.size)) {
    stage();
    meet_after_moves();
  }
  const std::size_t slice =
      std::max(round_up((bytes - 1) / all_.size + 1, SlotLayout::kLine), kMostInStep);
  const auto start_of = [&](int member) { return std::min(member * slice, bytes); };
  const auto length_of = [&](int member) { return start_of(member + 1) - start_of(member); };
  const std::size_t end = start_of(all_.rank + 1);
  // For a `dest` that the CPU cannot write. `combine` finishes the earlier piece's puts before it
  // writes here, and a round of deliveries is too small to have a second piece.
  const bool is_staged = running().needs_gpu(dest);
  const auto staged = std::make_unique_for_overwrite<char[]>(
      is_staged ? std::min(length_of(all_.rank), most_to_combine()) : 0);
  round(Sends::to_all, length_of, [&](const Post& post) {
    for (std::size_t at = start_of(all_.rank); at < end; at += most_to_combine()) {
      const std::size_t length = std::min(end - at, most_to_combine());
      char* const result = is_staged ? staged.get() : dest + at;
      combine(result, source + at, length, reduction);
      put_to_all(post, dest + at, result, length);
    }
  });
}

void FarTeam::reduce_scatter(char* dest, const char* source, std::size_t bytes,
                             ReductionId reduction) const {
  if (bytes <= largest_gathered_term()) {
    alltoall({Collective::alltoall, all_.handle.team(), gathered_terms(), source,
              static_cast<std::int64_t>(bytes), 1});
    return combine_gathered(dest, bytes, reduction);
  }
  // The result waits in host memory until no peer is reading, since `dest` may lie in the source.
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
