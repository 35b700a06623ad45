// The sizes of the two pools of team slots.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>
#include <bit>
#include <cstring>

#include "sizes.hpp"

namespace anyshmem {

// `slots` and `segment` are left for its owner to fill in, and the sizes' `bytes` are filled here.
inline TeamPool shape_pool(int n_pes, TeamPool::Size large, TeamPool::Size small) {
  constexpr unsigned kRanksPerLine = SlotLayout::kLine / sizeof(std::uint64_t);
  const auto ranks = static_cast<unsigned>(round_up(n_pes, kRanksPerLine));
  for (TeamPool::Size* size : {&large, &small}) size->bytes = SlotLayout{ranks, *size}.bytes();
  return {nullptr, kHostHeap, ranks, large, small};
}

// A work-group fills and empties a large inbox in about the time of the two barriers that it
// spares.
inline TeamPool shape_kernel_pool(int n_pes) {
  const unsigned few = std::max(256U, std::bit_ceil<unsigned>(n_pes));
  return shape_pool(n_pes, {0, 4096, 8192}, {0, few, few});
}

// Each member has a cache line of its own.
inline TeamPool shape_host_pool(int n_pes) {
  const TeamPool::Size size{0, std::max(128U, 4 * std::bit_ceil<unsigned>(n_pes)), 128};
  return shape_pool(n_pes, size, size);
}

inline std::size_t bytes_in(const TeamPool& pool, unsigned teams) {
  return offset_of_slot(pool, kFirstSplitSlot + teams);
}

// For a pool in host memory. Pages that the team has not used stay untouched.
inline void clear_slot(const TeamPool& pool, unsigned slot) {
  char* start = pool.slots + offset_of_slot(pool, slot);
  const auto& header = *reinterpret_cast<const SlotLayout::Header*>(start);
  const SlotLayout layout{pool.ranks, size_of_slot(pool, slot)};
  const bool has_messages = header.rounds != 0 || header.tape_place.used != 0;
  std::memset(start, 0, has_messages ? layout.bytes() : layout.inbox(0));
}

}  // namespace anyshmem
