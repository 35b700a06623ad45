// The sizes of the two pools of team slots.
#pragma once

#include <algorithm>
#include <anyshmem/team.hpp>
#include <bit>
#include <cstring>

#include "ledger.hpp"
#include "sizes.hpp"

namespace anyshmem {

struct JobSize {
  unsigned pes;
  unsigned most_near;  // On any one machine.
  bool has_network;
};

// `slots` and `segment` are left for its owner to fill in, and the sizes' `bytes` are filled here.
inline TeamPool shape_pool(JobSize job, TeamPool::Size large, TeamPool::Size small,
                           std::uint16_t flag_bytes) {
  constexpr unsigned kRanksPerLine = SlotLayout::kLine / sizeof(std::uint64_t);
  const auto ranks = static_cast<std::uint16_t>(round_up(job.most_near, kRanksPerLine));
  for (TeamPool::Size* size : {&large, &small}) {
    size->bytes = SlotLayout{ranks, flag_bytes, *size}.notes() +
                  round_up(job.pes * sizeof(Note), SlotLayout::kLine);
  }
  return {nullptr, kHostHeap, ranks, flag_bytes, large, small};
}

// A work-group fills and empties a large inbox in about the time of the two barriers that it
// spares.
inline TeamPool shape_kernel_pool(JobSize job) {
  const unsigned few = std::max(128U, std::bit_ceil(job.most_near));
  return shape_pool(job, {0, 4096, 8192}, {0, few, few}, SlotLayout::kKernelFlagBytes);
}

// Each member has at least a cache line of its own, and up to 16 have room for letters of 1 KiB in
// a large slot. Over a network, a reduction whose terms fit the inboxes saves three trips.
inline TeamPool shape_host_pool(JobSize job) {
  const TeamPool::Size small{0, std::max(128U, 4 * std::bit_ceil(job.most_near)), 128};
  TeamPool::Size large = small;
  large.packets =
      std::max(small.packets,
               job.has_network ? 2048U : 128 * std::bit_ceil(std::clamp(job.most_near, 2U, 16U)));
  large.tape_packets = 512;
  TeamPool pool = shape_pool(job, large, small, SlotLayout::kHostFlagBytes);
  pool.large.bytes += sizeof(Ledger);
  pool.small.bytes += sizeof(Ledger);
  return pool;
}

inline SlotLayout layout_of(const TeamPool& pool, unsigned slot) {
  return {pool.ranks, pool.flag_bytes, size_of_slot(pool, slot)};
}

// For a pool in host memory. Pages that the team has not used stay untouched.
inline void clear_slot(const TeamPool& pool, unsigned slot) {
  char* start = pool.slots + offset_of_slot(pool, slot);
  const auto& header = *reinterpret_cast<const SlotLayout::Header*>(start);
  const SlotLayout layout = layout_of(pool, slot);
  const bool has_messages = header.rounds != 0 || header.tape_place.used != 0;
  // Only a slot that has a ledger counts calls.
  if (const std::size_t entries = header.calls; entries != 0) {
    std::memset(start + layout.size.bytes - sizeof(Ledger), 0,
                std::min((entries + 1) * sizeof(Ledger::Entry), sizeof(Ledger)));
  }
  std::memset(start, 0, has_messages ? layout.notes() : layout.inbox(0));
}

}  // namespace anyshmem
