// Puts, gets, atomics and contexts on the host.
#include <deque>

#include "catalogue.hpp"
#include "harness.hpp"
#include "host_context.hpp"
#include "operands.hpp"

namespace functional {
namespace {

using bench::kPeer;

template <class Move>
void transfer(Run& run, bool is_put, Move move) {
  for (const std::size_t bytes : run.sizes(1, 1)) {
    const Operands<char> data(run, is_put, bytes, bytes);
    run.time_on_host({bytes, 1}, [&](int) {
      if (run.me == 0) move(data.dest.get(), data.source.get(), bytes);
    });
    run.expect_only_on(is_put ? kPeer : 0, "data", data.dest,
                       inputs<char>(is_put ? 0 : kPeer, bytes));
  }
}

template <bool IsPut>
void on_default_context(Run& run) {
  transfer(run, IsPut, [](char* dest, const char* source, std::size_t bytes) {
    (IsPut ? rocshmem_putmem : rocshmem_getmem)(dest, source, bytes, kPeer);
    IsPut ? rocshmem_fence() : rocshmem_quiet();
  });
}

template <bool IsPut>
void on_own_context(Run& run) {
  const HostContext context;
  transfer(run, IsPut, [ctx = context.get()](char* dest, const char* source, std::size_t bytes) {
    (IsPut ? rocshmem_ctx_putmem : rocshmem_ctx_getmem)(ctx, dest, source, bytes, kPeer);
    IsPut ? rocshmem_ctx_fence(ctx) : rocshmem_ctx_quiet(ctx);
  });
}

// PE 0's `raise(word, count)` takes the peer's word from `count` to the next, and returns the old
// value.
template <class T, class Raise>
void count_up(Run& run, Raise raise) {
  const int loops = run.all_loops(sizeof(T));
  const Buffer<T> word(1);
  std::vector<T> replies;
  run.time_on_host({sizeof(T), 1}, [&](int loop) {
    if (run.me == 0) replies.push_back(raise(word.get(), loop));
  });
  run.expect("replies", replies, generate<T>(replies.size(), [](std::size_t i) { return i; }));
  run.expect_only_on(kPeer, "total", word, {loops});
}

template <class T, T (*FetchAdd)(T*, T, int)>
void fetch_add(Run& run) {
  count_up<T>(run, [](T* word, T) { return FetchAdd(word, 1, kPeer); });
}

template <class T, T (*CompareSwap)(T*, T, T, int)>
void compare_swap(Run& run) {
  count_up<T>(run, [](T* word, T count) { return CompareSwap(word, count, count + 1, kPeer); });

  const Buffer<T> word(std::vector<T>{7});
  finish_everywhere();
  const T reply = CompareSwap(word.get(), 8, 9, run.next);
  finish_everywhere();
  run.expect<T>("reply and word of a swap that must fail", {reply, word.read().front()}, {7, 7});
}

// Every PE adds twice in each loop: to PE 0's word, or to its own.
template <bool ToSelf>
void add_together(Run& run) {
  const int target = ToSelf ? run.me : 0;
  const Buffer<int> word(1);
  int least = 0;
  run.time_on_host({sizeof(int), 2}, [&](int) {
    const int reply = rocshmem_int_atomic_fetch_add(word.get(), 1, target);
    run.expect_that(reply >= least, "a reply misses this PE's earlier additions");
    least = reply + 2;
    rocshmem_int_atomic_add(word.get(), 1, target);
    rocshmem_quiet();
  });
  run.expect_only_on(target, "total", word,
                     {2 * run.all_loops(sizeof(int)) * (ToSelf ? 1 : run.pes)});
}

void add(Run& run) {
  const HostContext context;
  const Buffer<long> wide(1);
  const Buffer<int> narrow(1);
  constexpr long kHigh = 1L << 32;
  run.time_on_host({sizeof(long), 3}, [&](int) {
    if (run.me != 0) return;
    rocshmem_long_atomic_add(wide.get(), 1, kPeer);
    rocshmem_int_atomic_add(narrow.get(), -1, kPeer);
    rocshmem_ctx_long_atomic_add(context.get(), wide.get(), kHigh, kPeer);
    rocshmem_ctx_quiet(context.get());
  });
  const int loops = run.all_loops(sizeof(long));
  run.expect_only_on(kPeer, "long total", wide, {loops * (kHigh + 1)});
  run.expect_only_on(kPeer, "int total", narrow, {-loops});
}

// Contexts that live together differ, and each carries a put.
void create_contexts(Run& run) {
  const std::deque<HostContext> contexts(4);
  const Buffer<int> inbox(contexts.size());
  finish_everywhere();
  for (std::size_t i = 0; i < contexts.size(); ++i) {
    const rocshmem_ctx_t ctx = contexts[i].get();
    run.expect_that(ctx.ctx_opaque != nullptr && ctx != ROCSHMEM_CTX_DEFAULT &&
                        ctx != contexts[(i + 1) % contexts.size()].get(),
                    "a new context is null, or is another one");
    rocshmem_ctx_int_p(ctx, inbox.get() + i, input(run.me, i), run.next);
    rocshmem_ctx_quiet(ctx);
  }
  finish_everywhere();
  run.expect("data", inbox, inputs<int>(run.previous, inbox.size()));
}

}  // namespace

Family host_calls() {
  // clang-format off
  return {
      {121, "HostPutmem", "Host_Putmem", kTwoPes, on_default_context<true>},
      {122, "HostGetmem", "Host_Getmem", kTwoPes, on_default_context<false>},
      {123, "HostAmoFAdd", "Host_Amo_FAdd", kTwoPes, fetch_add<long, rocshmem_long_atomic_fetch_add>},
      {124, "HostAmoFCswap", "Host_Amo_FCswap", kTwoPes, compare_swap<long, rocshmem_long_atomic_compare_swap>},
      {125, "HostCtxPutmem", "Host_Ctx_Putmem", kTwoPes, on_own_context<true>},
      {126, "HostCtxGetmem", "Host_Ctx_Getmem", kTwoPes, on_own_context<false>},
      {127, "HostIntAmoFAdd", "Host_Int_Amo_FAdd", kTwoPes, fetch_add<int, rocshmem_int_atomic_fetch_add>},
      {128, "HostIntAmoFCswap", "Host_Int_Amo_FCswap", kTwoPes, compare_swap<int, rocshmem_int_atomic_compare_swap>},
      {131, "HostAmoAdd", "Host_Amo_Add", kTwoPes, add},
      {118, "HostCtxCreate", "Host CTX Create", kAnyPes, create_contexts},
      {129, "HostAmoAllPes", "Host_Amo_AllPes", kAnyPes, add_together<false>},
      {130, "HostAmoSelf", "Host_Amo_Self", kAnyPes, add_together<true>}};
  // clang-format on
}

}  // namespace functional
