#include "teams.hpp"

#include <anyshmem/barrier.hpp>
#include <atomic>
#include <utility>

#include "error.hpp"
#include "pools.hpp"

namespace anyshmem {
namespace {

static_assert(kFirstSplitSlot + kMostTeams <= Handle::kMaxSlots);

template <class T>
T& on_pe(int pe, T& mine) {
  return *reinterpret_cast<T*>(translate(kHostHeap, &mine, pe));
}

}  // namespace

Teams::Teams(Board& board, unsigned slots, unsigned limit,
             std::function<void(unsigned)> clear_kernel_slot)
    : board_(board),
      slots_(slots),
      limit_(limit),
      clear_kernel_slot_(std::move(clear_kernel_slot)),
      configs_(kFirstSplitSlot + slots) {}

std::optional<Handle> Teams::split(Call call, Handle parent_handle, Triplet triplet,
                                   rocshmem::rocshmem_team_config_t config) {
  const std::unique_lock alone(splitting_, std::try_to_lock);
  if (!alone) throw Error("another thread of this PE is splitting a team");
  const Team parent(parent_handle);
  const bool is_valid = triplet.fits(parent.size);
  if (triplet.size == 1) triplet.stride = 1;

  offer(parent, parent_handle, triplet);
  sync(call, Thread{}, parent);
  const Members ranks{triplet.start, triplet.stride, triplet.size};
  const int rank = is_valid ? ranks.rank_of(parent.rank) : -1;
  const unsigned index = rank >= 0 ? choose_slot(parent, ranks) : slots_;
  sync(call, Thread{}, parent);  // Nobody is still reading an offer.

  if (is_valid && rank < 0) return Handle{0};
  if (index == slots_) return std::nullopt;
  const unsigned slot = kFirstSplitSlot + index;
  const Members members{parent.pe(ranks.start), ranks.size == 1 ? 1 : parent.stride * ranks.stride,
                        ranks.size};
  const Handle team = Handle::make(slot, members, rank);
  configs_[slot] = config;
  set_live(slot, team);
  const std::scoped_lock lock(mutex_);
  taken_.set(index);
  return team;
}

void Teams::offer(const Team& parent, Handle handle, Triplet triplet) {
  const std::scoped_lock lock(mutex_);
  for (const unsigned slot : std::exchange(used_slots_, {})) {
    clear_slot(library::view.host_teams, slot);
    clear_kernel_slot_(slot);
  }
  board_.parent = handle.slot();
  board_.epoch = parent.entered()[0] + 1;
  board_.triplet = triplet;
  board_.has_room = taken_.count() < limit_;
  board_.taken = taken_;
}

// Every member sees the same offers, and so makes the same choice: `slots_` if there is none.
unsigned Teams::choose_slot(const Team& parent, Members ranks) const {
  std::bitset<kMostTeams> taken;
  bool agreed = true;
  for (int rank = 0; rank < ranks.size; ++rank) {
    const int pe = parent.pe(ranks.pe(rank));
    const Board& theirs = on_pe(pe, board_);
    if (theirs.parent != board_.parent || theirs.epoch != board_.epoch) {
      throw Error("this PE splits a team, but PE ", pe, " is in another collective of it");
    }
    agreed &= theirs.triplet == board_.triplet && theirs.has_room;
    taken |= theirs.taken;
  }
  for (unsigned index = 0; agreed && index < slots_; ++index) {
    if (!taken[index]) return index;
  }
  return slots_;
}

void Teams::destroy(Handle team) {
  set_live(team.slot(), {0});
  const std::scoped_lock lock(mutex_);
  taken_.reset(team.slot() - kFirstSplitSlot);
  used_slots_.push_back(team.slot());
}

// Sets that overlap share one slot, so a member writes to another's only once that one is here too.
Handle Teams::gather_active_set(Call call, Members members) {
  const int me = library::view.my_pe;
  clear_slot(library::view.host_teams, kActiveSetSlot);
  target::fence_acq_rel();  // The cleared slot before the news that this PE is here.
  for (int rank = 0; rank < members.size; ++rank) {
    const int pe = members.pe(rank);
    target::store_relaxed(&on_pe(pe, board_).met[me], ++sets_shared_[pe]);
  }
  for (int rank = 0; rank < members.size; ++rank) {
    const int pe = members.pe(rank);
    spin_until(call, [&] { return target::load_acquire(&board_.met[pe]) >= sets_shared_[pe]; });
  }
  const Handle team = Handle::make(kActiveSetSlot, members, members.rank_of(me));
  set_live(kActiveSetSlot, team);
  return team;
}

void Teams::set_live(unsigned slot, Handle team) {
  std::atomic_ref(live_[slot]).store(team.bits, std::memory_order_release);
}

}  // namespace anyshmem
