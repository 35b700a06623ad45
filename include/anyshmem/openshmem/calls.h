// OpenSHMEM's calls, as one table. The headers expand it into declarations, and the library into
// definitions, for which each entry ends with a call into the core.
//
// An entry is (form, result, stem, name, parameters, body), and gives shmem_<stem><name>.
#pragma once

#include <anyshmem/type_lists.h>

#ifdef __cplusplus
#include <cstddef>
#include <cstdint>
#define ANYSHMEM_C_API extern "C" __attribute__((__visibility__("default")))
#else
#define ANYSHMEM_C_API __attribute__((__visibility__("default")))
#endif
#include <stddef.h>
#include <stdint.h>

__extension__ typedef float _Complex anyshmem_complexf;
__extension__ typedef double _Complex anyshmem_complexd;

#define ANYSHMEM_C_REAL_TYPES(X) ANYSHMEM_WAIT_TYPES(X) X(NAMED, longdouble_, long double)
#define ANYSHMEM_C_NUMBER_TYPES(X) \
  ANYSHMEM_C_REAL_TYPES(X)         \
  X(NAMED, complexf_, anyshmem_complexf) X(NAMED, complexd_, anyshmem_complexd)

// Generic names come from generic.h.
#define ANYSHMEM_C_GENERIC(...)

#define ANYSHMEM_C_ONE(form, Result, ...) ANYSHMEM_C_##form(Result, , __VA_ARGS__)
#define ANYSHMEM_C_CALL(Result, ...) ANYSHMEM_C_NAMED(Result, , , __VA_ARGS__)
// Also shmem_ctx_<stem><name>, which takes a context first.
#define ANYSHMEM_C_TWINS(form, Result, stem, name, parameters, ...) \
  ANYSHMEM_C_##form(Result, , stem, name, parameters, __VA_ARGS__)  \
      ANYSHMEM_C_##form(Result, _ctx, stem, name,                   \
                        (shmem_ctx_t ctx, ANYSHMEM_UNPARENTHESISE parameters), __VA_ARGS__)

// clang-format off

// Starting, stopping, asking, and the heap.
#define ANYSHMEM_C_SETUP_CALLS \
  ANYSHMEM_C_CALL(void, init, (void), start(call, nullptr)) \
  ANYSHMEM_C_CALL(int, init_thread, (int requested, int* provided), start(call, provided)) \
  ANYSHMEM_C_CALL(void, finalize, (void), finalize(call)) \
  ANYSHMEM_C_CALL(int, my_pe, (void), my_pe()) \
  ANYSHMEM_C_CALL(int, n_pes, (void), n_pes()) \
  ANYSHMEM_C_CALL(void, query_thread, (int* provided), *provided = SHMEM_THREAD_MULTIPLE) \
  ANYSHMEM_C_CALL(void, query_initialized, (int* initialized), *initialized = is_running()) \
  ANYSHMEM_C_CALL(void, info_get_version, (int* major, int* minor), get_version(major, minor)) \
  ANYSHMEM_C_CALL(void, info_get_name, (char* name), rocshmem::rocshmem_info_get_name(name)) \
  ANYSHMEM_C_CALL(void, pcontrol, (int level, ...), 0) \
  ANYSHMEM_C_CALL(int, pe_accessible, (int pe), is_pe(pe)) \
  ANYSHMEM_C_CALL(int, addr_accessible, (const void* addr, int pe), locate(addr, 1, pe).is_mapped) \
  ANYSHMEM_C_CALL(void*, ptr, (const void* dest, int pe), pointer_to(call, dest, pe)) \
  ANYSHMEM_C_CALL(void*, malloc, (size_t size), take(call, {size})) \
  ANYSHMEM_C_CALL(void*, malloc_with_hints, (size_t size, long hints), take(call, {size})) \
  ANYSHMEM_C_CALL(void*, calloc, (size_t count, size_t size), take(call, zeroed(count, size))) \
  ANYSHMEM_C_CALL(void*, align, (size_t alignment, size_t size), \
                  take(call, aligned(alignment, size))) \
  ANYSHMEM_C_CALL(void*, realloc, (void* ptr, size_t size), resize(call, ptr, size)) \
  ANYSHMEM_C_CALL(void, free, (void* ptr), resize(call, ptr, 0)) \
  ANYSHMEM_C_CALL(void, clear_cache_inv, (void), 0) \
  ANYSHMEM_C_CALL(void, set_cache_inv, (void), 0) \
  ANYSHMEM_C_CALL(void, udcflush, (void), 0) \
  ANYSHMEM_C_CALL(void, clear_cache_line_inv, (void* dest), 0) \
  ANYSHMEM_C_CALL(void, set_cache_line_inv, (void* dest), 0) \
  ANYSHMEM_C_CALL(void, udcflush_line, (void* dest), 0)

