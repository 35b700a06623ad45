// Picks the header that supplies namespace `target`. Nothing above this layer names a vendor.
//
// Memory, all at system scope. W is a Word.
//   load_relaxed(p), store_relaxed(p, w)   symmetric memory; never served from a stale cache
//   load_halves(p), store_halves(p, c)     the same for a Chunk, each half of it atomic
//   load_acquire(p)                        any memory
//   fetch_atomic<Op>(p, operand, expected) AtomicOp::read acquires
//   post_atomic<Op>(p, operand)
//   fence_acquire()                        earlier loads before all later accesses
//   fence_release()                        all earlier accesses before later stores
//   fence_acq_rel()                        all but earlier stores before later loads
//   fence_seq_cst()                        all earlier accesses before all later ones
//   drain_stores()                         lets another thread's fence cover the caller's stores
//   untype([to, from])                     the compiler moves no typed access past a copy's words
//   anew(n), anew(p)                       the same, but what follows is not kept across a loop
//   prefetch(p)                            any memory
// Arithmetic.
//   leading_zeros(n); on GPUs widen_half(bits), narrow_to_half(f)
// The caller.
//   view(), size_of(segment), in_kernel()
//   nanoseconds()                          a clock that only goes forward
//   Backoff::pause(call, chore)            between the polls of a wait
//   give_way()                             after a failed test
//   yield_lane()                           lets the other lanes run, where they take turns
//   pace_reads()                           before a read that the program may be polling with
//   any_lane(b)                            b of any lane that runs in lockstep with the caller
//   draw_tickets(p)                        one each for the lanes that call it together
//   is_global(p)                           whether the host or a copy engine can reach p
// Kernels only.
//   kWaveSize, sync_work_group(), sync_wave(), read_first_lane(w), in_step(b)
//   kAtomicsAreCheap                       whether one costs no more than a store
//   await_earlier_kernel(), admit_next_kernel()
//   nap(ns)                                lets other waves go first, where that has been timed
// The host's side of kernels.
//   Stream, Module, handle_of(stream)
//   resident_blocks(kernel, ...), launch_resident(kernel, ...)
#pragma once

#include <anyshmem/compiler.hpp>

#if defined(__HIP__)
#include <anyshmem/target/hip.hpp>
#elif defined(__CUDACC__)
#include <anyshmem/target/cuda.hpp>
#elif defined(ANYSHMEM_CPU_KERNELS)
#include <anyshmem/target/cpu.hpp>
#endif

#if !ANYSHMEM_GPU_PASS
#include <anyshmem/target/host.hpp>
#endif

#if !ANYSHMEM_HAS_KERNELS
#include <anyshmem/target/no_kernels.hpp>
#endif

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {
namespace target {

template <class T>
ANYSHMEM_HD T* anew(T* pointer) {
  return reinterpret_cast<T*>(anew(address_of(pointer)));
}

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
