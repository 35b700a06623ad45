// Puts with a signal. The data lands first, and a group signals once, even when it sends no data.
// Every put has a `ctx_` twin.
#pragma once

#include <anyshmem/names.hpp>
#include <anyshmem/signal.hpp>
#include <anyshmem/wait.hpp>

#define ANYSHMEM_PUT_SIGNAL(form, where, Group, name, done, T, size)                      \
  ANYSHMEM_DEFINE(                                                                        \
      form, where, void, name,                                                            \
      (T * dest, const T* source, std::size_t nelems, std::uint64_t* sig_addr,            \
       std::uint64_t signal, int sig_op, int pe),                                         \
      put_signal(call, anyshmem::Group{}, dest, source, anyshmem::bytes_of<size>(nelems), \
                 {sig_addr, signal, sig_op}, pe, anyshmem::Done::done))
#define ANYSHMEM_PUT_SIGNAL_SCOPES(form, name, done, T, size)    \
  ANYSHMEM_PUT_SIGNAL(form, D, Thread, name, done, T, size)      \
  ANYSHMEM_PUT_SIGNAL(form, D, Wave, name##_wave, done, T, size) \
  ANYSHMEM_PUT_SIGNAL(form, D, WorkGroup, name##_wg, done, T, size)
#define ANYSHMEM_PUT_SIGNALS(form, stem, T, size)                     \
  ANYSHMEM_PUT_SIGNAL_SCOPES(form, stem##_signal, on_return, T, size) \
  ANYSHMEM_PUT_SIGNAL_SCOPES(form, stem##_signal_nbi, after_quiet, T, size)
#define ANYSHMEM_TYPED_PUT_SIGNALS(form, TN, T) \
  ANYSHMEM_PUT_SIGNALS(form, TN##put, T, anyshmem::kSizeOf<T>)
#define ANYSHMEM_SIZED_PUT_SIGNALS(bits)                                               \
  ANYSHMEM_PUT_SIGNAL(NAMED, D, Thread, put##bits##_signal, on_return, void, bits / 8) \
  ANYSHMEM_PUT_SIGNAL(NAMED, D, Thread, put##bits##_signal_nbi, after_quiet, void, bits / 8)

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

// Returns the value that met the condition, and acquires.
ANYSHMEM_DEFINE_ONE(NAMED, HD, std::uint64_t, signal_wait_until,
                    (std::uint64_t* sig_addr, int cmp, std::uint64_t value),
                    watch(call, sig_addr, 1, nullptr, cmp, value).wait_for_value())

#if ANYSHMEM_HAS_KERNELS
ANYSHMEM_PUT_SIGNALS(NAMED, putmem, void, 1)
ANYSHMEM_SIZES(ANYSHMEM_SIZED_PUT_SIGNALS)
ANYSHMEM_RMA_TYPES(ANYSHMEM_TYPED_PUT_SIGNALS)

// Reads this PE's signal word and acquires. Every thread of a group gets the same value.
ANYSHMEM_PUBLIC_D std::uint64_t rocshmem_signal_fetch(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::Thread{}, sig_addr);
}
ANYSHMEM_PUBLIC_D std::uint64_t rocshmem_signal_fetch_wave(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::Wave{}, sig_addr);
}
ANYSHMEM_PUBLIC_D std::uint64_t rocshmem_signal_fetch_wg(const std::uint64_t* sig_addr) {
  return anyshmem::fetch_signal(anyshmem::WorkGroup{}, sig_addr);
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_SIZED_PUT_SIGNALS
#undef ANYSHMEM_TYPED_PUT_SIGNALS
#undef ANYSHMEM_PUT_SIGNALS
#undef ANYSHMEM_PUT_SIGNAL_SCOPES
#undef ANYSHMEM_PUT_SIGNAL