// Teams and contexts.
#define ANYSHMEM_C_TEAM_CALLS \
  ANYSHMEM_C_CALL(int, team_my_pe, (shmem_team_t team), rank_in(call, Handle::of(team))) \
  ANYSHMEM_C_CALL(int, team_n_pes, (shmem_team_t team), size_of(call, Handle::of(team))) \
  ANYSHMEM_C_CALL(int, team_translate_pe, \
                  (shmem_team_t src_team, int src_pe, shmem_team_t dest_team), \
                  translate_rank(call, Handle::of(src_team), src_pe, Handle::of(dest_team))) \
  ANYSHMEM_C_CALL(void*, team_ptr, (shmem_team_t team, const void* dest, int pe), \
                  pointer_to(call, dest, translate_rank(call, Handle::of(team), pe, world()))) \
  ANYSHMEM_C_CALL(int, team_get_config, \
                  (shmem_team_t team, long config_mask, shmem_team_config_t* config), \
                  get_config(call, team, config_mask, config)) \
  ANYSHMEM_C_CALL(int, team_split_strided, \
                  (shmem_team_t parent_team, int start, int stride, int size, \
                   const shmem_team_config_t* config, long config_mask, shmem_team_t* new_team), \
                  !split(call, core(parent_team), {start, stride, size}, \
                         Wish(config, config_mask, new_team).wanted())) \
  ANYSHMEM_C_CALL(int, team_split_2d, \
                  (shmem_team_t parent_team, int xrange, \
                   const shmem_team_config_t* xaxis_config, long xaxis_mask, shmem_team_t* xaxis_team, \
                   const shmem_team_config_t* yaxis_config, long yaxis_mask, shmem_team_t* yaxis_team), \
                  !split_2d(call, core(parent_team), xrange, \
                            Wish(xaxis_config, xaxis_mask, xaxis_team).wanted(), \
                            Wish(yaxis_config, yaxis_mask, yaxis_team).wanted())) \
  ANYSHMEM_C_CALL(void, team_destroy, (shmem_team_t team), destroy(call, team)) \
  ANYSHMEM_C_CALL(int, ctx_create, (long options, shmem_ctx_t* ctx), \
                  create(call, SHMEM_TEAM_WORLD, ctx)) \
  ANYSHMEM_C_CALL(int, team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx), \
                  create(call, team, ctx)) \
  ANYSHMEM_C_CALL(int, ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team), \
                  get_team(call, ctx, team))

// Puts and gets. `unit` is empty, mem or a number of bits, and an element has `size` bytes.
#define ANYSHMEM_C_TRANSFER(form, stem, name, way, done, T, size) \
  ANYSHMEM_C_TWINS(form, void, stem, name, (T* dest, const T* source, size_t nelems, int pe), \
                   move_block<Direction::way, Done::done>(call, dest, source, bytes_of<size>(nelems), pe))
#define ANYSHMEM_C_PUT_SIGNAL(form, stem, name, done, T, size) \
  ANYSHMEM_C_TWINS(form, void, stem, name, \
                   (T* dest, const T* source, size_t nelems, uint64_t* sig_addr, uint64_t signal, \
                    int sig_op, int pe), \
                   put_and_signal(call, dest, source, bytes_of<size>(nelems), \
                                  {sig_addr, signal, sig_op}, pe, Done::done))
