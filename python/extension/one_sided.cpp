// Puts, gets, atomics, waits and their ordering, from the host.
#include <rocshmem/rocshmem.hpp>

#include "binding.hpp"

namespace anyshmem::python {
namespace {

// A copy of this size takes a few microseconds, which is worth giving the GIL away for.
constexpr std::size_t kLongCopy = std::size_t{1} << 16;

void define_transfer(nb::module_& module, const char* name,
                     void (*transfer)(void*, const void*, std::size_t, int), const char* doc) {
  const auto call = [transfer](Address dest, Address source, std::size_t bytes, int pe) {
    const Entry entry(bytes < kLongCopy ? Pace::one_sided : Pace::blocking);
    transfer(pointer_to(dest), pointer_to(source), bytes, pe);
  };
  module.def(name, call, "dest"_a, "source"_a, "nelems"_a, "pe"_a, doc);
}

// The host has no such call. A bad signal must be refused before the data goes.
void put_with_signal(void* dest, const void* source, std::size_t bytes, std::uint64_t* signal,
                     std::uint64_t value, int op, int pe) {
  const Call call{"put_signal"};
  route(call, Access::atomic, signal, sizeof *signal, pe);
  check_signal_op(call, op);
  const Gathering in_one_message(call);
  transfer<Direction::put>(call, Thread{}, dest, source, bytes, pe, Done::on_return);
  fence(call);
  send_signal(call, {signal, value, op}, pe);
}

}  // namespace

// The library's lists end with the generic name, which Python cannot have.
#define ANYSHMEM_GENERIC(...)
#define ANYSHMEM_NAMED(pace, function, ...) \
  define(module, #function, Pace::pace, function, __VA_ARGS__);
#define ANYSHMEM_WITH_VALUE(form, function) \
  ANYSHMEM_##form(one_sided, function, "dest"_a, "value"_a, "pe"_a)

// clang-format off
#define ANYSHMEM_EXTENDED(form, TN, T)                                             \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##g, "source"_a, "pe"_a)                 \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##atomic_fetch, "source"_a, "pe"_a)      \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##test, "ivar"_a, "cmp"_a, "val"_a)      \
  ANYSHMEM_##form(blocking, rocshmem_##TN##wait_until, "ivar"_a, "cmp"_a, "val"_a) \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##p)                                      \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_set)                             \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_swap)

#define ANYSHMEM_STANDARD(form, TN, T)                                                          \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##atomic_compare_swap, "dest"_a, "cond"_a, "value"_a, \
                  "pe"_a)                                                                       \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##atomic_fetch_inc, "dest"_a, "pe"_a)                 \
  ANYSHMEM_##form(one_sided, rocshmem_##TN##atomic_inc, "dest"_a, "pe"_a)                       \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_fetch_add)                                    \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_add)

#define ANYSHMEM_BITWISE(form, TN, T)                        \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_fetch_and) \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_fetch_or)  \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_fetch_xor) \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_and)       \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_or)        \
  ANYSHMEM_WITH_VALUE(form, rocshmem_##TN##atomic_xor)
// clang-format on

void define_one_sided(nb::module_& module) {
  define_transfer(module, "rocshmem_putmem", rocshmem_putmem,
                  "Copies bytes to `pe`. They have arrived after a quiet or a barrier.");
  define_transfer(module, "rocshmem_getmem", rocshmem_getmem, "Copies bytes from `pe`.");
  define_transfer(module, "rocshmem_putmem_nbi", rocshmem_putmem_nbi,
                  "Starts a put. `source` must last, unchanged, until a quiet.");
  define_transfer(module, "rocshmem_getmem_nbi", rocshmem_getmem_nbi,
                  "Starts a get. `dest` must last until a quiet, and then has the bytes.");
  define(module, "_putmem_signal", Pace::blocking, put_with_signal);
  define(module, ANYSHMEM_WITH_NAME(one_sided, rocshmem_fence),
         "Earlier puts and atomics reach each PE before later ones.");
  define(module, ANYSHMEM_WITH_NAME(one_sided, rocshmem_quiet), "Completes earlier operations.");
  define(module, ANYSHMEM_WITH_NAME(blocking, rocshmem_signal_wait_until), "sig_addr"_a, "cmp"_a,
         "value"_a, "Returns the value that met the condition.");

  ANYSHMEM_AMO_EXTENDED_TYPES(ANYSHMEM_EXTENDED)
  ANYSHMEM_AMO_STANDARD_TYPES(ANYSHMEM_STANDARD)
  ANYSHMEM_AMO_BITWISE_TYPES(ANYSHMEM_BITWISE)
}

}  // namespace anyshmem::python
