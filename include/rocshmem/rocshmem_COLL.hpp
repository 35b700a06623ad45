// Collectives. Each member takes part with one host thread, wave or work-group, or for a barrier or
// sync with one thread of a kernel. A team has one under way at a time on the host, and one in
// kernels.
//
// `dest` is symmetric, and `pe_root` is a rank in the team. A call that returns a status gives
// ROCSHMEM_ERROR for a bad team, root, count or buffer; the others end the job.
#pragma once

#include <anyshmem/dispatch.hpp>
#include <anyshmem/names.hpp>
#include <anyshmem/timed_barrier.hpp>

#define ANYSHMEM_WORLD_MEETING(where, name, kind, Group) \
  ANYSHMEM_DEFINE_ONE(NAMED, where, void, name, (),      \
                      meet<anyshmem::Meeting::kind>(call, anyshmem::Group{}, anyshmem::world()))
#define ANYSHMEM_TEAM_MEETING(define, where, name, kind, Group) \
  define(NAMED, where, void, name, (rocshmem_team_t team),      \
         meet<anyshmem::Meeting::kind>(call, anyshmem::Group{}, anyshmem::Handle::of(team)))
#define ANYSHMEM_TIMED_BARRIER(where, scope, Group)            \
  ANYSHMEM_DEFINE_ONE(NAMED, where, int, barrier_timed##scope, \
                      (rocshmem_team_t team, double seconds),  \
                      meet_within(call, anyshmem::Group{}, anyshmem::Handle::of(team), seconds))
#define ANYSHMEM_KERNEL_MEETINGS(scope, Group)                                     \
  ANYSHMEM_WORLD_MEETING(D, barrier##scope, barrier, Group)                        \
  ANYSHMEM_TEAM_MEETING(ANYSHMEM_DEFINE_ON_CTX, D, barrier##scope, barrier, Group) \
  ANYSHMEM_TEAM_MEETING(ANYSHMEM_DEFINE_ON_CTX, D, sync##scope, sync, Group)

#define ANYSHMEM_COLLECTIVE_H ANYSHMEM_DEFINE_ON_CTX
#define ANYSHMEM_COLLECTIVE_D ANYSHMEM_DEFINE_ON_USE

// `rest` declares the parameters after the count, and `...` passes them.
#define ANYSHMEM_COLLECTIVE(form, where, Group, Result, name, kind, T, Combiner, rest, ...)       \
  ANYSHMEM_COLLECTIVE_##where(                                                                    \
      form, where, Result, name,                                                                  \
      (rocshmem_team_t team, T * dest, const T* source, ANYSHMEM_UNPARENTHESISE rest),            \
      collective<anyshmem::Collective::kind, Result>(                                             \
          call, anyshmem::Group{}, {anyshmem::Collective::kind, team, dest, source, __VA_ARGS__}, \
          Combiner))

#define ANYSHMEM_COPYING(form, where, Group, Result, stem, suffix, T)                     \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, stem##broadcast##suffix, broadcast, T,  \
                      anyshmem::NoCombiner{}, (int nelems, int pe_root), nelems,          \
                      anyshmem::kSizeOf<T>, pe_root)                                      \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, stem##fcollect##suffix, fcollect, T,    \
                      anyshmem::NoCombiner{}, (int nelems), nelems, anyshmem::kSizeOf<T>) \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, stem##collect##suffix, collect, T,      \
                      anyshmem::NoCombiner{}, (int nelems), nelems, anyshmem::kSizeOf<T>) \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, stem##alltoall##suffix, alltoall, T,    \
                      anyshmem::NoCombiner{}, (int nelems), nelems, anyshmem::kSizeOf<T>) \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, stem##alltoalls##suffix, alltoalls, T,  \
                      anyshmem::NoCombiner{},                                             \
                      (std::ptrdiff_t dst, std::ptrdiff_t sst, int nelems), nelems,       \
                      anyshmem::kSizeOf<T>, 0, dst, sst)

#define ANYSHMEM_KERNEL_COPYING(form, TN, T)                                                   \
  ANYSHMEM_COPYING(form, D, Wave, int, TN, _wave, T)                                           \
  ANYSHMEM_COPYING(form, D, WorkGroup, void, TN, _wg, T)                                       \
  ANYSHMEM_DEFINE_ONE(                                                                         \
      form, D, void, TN##alltoall_wg,                                                          \
      (rocshmem_team_t team, T * dest, const T* source, int nelems),                           \
      collective<anyshmem::Collective::alltoall, void>(                                        \
          call, anyshmem::WorkGroup{},                                                         \
          {anyshmem::Collective::alltoall, team, dest, source, nelems, anyshmem::kSizeOf<T>},  \
          anyshmem::NoCombiner{}))                                                             \
  ANYSHMEM_DEFINE_ONE(form, D, void, TN##alltoallv_wg,                                         \
                      (rocshmem_team_t team, T * dest, const std::size_t dest_nelems[],        \
                       const std::size_t dest_displs[], T* source,                             \
                       const std::size_t source_nelems[], const std::size_t source_displs[]),  \
                      alltoall_varied(call, anyshmem::WorkGroup{}, anyshmem::Handle::of(team), \
                                      dest, {dest_nelems, dest_displs}, source,                \
                                      {source_nelems, source_displs}, anyshmem::kSizeOf<T>))