#define ANYSHMEM_C_STRIDED(form, stem, name, way, T, size) \
  ANYSHMEM_C_TWINS(form, void, stem, name, \
                   (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
                   move_strided<Direction::way, size>(call, dest, source, dst, sst, nelems, pe))
#define ANYSHMEM_C_BLOCKS(form, stem, unit, T, size) \
  ANYSHMEM_C_TRANSFER(form, stem, put##unit, put, on_return, T, size) \
  ANYSHMEM_C_TRANSFER(form, stem, get##unit, get, on_return, T, size) \
  ANYSHMEM_C_TRANSFER(form, stem, put##unit##_nbi, put, after_quiet, T, size) \
  ANYSHMEM_C_TRANSFER(form, stem, get##unit##_nbi, get, after_quiet, T, size) \
  ANYSHMEM_C_PUT_SIGNAL(form, stem, put##unit##_signal, on_return, T, size) \
  ANYSHMEM_C_PUT_SIGNAL(form, stem, put##unit##_signal_nbi, after_quiet, T, size)
#define ANYSHMEM_C_SIZED_RMA(bits) \
  ANYSHMEM_C_BLOCKS(NAMED, , bits, void, bits / 8) \
  ANYSHMEM_C_STRIDED(NAMED, , iput##bits, put, void, bits / 8) \
  ANYSHMEM_C_STRIDED(NAMED, , iget##bits, get, void, bits / 8)
#define ANYSHMEM_C_RMA(form, TN, T) \
  ANYSHMEM_C_BLOCKS(form, TN, , T, sizeof(T)) \
  ANYSHMEM_C_STRIDED(form, TN, iput, put, T, sizeof(T)) \
  ANYSHMEM_C_STRIDED(form, TN, iget, get, T, sizeof(T)) \
  ANYSHMEM_C_TWINS(form, void, TN, p, (T* dest, T value, int pe), put_value(call, dest, value, pe)) \
  ANYSHMEM_C_TWINS(form, T, TN, g, (const T* source, int pe), get_value(call, source, pe))
#define ANYSHMEM_C_RMA_CALLS \
  ANYSHMEM_C_BLOCKS(NAMED, , mem, void, 1) \
  ANYSHMEM_SIZES(ANYSHMEM_C_SIZED_RMA) \
  ANYSHMEM_C_REAL_TYPES(ANYSHMEM_C_RMA)

// Atomics. The last macro of each kind adds the name that it had before OpenSHMEM 1.4.
#define ANYSHMEM_C_FETCHING(form, TN, T, name, op, parameters, ...) \
  ANYSHMEM_C_TWINS(form, T, TN, name, parameters, \
                   fetch_atomic<AtomicOp::op, T>(call, writable(dest), pe, __VA_ARGS__)) \
  ANYSHMEM_C_TWINS(form, void, TN, name##_nbi, (T* fetch, ANYSHMEM_UNPARENTHESISE parameters), \
                   fetch_into<AtomicOp::op, T>(call, fetch, writable(dest), pe, __VA_ARGS__))
#define ANYSHMEM_C_POSTED(form, TN, T, name, op, parameters, operand) \
  ANYSHMEM_C_TWINS(form, void, TN, name, parameters, \
                   post_atomic<AtomicOp::op, T>(call, dest, pe, operand))
#define ANYSHMEM_C_ONCE_FETCHING(form, TN, T, old_name, name, op, parameters, ...) \
  ANYSHMEM_C_FETCHING(form, TN, T, name, op, parameters, __VA_ARGS__) \
  ANYSHMEM_C_ONE(form, T, TN, old_name, parameters, \
                 fetch_atomic<AtomicOp::op, T>(call, writable(dest), pe, __VA_ARGS__))
#define ANYSHMEM_C_ONCE_POSTED(form, TN, T, old_name, name, op, parameters, operand) \
  ANYSHMEM_C_POSTED(form, TN, T, name, op, parameters, operand) \
  ANYSHMEM_C_ONE(form, void, TN, old_name, parameters, \
                 post_atomic<AtomicOp::op, T>(call, dest, pe, operand))

#define ANYSHMEM_C_EXTENDED_AMO(form, TN, T) \
  ANYSHMEM_C_ONCE_FETCHING(form, TN, T, fetch, atomic_fetch, read, (const T* dest, int pe), 0) \
  ANYSHMEM_C_ONCE_FETCHING(form, TN, T, swap, atomic_swap, swap, (T* dest, T value, int pe), value) \
  ANYSHMEM_C_ONCE_POSTED(form, TN, T, set, atomic_set, swap, (T* dest, T value, int pe), value)
#define ANYSHMEM_C_STANDARD_AMO(form, TN, T) \
  ANYSHMEM_C_ONCE_FETCHING(form, TN, T, cswap, atomic_compare_swap, compare_swap, \
                           (T* dest, T cond, T value, int pe), value, cond) \
  ANYSHMEM_C_ONCE_FETCHING(form, TN, T, finc, atomic_fetch_inc, add, (T* dest, int pe), 1) \
  ANYSHMEM_C_ONCE_FETCHING(form, TN, T, fadd, atomic_fetch_add, add, (T* dest, T value, int pe), value) \
  ANYSHMEM_C_ONCE_POSTED(form, TN, T, inc, atomic_inc, add, (T* dest, int pe), 1) \
  ANYSHMEM_C_ONCE_POSTED(form, TN, T, add, atomic_add, add, (T* dest, T value, int pe), value)
#define ANYSHMEM_C_LOGIC(form, TN, T, suffix) \
  ANYSHMEM_C_FETCHING(form, TN, T, atomic_fetch##suffix, bit##suffix, (T* dest, T value, int pe), value) \
  ANYSHMEM_C_POSTED(form, TN, T, atomic##suffix, bit##suffix, (T* dest, T value, int pe), value)
#define ANYSHMEM_C_BITWISE_AMO(form, TN, T) \
  ANYSHMEM_C_LOGIC(form, TN, T, _and) \
  ANYSHMEM_C_LOGIC(form, TN, T, _or) \
  ANYSHMEM_C_LOGIC(form, TN, T, _xor)
#define ANYSHMEM_C_ATOMIC_CALLS \
  ANYSHMEM_AMO_EXTENDED_TYPES(ANYSHMEM_C_EXTENDED_AMO) \
  ANYSHMEM_AMO_STANDARD_TYPES(ANYSHMEM_C_STANDARD_AMO) \
  ANYSHMEM_AMO_BITWISE_TYPES(ANYSHMEM_C_BITWISE_AMO) \
  ANYSHMEM_C_TWINS(NAMED, void, , signal_set, (uint64_t* sig_addr, uint64_t signal, int pe), \
                   post_atomic<AtomicOp::swap>(call, sig_addr, pe, signal)) \
  ANYSHMEM_C_TWINS(NAMED, void, , signal_add, (uint64_t* sig_addr, uint64_t signal, int pe), \
                   post_atomic<AtomicOp::add>(call, sig_addr, pe, signal)) \
  ANYSHMEM_C_CALL(uint64_t, signal_fetch, (const uint64_t* sig_addr), \
                  fetch_atomic<AtomicOp::read, uint64_t>(call, writable(sig_addr), my_pe(), 0))

// Waits, tests, locks and ordering. Older programs' flags and locks are volatile.
#define ANYSHMEM_C_ON_SET(form, TN, T, Result, verb, method, suffix, operand) \
  ANYSHMEM_C_ONE(form, Result, TN, verb##_all##suffix, \
                 (T* ivars, size_t nelems, const int* status, int cmp, operand), \
                 watch(call, ivars, nelems, status, cmp, val).method##_all()) \
  ANYSHMEM_C_ONE(form, size_t, TN, verb##_any##suffix, \
                 (T* ivars, size_t nelems, const int* status, int cmp, operand), \
                 Fair{watch(call, ivars, nelems, status, cmp, val)}.method##_any()) \
  ANYSHMEM_C_ONE(form, size_t, TN, verb##_some##suffix, \
                 (T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, operand), \
                 watch(call, ivars, nelems, status, cmp, val).method##_some(indices))
#define ANYSHMEM_C_WATCHES(form, TN, T, Result, verb, method) \
  ANYSHMEM_C_ONE(form, Result, TN, verb, (volatile T* ivar, int cmp, T val), \
                 watch(call, writable(ivar), 1, nullptr, cmp, val).method##_all()) \
  ANYSHMEM_C_ON_SET(form, TN, T, Result, verb, method, , T val) \
  ANYSHMEM_C_ON_SET(form, TN, T, Result, verb, method, _vector, const T* val)
#define ANYSHMEM_C_WAITS(form, TN, T) \
  ANYSHMEM_C_WATCHES(form, TN, T, void, wait_until, wait_for) \
  ANYSHMEM_C_WATCHES(form, TN, T, int, test, test) \
  ANYSHMEM_C_ONE(form, void, TN, wait, (volatile T* ivar, T val), \
                 watch(call, writable(ivar), 1, nullptr, SHMEM_CMP_NE, val).wait_for_all())
#define ANYSHMEM_C_WAIT_CALLS \
  ANYSHMEM_INTEGER_TYPES(ANYSHMEM_C_WAITS) \
  ANYSHMEM_C_CALL(uint64_t, signal_wait_until, (uint64_t* sig_addr, int cmp, uint64_t val), \
                  watch(call, sig_addr, 1, nullptr, cmp, val).wait_for_value()) \
  ANYSHMEM_C_CALL(void, set_lock, (volatile long* lock), Lock(call, writable(lock)).set()) \
  ANYSHMEM_C_CALL(int, test_lock, (volatile long* lock), Lock(call, writable(lock)).test()) \
  ANYSHMEM_C_CALL(void, clear_lock, (volatile long* lock), Lock(call, writable(lock)).clear())
#define ANYSHMEM_C_ORDER_CALLS \
  ANYSHMEM_C_CALL(void, fence, (void), fence(call)) \
  ANYSHMEM_C_CALL(void, quiet, (void), quiet(call)) \
  ANYSHMEM_C_TWINS(NAMED, void, , pe_quiet, (const int* target_pes, size_t npes), quiet(call)) \
  ANYSHMEM_C_CALL(void, ctx_fence, (shmem_ctx_t ctx), unless_invalid<fence>(call, ctx)) \
  ANYSHMEM_C_CALL(void, ctx_quiet, (shmem_ctx_t ctx), unless_invalid<quiet>(call, ctx)) \
  ANYSHMEM_C_CALL(void, ctx_destroy, (shmem_ctx_t ctx), unless_invalid<quiet>(call, ctx))

// Before generic names, these stood for long.
#define ANYSHMEM_C_CALLS_ON_LONG \
  ANYSHMEM_C_CALL(long, swap, (long* dest, long value, int pe), \
                  fetch_atomic<AtomicOp::swap>(call, dest, pe, value)) \
  ANYSHMEM_C_CALL(void, wait_until, (volatile long* ivar, int cmp, long val), \
                  watch(call, writable(ivar), 1, nullptr, cmp, val).wait_for_all()) \
  ANYSHMEM_C_CALL(void, wait, (volatile long* ivar, long val), \
                  watch(call, writable(ivar), 1, nullptr, SHMEM_CMP_NE, val).wait_for_all())

// Collectives. `rest` declares the parameters after `source`, and `...` passes those after the count.
#define ANYSHMEM_C_ON_TEAM(form, stem, name, kind, T, rest, ...) \
  ANYSHMEM_C_ONE(form, int, stem, name, \
                 (shmem_team_t team, T* dest, const T* source, ANYSHMEM_UNPARENTHESISE rest), \
                 on_team(call, {Collective::kind, team, dest, source, count_of(nelems), __VA_ARGS__}))
#define ANYSHMEM_C_COPYING(form, stem, unit, T, size) \
  ANYSHMEM_C_ON_TEAM(form, stem, broadcast##unit, broadcast, T, (size_t nelems, int PE_root), \
                     size, PE_root) \
  ANYSHMEM_C_ON_TEAM(form, stem, collect##unit, collect, T, (size_t nelems), size) \
  ANYSHMEM_C_ON_TEAM(form, stem, fcollect##unit, fcollect, T, (size_t nelems), size) \
  ANYSHMEM_C_ON_TEAM(form, stem, alltoall##unit, alltoall, T, (size_t nelems), size) \
  ANYSHMEM_C_ON_TEAM(form, stem, alltoalls##unit, alltoalls, T, \
                     (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), size, 0, dst, sst)
#define ANYSHMEM_C_TYPED_COPYING(form, TN, T) ANYSHMEM_C_COPYING(form, TN, , T, sizeof(T))

#define ANYSHMEM_C_ACTIVE_SET int PE_start, int logPE_stride, int PE_size
#define ANYSHMEM_C_ON_ACTIVE_SET(kind, bits, rest, ...) \
  ANYSHMEM_C_CALL(void, kind##bits, \
                  (void* dest, const void* source, ANYSHMEM_UNPARENTHESISE rest, \
                   ANYSHMEM_C_ACTIVE_SET, long* pSync), \
                  library::run_on_active_set( \
                      call.name, {PE_start, logPE_stride, PE_size}, \
                      {Collective::kind, nullptr, dest, source, count_of(nelems), __VA_ARGS__}, {}))
#define ANYSHMEM_C_SIZED_COPYING(bits) \
  ANYSHMEM_C_ON_ACTIVE_SET(broadcast, bits, (size_t nelems, int PE_root), bits / 8, PE_root) \
  ANYSHMEM_C_ON_ACTIVE_SET(collect, bits, (size_t nelems), bits / 8) \
  ANYSHMEM_C_ON_ACTIVE_SET(fcollect, bits, (size_t nelems), bits / 8) \
  ANYSHMEM_C_ON_ACTIVE_SET(alltoall, bits, (size_t nelems), bits / 8) \
  ANYSHMEM_C_ON_ACTIVE_SET(alltoalls, bits, (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
                           bits / 8, 0, dst, sst)

#define ANYSHMEM_C_REDUCTION(form, TN, T, team_name, set_name, op) \
  ANYSHMEM_C_ONE(form, int, TN, team_name, \
                 (shmem_team_t team, T* dest, const T* source, size_t nreduce), \
                 on_team(call, {Collective::reduce, team, dest, source, count_of(nreduce), sizeof(T)}, \
                         kReduction<T, rocshmem::op>)) \
  ANYSHMEM_C_ONE(form, void, TN, set_name, \
                 (T* dest, const T* source, int nreduce, ANYSHMEM_C_ACTIVE_SET, T* pWrk, long* pSync), \
                 library::run_on_active_set(call.name, {PE_start, logPE_stride, PE_size}, \
                                            {Collective::reduce, nullptr, dest, source, nreduce, sizeof(T)}, \
                                            kReduction<T, rocshmem::op>))
#define ANYSHMEM_C_SCAN(form, TN, T, name, kind) \
  ANYSHMEM_C_ONE(form, int, TN, name, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
                 on_team(call, {Collective::reduce, team, dest, source, count_of(nelems), sizeof(T)}, \
                         kReduction<T, rocshmem::ROCSHMEM_SUM>, Scan::kind))
#define ANYSHMEM_C_ARITHMETIC(form, TN, T) \
  ANYSHMEM_C_REDUCTION(form, TN, T, sum_reduce, sum_to_all, ROCSHMEM_SUM) \
  ANYSHMEM_C_REDUCTION(form, TN, T, prod_reduce, prod_to_all, ROCSHMEM_PROD) \
  ANYSHMEM_C_SCAN(form, TN, T, sum_inscan, inclusive) \
  ANYSHMEM_C_SCAN(form, TN, T, sum_exscan, exclusive)
#define ANYSHMEM_C_COMPARING(form, TN, T) \
  ANYSHMEM_C_REDUCTION(form, TN, T, max_reduce, max_to_all, ROCSHMEM_MAX) \
  ANYSHMEM_C_REDUCTION(form, TN, T, min_reduce, min_to_all, ROCSHMEM_MIN)
#define ANYSHMEM_C_BITWISE(form, TN, T) \
  ANYSHMEM_C_REDUCTION(form, TN, T, and_reduce, and_to_all, ROCSHMEM_AND) \
  ANYSHMEM_C_REDUCTION(form, TN, T, or_reduce, or_to_all, ROCSHMEM_OR) \
  ANYSHMEM_C_REDUCTION(form, TN, T, xor_reduce, xor_to_all, ROCSHMEM_XOR)

#define ANYSHMEM_C_COLLECTIVE_CALLS \
  ANYSHMEM_C_CALL(void, barrier_all, (void), meet<Meeting::barrier>(call, Thread{}, world())) \
  ANYSHMEM_C_CALL(void, sync_all, (void), meet<Meeting::sync>(call, Thread{}, world())) \
  ANYSHMEM_C_CALL(int, team_sync, (shmem_team_t team), sync(call, team)) \
  ANYSHMEM_C_CALL(void, barrier, (ANYSHMEM_C_ACTIVE_SET, long* pSync), \
                  meet_active_set(call, {PE_start, logPE_stride, PE_size})) \
  ANYSHMEM_C_CALL(void, sync, (ANYSHMEM_C_ACTIVE_SET, long* pSync), \
                  meet_active_set(call, {PE_start, logPE_stride, PE_size})) \
  ANYSHMEM_C_COPYING(NAMED, , mem, void, 1) \
  ANYSHMEM_C_SIZED_COPYING(32) \
  ANYSHMEM_C_SIZED_COPYING(64) \
  ANYSHMEM_C_REAL_TYPES(ANYSHMEM_C_TYPED_COPYING) \
  ANYSHMEM_C_NUMBER_TYPES(ANYSHMEM_C_ARITHMETIC) \
  ANYSHMEM_C_REAL_TYPES(ANYSHMEM_C_COMPARING) \
  ANYSHMEM_INTEGER_TYPES(ANYSHMEM_C_BITWISE)

#define ANYSHMEM_C_CALLS \
  ANYSHMEM_C_SETUP_CALLS \
  ANYSHMEM_C_TEAM_CALLS \
  ANYSHMEM_C_RMA_CALLS \
  ANYSHMEM_C_ATOMIC_CALLS \
  ANYSHMEM_C_WAIT_CALLS \
  ANYSHMEM_C_ORDER_CALLS \
  ANYSHMEM_C_COLLECTIVE_CALLS
// clang-format on
