// The sizes of the two pools of team slots.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>
#include <bit>
#include <cstring>

#include "sizes.hpp"

namespace anyshmem {

// `slots` and `segment` are left for its owner to fill in.
inline TeamPool shape_pool(int n_pes, unsigned large_packets, unsigned small_packets) {
  constexpr unsigned kRanksPerLine = SlotLayout::kLine / sizeof(std::uint64_t);
  const auto ranks = static_cast<unsigned>(round_up(n_pes, kRanksPerLine));
  const auto size = [&](unsigned packets) {
    return TeamPool::Size{SlotLayout{ranks, packets}.bytes(), packets};
  };
  return {nullptr, kHostHeap, ranks, size(large_packets), size(small_packets)};
}

// A work-group fills a large inbox in about the time of the two barriers that it spares.
inline TeamPool shape_kernel_pool(int n_pes) {
  return shape_pool(n_pes, 8192, std::max(256U, std::bit_ceil<unsigned>(n_pes)));
}

// Each member has a cache line of its own.
inline TeamPool shape_host_pool(int n_pes) {
  const unsigned packets = std::max(128U, 4 * std::bit_ceil<unsigned>(n_pes));
  return shape_pool(n_pes, packets, packets);
}

inline std::size_t bytes_in(const TeamPool& pool, unsigned teams) {
  return offset_of_slot(pool, kFirstSplitSlot + teams);
}

// For a pool in host memory. Pages that the team has not used stay untouched.
inline void clear_slot(const TeamPool& pool, unsigned slot) {
  char* start = pool.slots + offset_of_slot(pool, slot);
  const auto& header = *reinterpret_cast<const SlotLayout::Header*>(start);
  const SlotLayout layout{pool.ranks, size_of_slot(pool, slot).packets};
  const bool has_messages = header.rounds != 0 || header.tape_place.used != 0;
  std::memset(start, 0, has_messages ? layout.bytes() : layout.tape());
}

}  // namespace anyshmem