// Over an active set, the root's `dest` is left alone.
#define ANYSHMEM_HOST_COPYING(form, TN, T)                                                        \
  ANYSHMEM_COPYING(form, H, Thread, void, TN, , T)                                                \
  ANYSHMEM_DEFINE_ON_CTX(                                                                         \
      form, H, void, TN##broadcast,                                                               \
      (T * dest, const T* source, int nelems, int pe_root, int pe_start, int log_pe_stride,       \
       int pe_size, long* /*p_sync*/),                                                            \
      library::run_on_active_set(call.name, {pe_start, log_pe_stride, pe_size},                   \
                                 {anyshmem::Collective::broadcast, nullptr, dest, source, nelems, \
                                  anyshmem::kSizeOf<T>, pe_root},                                 \
                                 {}))

#define ANYSHMEM_REDUCING(form, where, Group, Result, name, kind, T, op)                           \
  ANYSHMEM_COLLECTIVE(form, where, Group, Result, name, kind, T, (anyshmem::ReductionOf<T, op>{}), \
                      (int nelems), nelems, anyshmem::kSizeOf<T>)
#define ANYSHMEM_REDUCTIONS(form, where, Group, stem, scope, T, op)              \
  ANYSHMEM_REDUCING(form, where, Group, int, stem##reduce##scope, reduce, T, op) \
  ANYSHMEM_REDUCING(form, where, Group, int, stem##reduce_scatter##scope, reduce_scatter, T, op)

#define ANYSHMEM_KERNEL_REDUCTIONS(form, stem, T, op)    \
  ANYSHMEM_REDUCTIONS(form, D, Wave, stem, _wave, T, op) \
  ANYSHMEM_REDUCTIONS(form, D, WorkGroup, stem, _wg, T, op)

#define ANYSHMEM_HOST_REDUCTIONS(form, stem, T, op)                                                \
  ANYSHMEM_REDUCTIONS(form, H, Thread, stem, , T, op)                                              \
  ANYSHMEM_REDUCING(form, H, Thread, void, stem##to_all, reduce, T, op)                            \
  ANYSHMEM_DEFINE_ON_CTX(form, H, void, stem##to_all,                                              \
                         (T * dest, const T* source, int nelems, int pe_start, int log_pe_stride,  \
                          int pe_size, T* /*p_wrk*/, long* /*p_sync*/),                            \
                         library::run_on_active_set(call.name, {pe_start, log_pe_stride, pe_size}, \
                                                    {anyshmem::Collective::reduce, nullptr, dest,  \
                                                     source, nelems, anyshmem::kSizeOf<T>},        \
                                                    id_of(anyshmem::ReductionOf<T, op>{})))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

// A sync makes earlier stores visible to every member. A barrier first completes earlier
// operations. Both do nothing for ROCSHMEM_TEAM_INVALID.
ANYSHMEM_WORLD_MEETING(HD, barrier_all, barrier, Thread)
ANYSHMEM_WORLD_MEETING(HD, sync_all, sync, Thread)

// A barrier that gives ROCSHMEM_TIMED_OUT is still open: the team's next collective must be this
// call again, which goes on waiting for it.
ANYSHMEM_TIMED_BARRIER(HD, , Thread)

#if ANYSHMEM_HAS_KERNELS
ANYSHMEM_TIMED_BARRIER(D, _wave, Wave)
ANYSHMEM_TIMED_BARRIER(D, _wg, WorkGroup)
ANYSHMEM_WORLD_MEETING(D, barrier_all_wave, barrier, Wave)
ANYSHMEM_WORLD_MEETING(D, barrier_all_wg, barrier, WorkGroup)
ANYSHMEM_WORLD_MEETING(D, sync_all_wave, sync, Wave)
ANYSHMEM_WORLD_MEETING(D, sync_all_wg, sync, WorkGroup)
ANYSHMEM_KERNEL_MEETINGS(, Thread)
ANYSHMEM_KERNEL_MEETINGS(_wave, Wave)
ANYSHMEM_KERNEL_MEETINGS(_wg, WorkGroup)

ANYSHMEM_COPYING(NAMED, D, Wave, int, , mem_wave, void)
ANYSHMEM_COPYING(NAMED, D, WorkGroup, void, , mem_wg, void)
ANYSHMEM_RMA_TYPES(ANYSHMEM_KERNEL_COPYING)
ANYSHMEM_EACH_REDUCTION(ANYSHMEM_KERNEL_REDUCTIONS)
#endif

#if ANYSHMEM_HAS_HOST
ANYSHMEM_TEAM_MEETING(ANYSHMEM_DEFINE_ONE, H, barrier, barrier, Thread)
ANYSHMEM_TEAM_MEETING(ANYSHMEM_DEFINE_ONE, H, team_sync, sync, Thread)

ANYSHMEM_COPYING(NAMED, H, Thread, void, , mem, void)
ANYSHMEM_RMA_TYPES(ANYSHMEM_HOST_COPYING)
ANYSHMEM_EACH_REDUCTION(ANYSHMEM_HOST_REDUCTIONS)
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_HOST_REDUCTIONS
#undef ANYSHMEM_KERNEL_REDUCTIONS
#undef ANYSHMEM_REDUCTIONS
#undef ANYSHMEM_REDUCING
#undef ANYSHMEM_HOST_COPYING
#undef ANYSHMEM_KERNEL_COPYING
#undef ANYSHMEM_COPYING
#undef ANYSHMEM_COLLECTIVE
#undef ANYSHMEM_COLLECTIVE_D
#undef ANYSHMEM_COLLECTIVE_H
#undef ANYSHMEM_KERNEL_MEETINGS
#undef ANYSHMEM_TIMED_BARRIER
#undef ANYSHMEM_TEAM_MEETING
#undef ANYSHMEM_WORLD_MEETING
