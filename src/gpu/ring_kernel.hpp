// The library's kernel that empties the ring, for every target.
#pragma once

#include <anyshmem/execute.hpp>

#include "stream_work.hpp"

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Takes in whatever was posted before the host saw that this launch had begun. One runs at a time.
template <class Group>
ANYSHMEM_HD void empty_ring(Group group, const RingLaunch& launch) {
  Ring& ring = *launch.ring;
  if (group.rank() == 0) {
    target::store_relaxed(&ring.begun, launch.number);
    std::uint32_t lock =
        target::fetch_atomic<AtomicOp::bit_or, std::uint32_t>(launch.lock, kWantedByLibrary, 0);
    while ((lock & kHeldByWaiter) != 0) lock = target::load_relaxed(launch.lock);
  }
  const auto copy_entry = [&](const Ring::Entry& entry) {
    entry.rows.count == 1 ? copy<Direction::put>(group, entry.to, entry.from, entry.run)
                          : copy_plainly(group, entry);
    return true;
  };
  while (!serve_ring(group, ring, copy_entry)) {
  }
  if (group.rank() == 0) target::store_relaxed(launch.lock, 0U);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
