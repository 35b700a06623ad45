// The sizes of the two pools of team slots.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>
#include <bit>

#include "sizes.hpp"

namespace anyshmem {

// `slots` and `segment` are left for its owner to fill in.
inline TeamPool shape_pool(int n_pes, unsigned cells) {
  constexpr unsigned kRanksPerLine = SlotLayout::kLine / sizeof(std::uint64_t);
  const SlotLayout layout{static_cast<unsigned>(round_up(n_pes, kRanksPerLine)), cells};
  return {nullptr, kHostHeap, layout.bytes(), layout.ranks, layout.cells};
}

// A work-group sends a few cells a thread in the time of one barrier.
inline TeamPool shape_kernel_pool(int n_pes) {
  return shape_pool(n_pes, std::max(1024U, 2 * std::bit_ceil<unsigned>(n_pes)));
}

// Each member has a cache line of its own.
inline TeamPool shape_host_pool(int n_pes) {
  return shape_pool(n_pes, std::max(256U, 8 * std::bit_ceil<unsigned>(n_pes)));
}

inline std::size_t bytes_in(const TeamPool& pool, unsigned teams) {
  return std::size_t{pool.slot_bytes} * (kFirstSplitSlot + teams);
}

}  // namespace anyshmem
