// What Triton kernels link with. Every thread of a program makes each call, with the same
// arguments. Parameters and results are all 64 bits wide, which wrap_ptx.py relies on.
//
// None of it may use static shared memory, which would move Triton's own off its alignment.
#include <rocshmem/rocshmem.hpp>

#include "../team_number.hpp"

namespace {

using namespace rocshmem;
using Number = std::int64_t;

// After what every thread has done so far, and before what any does next.
template <class Work>
ANYSHMEM_D Number once(Work work) {
  const anyshmem::WorkGroup program;
  program.sync();
  if (program.rank() == 0) work();
  program.sync();
  return 0;
}

}  // namespace

#define ANYSHMEM_TRITON(name) extern "C" __device__ Number anyshmem_triton_##name

ANYSHMEM_TRITON(my_pe)() { return rocshmem_my_pe(); }
ANYSHMEM_TRITON(n_pes)() { return rocshmem_n_pes(); }

ANYSHMEM_TRITON(peer_pointer)(const void* address, Number pe) {
  return anyshmem::address_of(rocshmem_ptr(address, pe));
}

ANYSHMEM_TRITON(put)(void* dest, const void* source, Number bytes, Number pe) {
  rocshmem_putmem_wg(dest, source, bytes, pe);
  return 0;
}

ANYSHMEM_TRITON(get)(void* dest, const void* source, Number bytes, Number pe) {
  rocshmem_getmem_wg(dest, source, bytes, pe);
  return 0;
}

ANYSHMEM_TRITON(put_signal)(void* dest, const void* source, Number bytes, std::uint64_t* signal,
                            Number value, Number op, Number pe) {
  rocshmem_putmem_signal_wg(dest, source, bytes, signal, value, op, pe);
  return 0;
}

ANYSHMEM_TRITON(signal)(std::uint64_t* signal, Number value, Number op, Number pe) {
  return once([=] { rocshmem_putmem_signal(nullptr, nullptr, 0, signal, value, op, pe); });
}

ANYSHMEM_TRITON(wait_until)(std::uint64_t* signal, Number cmp, Number value) {
  return once([=] { rocshmem_signal_wait_until(signal, cmp, value); });
}

ANYSHMEM_TRITON(fence)() {
  return once([] { rocshmem_fence(); });
}

ANYSHMEM_TRITON(quiet)() {
  return once([] { rocshmem_quiet(); });
}

ANYSHMEM_TRITON(barrier)(Number team) {
  rocshmem_ctx_barrier_wg(ROCSHMEM_CTX_DEFAULT, anyshmem::python::team_of_number(team));
  return 0;
}
