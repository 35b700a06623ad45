// Atomics on 32-bit and 64-bit words.
#pragma once

#include <anyshmem/path.hpp>
#include <anyshmem/statistics.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Has the segment's agent execute `request`.
ANYSHMEM_HD std::uint64_t delegate(Call call, [[maybe_unused]] Path path, AtomicRequest request,
                                   Done done) {
#if !ANYSHMEM_GPU_PASS
  if (path == Path::through_gpu) return library::atomic_through_gpu(call, request, done);
  if (calls_network_itself()) return library::atomic_far(call, request, done);
#endif
  return queue_atomic(call, request, done);
}

template <AtomicOp Op, class W>
ANYSHMEM_HD W fetch_word(Call call, void* dest, int pe, W operand, W expected) {
  target::pace_reads();
  const W old =
      with_route(call, Access::atomic, dest, sizeof(W), pe, [=](Route remote) ANYSHMEM_IN_PLACE {
        if (remote.path == Path::direct) {
          return target::fetch_atomic<Op>(reinterpret_cast<W*>(remote.address), operand, expected);
        }
        return static_cast<W>(delegate(call, remote.path,
                                       {remote.address, operand, expected, Op, sizeof(W)},
                                       Done::on_return));
      });
  if (Op == AtomicOp::compare_swap && old != expected) target::give_way();
  return old;
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_word(Call call, Route remote, W operand) {
  if (remote.path == Path::direct) {
    target::post_atomic<Op>(reinterpret_cast<W*>(remote.address), operand);
  } else {
    delegate(call, remote.path, {remote.address, operand, 0, Op, sizeof(W)}, Done::after_quiet);
  }
  target::drain_stores();
  target::yield_lane();
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_word(Call call, void* dest, int pe, W operand) {
  with_route(call, Access::atomic, dest, sizeof(W), pe,
             [=](Route remote) ANYSHMEM_IN_PLACE { post_word<Op>(call, remote, operand); });
}

#if !ANYSHMEM_GPU_PASS
// If the caller can leave it to the network, starts a fetch into `old` and returns true.
template <AtomicOp Op, class W>
ANYSHMEM_HD bool starts_far(Call call, void* old, void* dest, int pe, W operand, W expected) {
  if (!uses_network() || !calls_network_itself()) return false;
  if (is_near(Handle{call.team}.pe(pe)) && !reorders()) return false;
  const TraceSpan span(call);
  char* const far = route(call, Access::atomic, dest, sizeof(W), pe).address;
  library::start_fetch_far(call, {far, operand, expected, Op, sizeof(W)}, old);
  return true;
}
#endif

template <AtomicOp Op, class T>
struct AtomicWord {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "atomics take 32-bit and 64-bit types");
  static_assert(std::is_integral_v<T> || Op == AtomicOp::read || Op == AtomicOp::swap,
                "this atomic takes integers");
  using Type = Word<sizeof(T)>;
};

template <AtomicOp Op, class T>
ANYSHMEM_HD T fetch_atomic(Call call, T* dest, int pe, T operand, T expected = T{}) {
  using W = typename AtomicWord<Op, T>::Type;
  tally(Thread{}, Counter::atomic, sizeof(T));
  return bit_cast<T>(fetch_word<Op>(call, dest, pe, bit_cast<W>(operand), bit_cast<W>(expected)));
}

template <AtomicOp Op, class T>
ANYSHMEM_HD void post_atomic(Call call, T* dest, int pe, T operand) {
  using W = typename AtomicWord<Op, T>::Type;
  tally(Thread{}, Counter::atomic, sizeof(T));
  post_word<Op>(call, dest, pe, bit_cast<W>(operand));
}

// `result` is local, and may be in any memory. It is there after a quiet.
template <AtomicOp Op, class T>
ANYSHMEM_HD void fetch_atomic_into(Call call, void* result, T* dest, int pe, T operand,
                                   T expected = T{}) {
#if !ANYSHMEM_GPU_PASS
  if (ANYSHMEM_UNLIKELY(result == nullptr)) refuse(call, {Misuse::null_buffer, pe, 0, sizeof(T)});
  using W = typename AtomicWord<Op, T>::Type;
  if (starts_far<Op>(call, result, dest, pe, bit_cast<W>(operand), bit_cast<W>(expected)))
    return tally(Thread{}, Counter::atomic, sizeof(T));
#endif
  const T old = fetch_atomic<Op>(call, dest, pe, operand, expected);
#if !ANYSHMEM_GPU_PASS
  if (choose_path(Access::buffer, kHostHeap) == Path::through_gpu) {
    return library::copy_through_gpu(call, result, &old, sizeof(T), Done::on_return);
  }
#endif
  target::untype();  // The result may be of any type of that size.
  *static_cast<T*>(result) = old;
  target::untype();
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
