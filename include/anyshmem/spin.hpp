// The one wait loop.
#pragma once

#include <anyshmem/target.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Calls `poll` until it returns true, and not again after that.
//
// Lanes in lockstep leave together. That keeps whatever `poll` does inside the loop, where a
// sibling lane that is waiting for it can see it.
template <class Poll>
ANYSHMEM_HD void spin_until(Call call, Poll poll) {
  target::Backoff backoff;
  for (bool done = false;; backoff.pause(call)) {
    if (!done) done = poll();
    if (!target::any_lane(!done)) return;
  }
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
