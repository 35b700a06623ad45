#include "ledger.hpp"

#include <anyshmem/barrier.hpp>

#include "job.hpp"
#include "pe_names.hpp"
#include "peers_state.hpp"

namespace anyshmem {
namespace {

constexpr std::array kTypes{"int8",   "int16",  "int32",       "int64",         "uint8",
                            "uint16", "uint32", "uint64",      "half",          "bfloat16",
                            "float",  "double", "long double", "float complex", "double complex"};

std::string describe_moves(const Intent& intent) {
  constexpr std::array kNames{"a broadcast",  "an fcollect", "a collect",       "an alltoall",
                              "an alltoalls", "a reduce",    "a reduce-scatter"};
  constexpr std::array kOps{"sum", "max", "min", "prod", "and", "or", "xor"};
  const auto kind = static_cast<Collective::Kind>(intent.variant);
  if (kind == Collective::collect) return kNames[kind];
  std::string text = concat(kNames.at(kind), " of ", intent.bytes, " bytes");
  if (kind == Collective::broadcast) text += concat(" from root ", intent.root);
  if (kind >= Collective::reduce)
    text += concat(" (", kOps.at(intent.op), " of ", kTypes.at(intent.type), ")");
  return text;
}

std::string describe(const Intent& intent) {
  const char* heap = intent.variant == kGpuHeap ? "the GPU heap" : "the host heap";
  const std::string block = concat("the block at offset ", intent.detail, " of ", heap);
  switch (intent.kind) {
    case Intent::barrier:
      return "a barrier";
    case Intent::split:
      return "a team split";
    case Intent::moves:
      return describe_moves(intent);
    case Intent::scan:
      return concat(intent.variant != 0 ? "an inclusive" : "an exclusive", " scan of ",
                    intent.bytes, " bytes of ", kTypes.at(intent.type));
    case Intent::allocate:
      if (intent.detail != kBlockAlignment) {
        return concat("rocshmem_align of ", intent.bytes, " bytes to ", intent.detail, " in ",
                      heap);
      }
      return concat(intent.type != 0 ? "rocshmem_calloc" : "rocshmem_malloc", " of ", intent.bytes,
                    " bytes in ", heap);
    case Intent::reallocate:
      return concat("rocshmem_realloc of ", block, " to ", intent.bytes, " bytes");
    case Intent::release:
      return "rocshmem_free of " + block;
    case Intent::release_null:
      return "rocshmem_free of null";
    case Intent::register_buffer:
      return concat("rocshmem_buffer_register_symmetric of ", intent.bytes, " bytes");
    case Intent::unregister_buffer:
      return concat("rocshmem_buffer_unregister_symmetric of ",
                    intent.detail == SIZE_MAX ? "what is not registered"
                                              : concat("the buffer at offset ", intent.detail));
    case Intent::finalize:
      break;
  }
  return "rocshmem_finalize";
}

void compare_with_near_members(Call call, const Team& team) {
  target::fence_seq_cst();  // This PE's entry before the loads, so that one of any two sees both.
  for (int rank = 0; rank < team.size; ++rank) {
    if (rank != team.rank && is_near(team.pe(rank))) compare_ledgers(call, team, team.pe(rank));
  }
}

}  // namespace

void meet(Call call, Handle handle, const Intent& intent) {
  const Team team(handle);
  const TeamClaim claim(call, Thread{}, team);
  enter(call, team, intent);
  barrier(call, Thread{}, team);
}

void compare_ledgers(Call call, const Team& team, int pe) {
  const Ledger& mine = Ledger::of(team);
  const Ledger theirs = peers_copy(call, mine, pe);
  const std::uint32_t calls = team.header().calls;
  for (std::size_t age = std::min<std::size_t>(calls, mine.entries.size()); age-- != 0;) {
    const std::uint32_t number = calls - age;
    const Intent& own = mine.entries[number % mine.entries.size()].intent;
    const auto& [their_number, seal, other] = theirs.entries[number % mine.entries.size()];
    if (their_number != number || seal != Ledger::seal(team, number, other.hash()) ||
        own.hash() == other.hash()) {
      continue;
    }
    throw Error(
        spelt_for(call, concat(age == 0 ? "the PEs disagree" : "the PEs disagreed earlier", " on ",
                               name_of(team.handle), ": PE ", library::view.my_pe, " called ",
                               describe(own), ", but PE ", pe, " called ", describe(other))));
  }
}

void close_ledger(Call call, const Team& team) {
  const SlotLayout::Header& header = team.header();
  if (target::load_acquire(&header.open_barrier) != kNoneOpen ||
      target::load_acquire(library::view.mailbox->open_barriers + team.handle.slot()) != 0) {
    refuse(call, {Misuse::open_barrier, 0, team.handle.bits, 0});
  }
  if (header.calls == 0) return;
  const auto& entries = Ledger::of(team).entries;
  const Intent& last = entries[header.calls % entries.size()].intent;
  if (last.kind == Intent::moves && (last.variant == Collective::broadcast || last.bytes == 0)) {
    compare_with_near_members(call, team);
  }
}

void library::enter_barrier(const char* name, std::uint64_t team) {
  enter({name}, Team(Handle{team}), {Intent::barrier});
}

void library::compare_ledgers(Call call, std::uint64_t team) {
  guarded(call, [&] { compare_with_near_members(call, Team(Handle{team})); });
}

}  // namespace anyshmem
