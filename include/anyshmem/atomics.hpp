// Atomics on 32-bit and 64-bit words.
#pragma once

#include <anyshmem/path.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// Has the segment's agent execute `request`.
ANYSHMEM_HD std::uint64_t delegate(Call call, [[maybe_unused]] Path path, AtomicRequest request,
                                   [[maybe_unused]] Done done) {
#if !ANYSHMEM_GPU_PASS
  if (path == Path::through_gpu) return library::atomic_through_gpu(call, request, done);
  if constexpr (!ANYSHMEM_HAS_KERNELS) __builtin_unreachable();
#endif
  return queue_atomic(call, request);
}

template <AtomicOp Op, class W>
ANYSHMEM_HD W fetch_word(Call call, void* dest, int pe, W operand, W expected) {
  target::pace_reads();
  const W old = with_route(call, Access::atomic, dest, sizeof(W), pe, [&](Route remote) -> W {
    if (remote.path == Path::direct) {
      return target::fetch_atomic<Op>(reinterpret_cast<W*>(remote.address), operand, expected);
    }
    return delegate(call, remote.path, {remote.address, operand, expected, Op, sizeof(W)},
                    Done::on_return);
  });
  if (Op == AtomicOp::compare_swap && old != expected) target::give_way();
  return old;
}

template <AtomicOp Op, class W>
ANYSHMEM_HD void post_word(Call call, void* dest, int pe, W operand) {
  with_route(call, Access::atomic, dest, sizeof(W), pe, [&](Route remote) {
    if (remote.path == Path::direct) {
      return target::post_atomic<Op>(reinterpret_cast<W*>(remote.address), operand);
    }
    delegate(call, remote.path, {remote.address, operand, 0, Op, sizeof(W)}, Done::after_quiet);
  });
  target::drain_stores();
  target::yield_lane();
}

template <AtomicOp Op, class T>
ANYSHMEM_HD T fetch_atomic(Call call, T* dest, int pe, T operand, T expected = T{}) {
  using W = Word<sizeof(T)>;
  return bit_cast<T>(fetch_word<Op>(call, dest, pe, bit_cast<W>(operand), bit_cast<W>(expected)));
}

template <AtomicOp Op, class T>
ANYSHMEM_HD void post_atomic(Call call, T* dest, int pe, T operand) {
  using W = Word<sizeof(T)>;
  post_word<Op>(call, dest, pe, bit_cast<W>(operand));
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
