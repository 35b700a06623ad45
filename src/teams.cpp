#include "teams.hpp"

#include <anyshmem/barrier.hpp>
#include <atomic>
#include <span>
#include <utility>

#include "job.hpp"
#include "peers_state.hpp"
#include "pools.hpp"

namespace anyshmem {
namespace {

static_assert(kFirstSplitSlot + kMostTeams <= Handle::kMaxSlots);

}  // namespace

Teams::Teams(Board& board, unsigned slots, unsigned limit, std::function<void(unsigned)> clear_slot)
    : board_(board),
      slots_(slots),
      limit_(limit),
      clear_slot_(std::move(clear_slot)),
      configs_(kFirstSplitSlot + slots) {}

std::optional<Handle> Teams::split(Call call, Handle parent_handle, Triplet triplet,
                                   rocshmem::rocshmem_team_config_t config) {
  const std::unique_lock alone(splitting_, std::try_to_lock);
  if (!alone) throw Error("another thread of this PE is splitting a team");
  const Team parent(parent_handle);
  const bool is_valid = triplet.fits(parent.size);
  if (triplet.size == 1) triplet.stride = 1;

  const TeamClaim claim(call, Thread{}, parent);
  enter(call, parent, {Intent::split});
  offer(triplet);
  barrier<Meeting::sync>(call, Thread{}, parent);
  const Members ranks{triplet.start, triplet.stride, triplet.size};
  const int rank = is_valid ? ranks.rank_of(parent.rank) : -1;
  Members members{};
  if (rank >= 0) {
    members = {parent.pe(ranks.start), ranks.size == 1 ? 1 : parent.stride * ranks.stride,
               ranks.size};
  }
  if (rank == 0) choose_slot(call, members);
  barrier<Meeting::sync>(call, Thread{}, parent);  // Nobody is still reading an offer.

  if (is_valid && rank < 0) return Handle{0};
  const auto slot = static_cast<unsigned>(board_.choice);
  if (slot == 0) return std::nullopt;
  const Handle team = Handle::make(slot, members, rank);
  configs_[slot] = config;
  set_live(slot, team);
  const std::scoped_lock lock(mutex_);
  taken_.set(slot - kFirstSplitSlot);
  return team;
}

void Teams::offer(Triplet triplet) {
  const std::scoped_lock lock(mutex_);
  for (const unsigned slot : std::exchange(used_slots_, {})) {
    clear_slot_(slot);
  }
  board_.offer = {triplet, taken_.count() < limit_, taken_};
  board_.choice = 0;
}

// The first member chooses for all, so a split takes messages in proportion to its size.
void Teams::choose_slot(Call call, Members members) const {
  std::vector<Offer> offers(members.size);
  for (int rank = 0; rank < members.size; ++rank)
    start_reading(call, offers[rank], board_.offer, members.pe(rank));
  if (!is_near(members.pe(members.size - 1))) library::quiet_far(call);

  std::bitset<kMostTeams> taken;
  bool agreed = true;
  bool has_room = true;
  for (const Offer& offer : offers) {
    agreed &= offer.triplet == board_.offer.triplet;
    has_room &= offer.has_room;
    taken |= offer.taken;
  }
  unsigned index = 0;
  while (index < slots_ && taken[index]) ++index;
  if (agreed && (!has_room || index == slots_)) {
    return warn(concat(call.name, ": no team can be made: its members have used up their ", limit_,
                       " teams; destroy some, or raise ROCSHMEM_MAX_NUM_TEAMS (up to ", kMostTeams,
                       ")"));
  }
  for (int rank = 0; agreed && rank < members.size; ++rank) {
    write_to_peer(call, board_.choice, kFirstSplitSlot + index, members.pe(rank));
  }
}

void Teams::close_ledgers(Call call) const {
  close_ledger(call, Team(world()));
  close_ledger(call, Team(Handle{library::view.shared_team}));
  for (const std::uint64_t team : std::span(live_).subspan(kActiveSetSlot)) {
    if (team != 0) close_ledger(call, Team(Handle{team}));
  }
}

void Teams::destroy(Call call, Handle team) {
  close_ledger(call, Team(team));
  set_live(team.slot(), {0});
  const std::scoped_lock lock(mutex_);
  taken_.reset(team.slot() - kFirstSplitSlot);
  used_slots_.push_back(team.slot());
}

Teams::ActiveSetClaim::ActiveSetClaim(Teams& teams) : is_claimed_(teams.in_active_set_) {
  if (is_claimed_.test_and_set(std::memory_order_acquire))
    throw Error("another thread of this PE is in a collective on an active set");
}

// Sets that overlap share one slot, so a member writes to another's only once that one is here too.
// The set of all PEs is the usual one, and has a slot to itself: a lane, which the host never uses.
Handle Teams::gather_active_set(const Call& call, const Members& members) {
  const int me = library::view.my_pe;
  if (members.size == library::view.n_pes) {
    const Handle everyone = Handle::make(kFirstLaneSlot, members, me);
    set_live(kFirstLaneSlot, everyone);
    return everyone;
  }
  clear_slot(library::view.host_teams, kActiveSetSlot);
  target::fence_acq_rel();  // The cleared slot before the news that this PE is here.
  for (int rank = 0; rank < members.size; ++rank) {
    const int pe = members.pe(rank);
    write_to_peer(call, board_.met[me], ++sets_shared_[pe], pe);
  }
  const Handle team = Handle::make(kActiveSetSlot, members, members.rank_of(me));
  for (int rank = 0; rank < members.size; ++rank) {
    const int pe = members.pe(rank);
    spin_until(
        call, [&] { return target::load_acquire(&board_.met[pe]) >= sets_shared_[pe]; },
        [&] { return Awaited{Awaited::members, pe, team.bits}; });
  }
  set_live(kActiveSetSlot, team);
  return team;
}

void Teams::set_live(unsigned slot, Handle team) {
  std::atomic_ref(live_[slot]).store(team.bits, std::memory_order_release);
}

}  // namespace anyshmem
