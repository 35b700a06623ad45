// Locks, on the host or by one thread of a kernel. A lock is a symmetric word that starts as zero
// on every PE. Threads get it in the order in which they ask.
#pragma once

#include <anyshmem/lock.hpp>
#include <anyshmem/names.hpp>

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_DEFINE_ONE(NAMED, HD, void, set_lock, (long* lock), Lock(call, lock).set())
// Gives 0 if it took the lock, and 1 if another holds it.
ANYSHMEM_DEFINE_ONE(NAMED, HD, int, test_lock, (long* lock), Lock(call, lock).test())
// Completes the holder's operations first.
ANYSHMEM_DEFINE_ONE(NAMED, HD, void, clear_lock, (long* lock), Lock(call, lock).clear())

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
