// OpenSHMEM's puts, gets, atomics, waits, locks and ordering.
#include <anyshmem/lock.hpp>
#include <anyshmem/signal.hpp>
#include <anyshmem/strided.hpp>
#include <anyshmem/wait.hpp>
#include <random>

#include "openshmem/define.hpp"

namespace anyshmem::openshmem {
namespace {

using namespace rocshmem;

static_assert(SHMEM_CMP_EQ == ROCSHMEM_CMP_EQ && SHMEM_CMP_NE == ROCSHMEM_CMP_NE &&
              SHMEM_CMP_GT == ROCSHMEM_CMP_GT && SHMEM_CMP_GE == ROCSHMEM_CMP_GE &&
              SHMEM_CMP_LT == ROCSHMEM_CMP_LT && SHMEM_CMP_LE == ROCSHMEM_CMP_LE &&
              SHMEM_SIGNAL_SET == ROCSHMEM_SIGNAL_SET && SHMEM_SIGNAL_ADD == ROCSHMEM_SIGNAL_ADD);

template <class T>
T* writable(const volatile T* address) {
  return const_cast<T*>(address);
}

// The next four are long, so the calls of every type share them.
template <Direction Way, Done When>
[[gnu::noinline, gnu::flatten]] void move_block(const Call& call, void* dest, const void* source,
                                                std::size_t bytes, int pe) {
  transfer<Way>(call, Thread{}, dest, source, bytes, pe, When);
}

template <Direction Way, std::size_t Size, class... Arguments>
[[gnu::noinline]] void move_strided(const Call& call, void* dest, const void* source,
                                    Arguments... arguments) {
  transfer_strided<Way, Size>(call, dest, source, arguments...);
}

template <AtomicOp Op, class W>
[[gnu::noinline]] void fetch_word_into(const Call& call, void* result, void* dest, int pe,
                                       W operand, W expected) {
  fetch_atomic_into<Op>(call, result, static_cast<W*>(dest), pe, operand, expected);
}

template <AtomicOp Op, class T>
void fetch_into(const Call& call, T* result, T* dest, int pe, T operand, T expected = T{}) {
  using W = Word<sizeof(T)>;
  fetch_word_into<Op>(call, result, dest, pe, bit_cast<W>(operand), bit_cast<W>(expected));
}

// A copy that the GPU had yet to finish would not be in order with the signal.
[[gnu::noinline, gnu::flatten]] void put_and_signal(const Call& call, void* dest,
                                                    const void* source, std::size_t bytes,
                                                    Signal signal, int pe, Done done) {
  const Gathering in_one_message(call);
  const bool may_use_gpu = library::view.has_gpu && is_near(Handle{call.team}.pe(pe));
  put_signal(call, Thread{}, dest, source, bytes, signal, pe, may_use_gpu ? Done::on_return : done);
}

template <void Order(Call)>
void unless_invalid(Call call, shmem_ctx_t ctx) {
  if (ctx != SHMEM_CTX_INVALID) Order(call_on(call.name, ctx));
}

// OpenSHMEM asks that repeated calls come to every variable that meets its condition, where the
// core gives the lowest.
template <class Watch>
struct Fair {
  std::size_t wait_for_any() const { return one_from(watch.wait_for_any()); }
  std::size_t test_any() const { return one_from(watch.test_any()); }

  std::size_t one_from(std::size_t lowest) const {
    if (lowest == SIZE_MAX) return lowest;
    thread_local std::minstd_rand draw;  // NOLINT(bugprone-random-generator-seed): it only spreads.
    using W = typename Watch::W;
    const W* words = readable<W>(watch.call, watch.variables, watch.count * sizeof(W));
    for (std::size_t i = lowest + draw() % (watch.count - lowest); i < watch.count; ++i) {
      if (watch.is_watched(i) && watch.is_met(words, i)) return i;
    }
    return lowest;
  }

  Watch watch;
};

template <class Watch>
Fair(Watch) -> Fair<Watch>;

}  // namespace

ANYSHMEM_C_WAIT_CALLS
ANYSHMEM_C_CALLS_ON_LONG

// Each of these is one function. Handing its arguments on would cost more than its work.
#undef ANYSHMEM_C_INLINING
#define ANYSHMEM_C_INLINING __attribute__((flatten))
ANYSHMEM_C_RMA_CALLS
ANYSHMEM_C_ATOMIC_CALLS
ANYSHMEM_C_ORDER_CALLS

}  // namespace anyshmem::openshmem
