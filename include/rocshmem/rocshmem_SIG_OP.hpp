// Puts with a signal, in kernels. The data lands first, and a group signals once, even when it
// sends no data. Every put has a `ctx_` twin.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/signal.hpp>

#if ANYSHMEM_HAS_KERNELS

#define ANYSHMEM_PUT_SIGNAL(Group, name, T, size)                                          \
  ANYSHMEM_DEFINE(ANYSHMEM_D, void, name,                                                  \
                  (T * dest, const T* source, std::size_t nelems, std::uint64_t* sig_addr, \
                   std::uint64_t signal, int sig_op, int pe),                              \
                  put_signal(call, anyshmem::Group{}, dest, source,                        \
                             anyshmem::bytes_of<size>(nelems), {sig_addr, signal, sig_op}, pe))
#define ANYSHMEM_PUT_SIGNAL_SCOPES(name, T, size) \
  ANYSHMEM_PUT_SIGNAL(Thread, name, T, size)      \
  ANYSHMEM_PUT_SIGNAL(Wave, name##_wave, T, size) \
  ANYSHMEM_PUT_SIGNAL(WorkGroup, name##_wg, T, size)
#define ANYSHMEM_TYPED_PUT_SIGNALS(TN, T)                   \
  ANYSHMEM_PUT_SIGNAL_SCOPES(TN##_put_signal, T, sizeof(T)) \
  ANYSHMEM_PUT_SIGNAL_SCOPES(TN##_put_signal_nbi, T, sizeof(T))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_PUT_SIGNAL_SCOPES(putmem_signal, void, 1)
ANYSHMEM_PUT_SIGNAL_SCOPES(putmem_signal_nbi, void, 1)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_PUT_SIGNALS)

// Reads this PE's signal word and acquires. Every thread of a group gets the same value.
ANYSHMEM_D std::uint64_t rocshmem_signal_fetch(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::Thread{}, sig_addr);
}
ANYSHMEM_D std::uint64_t rocshmem_signal_fetch_wave(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::Wave{}, sig_addr);
}
ANYSHMEM_D std::uint64_t rocshmem_signal_fetch_wg(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::WorkGroup{}, sig_addr);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_TYPED_PUT_SIGNALS
#undef ANYSHMEM_PUT_SIGNAL_SCOPES
#undef ANYSHMEM_PUT_SIGNAL
#endif
