// Atomics from PE 0's threads, which contend for a new word on PE 1 in each loop.
#include <map>
#include <type_traits>

#include "kernel.hpp"

namespace functional {
namespace {

enum class Op { read, set, compare_swap, increment, add, bit_and, bit_or, bit_xor };

struct Atomic {
  Op op;
  bool fetches;
};

// Each overload of `issue` makes the call, and returns its reply if it has one.
#define CALL(TN, name, ...) rocshmem_ctx_##TN##_atomic_##name(ctx, word, __VA_ARGS__)
#define EITHER(TN, fetching, posted, ...) \
  atomic.fetches ? CALL(TN, fetching, __VA_ARGS__) : (CALL(TN, posted, __VA_ARGS__), 0)

#define ARITHMETIC(TN, T)                                                            \
  __device__ T issue(Atomic atomic, rocshmem_ctx_t ctx, T* word, T first, T value) { \
    if (atomic.op == Op::read) return CALL(TN, fetch, kPeer);                        \
    if (atomic.op == Op::set) return EITHER(TN, swap, set, value, kPeer);            \
    if (atomic.op == Op::increment) return EITHER(TN, fetch_inc, inc, kPeer);        \
    if (atomic.op == Op::add) return EITHER(TN, fetch_add, add, value, kPeer);       \
    return CALL(TN, compare_swap, first, value, kPeer);                              \
  }
#define BITWISE(TN, T)                                                                   \
  __device__ T issue(Atomic atomic, rocshmem_ctx_t ctx, T* word, T /*first*/, T value) { \
    if (atomic.op == Op::bit_and) return EITHER(TN, fetch_and, and, value, kPeer);       \
    if (atomic.op == Op::bit_or) return EITHER(TN, fetch_or, or, value, kPeer);          \
    return EITHER(TN, fetch_xor, xor, value, kPeer);                                     \
  }

ARITHMETIC(longlong, long long)
ARITHMETIC(long, long)
ARITHMETIC(int, int)
BITWISE(ulonglong, unsigned long long)
BITWISE(ulong, unsigned long)
BITWISE(uint, unsigned)

#undef BITWISE
#undef ARITHMETIC
#undef EITHER
#undef CALL

// The model works on 64 bits, of which a word keeps the low `bits`.
using Value = std::uint64_t;

__host__ __device__ Value first_value(std::size_t word) { return bench::pattern(kPeer, 8 * word); }

// Operations are numbered by loop, then by thread. And and or change one bit of every four, so
// that their result shows the rest untouched.
__host__ __device__ Value operand(Op op, std::size_t number, unsigned bits) {
  const Value bit = Value{1} << 4 * number % bits;
  return op == Op::bit_and ? ~bit : op == Op::bit_or ? bit : bench::pattern(0, 8 * number);
}

template <class T>
struct Atomics {
  Atomic atomic;
  std::size_t contenders;
  T* words;
  T* replies;

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    const Issuer thread(Scope::thread);
    const std::size_t number = loop * thread.count + thread.index;
    const std::size_t word = number / contenders;
    const T reply = issue(atomic, ctx, words + word, static_cast<T>(first_value(word)),
                          static_cast<T>(operand(atomic.op, number, 8 * sizeof(T))));
    if (atomic.fetches) replies[number] = reply;
  }
};

// What happened to one word.
struct History {
  Atomic atomic;
  unsigned bits;
  std::size_t word;
  std::size_t contenders;

  Value kept(Value value) const { return value & ~Value{0} >> (64 - bits); }
  Value first() const { return kept(first_value(word)); }

  Value after(std::size_t contender, Value old) const {
    const Value value = kept(operand(atomic.op, word * contenders + contender, bits));
    // clang-format off
    switch (atomic.op) {
      case Op::read: return old;
      case Op::set: return value;
      case Op::compare_swap: return old == first() ? value : old;
      case Op::increment: return kept(old + 1);
      case Op::add: return kept(old + value);
      case Op::bit_and: return old & value;
      case Op::bit_or: return old | value;
      default: return old ^ value;
    }
    // clang-format on
  }

  // Without replies: one set or swap has won, or the others have all had their effect.
  bool can_end_with(Value last) const {
    const bool one_wins = atomic.op == Op::set || atomic.op == Op::compare_swap;
    Value all = first();
    for (std::size_t i = 0; i < contenders; ++i) {
      if (one_wins && after(i, first()) == last) return true;
      all = after(i, all);
    }
    return !one_wins && all == last;
  }

  // Each operation is an edge from its reply to the value that it left. Some order explains them
  // all if they form a trail from the first value to the last, which by Euler they do if they are
  // connected and every value is left as often as it is reached.
  bool has_an_order(const Value* replies, Value last) const {
    std::multimap<Value, Value> edges;
    std::vector<Value> left{last};
    std::vector<Value> reached{first()};
    for (std::size_t i = 0; i < contenders; ++i) {
      left.push_back(replies[i]);
      reached.push_back(after(i, replies[i]));
      edges.emplace(left.back(), reached.back());
    }
    for (std::vector<Value> open{first()}; !open.empty();) {
      const auto [begin, end] = edges.equal_range(open.back());
      open.pop_back();
      for (auto edge = begin; edge != end; edge = edges.erase(edge)) open.push_back(edge->second);
    }
    std::sort(left.begin(), left.end());
    std::sort(reached.begin(), reached.end());
    return edges.empty() && left == reached;
  }
};

template <class T>
std::vector<Value> observe(const Run& run, const Buffer<T>& buffer) {
  const std::vector<T> values = run.observe(buffer.read());
  return generate<Value>(values.size(),
                         [&](std::size_t i) { return std::make_unsigned_t<T>(values[i]); });
}

template <class T>
void contend(Run& run, Atomic atomic) {
  const std::size_t threads = count_issuers(run, Scope::thread);
  const std::size_t contenders = run.options.atomic_word_per_group ? run.options.threads : threads;
  const Buffer<T> replies(run.all_loops(sizeof(T)) * threads);
  const Buffer<T> words(generate<T>(replies.size() / contenders, first_value));
  time_kernel(run, {sizeof(T), threads}, Atomics<T>{atomic, contenders, words.get(), replies.get()},
              kOnPeZero);
  if (run.me != 0 || !run.options.verify) return;

  rocshmem_getmem(words.get(), words.get(), words.size() * sizeof(T), kPeer);
  const std::vector<Value> last = observe(run, words);
  const std::vector<Value> fetched = observe(run, replies);
  for (std::size_t word = 0; word < last.size(); ++word) {
    const History history{atomic, 8 * sizeof(T), word, contenders};
    run.expect_that(atomic.fetches ? history.has_an_order(&fetched[word * contenders], last[word])
                                   : history.can_end_with(last[word]),
                    "no order of the operations explains word " + std::to_string(word));
  }
}

template <Op O, bool Fetches>
void each_type(Run& run) {
  if constexpr (O == Op::bit_and || O == Op::bit_or || O == Op::bit_xor) {
    contend<unsigned long long>(run, {O, Fetches});
    contend<unsigned long>(run, {O, Fetches});
    contend<unsigned>(run, {O, Fetches});
  } else {
    contend<long long>(run, {O, Fetches});
    contend<long>(run, {O, Fetches});
    contend<int>(run, {O, Fetches});
  }
}

}  // namespace

Family atomics() {
  constexpr bool fetching = true, posted = false;
  // clang-format off
  return {
      {4, "AMO_FAdd", "AMO Fetch_Add", kTwoPes, each_type<Op::add, fetching>},
      {5, "AMO_FInc", "AMO Fetch_Inc", kTwoPes, each_type<Op::increment, fetching>},
      {6, "AMO_Fetch", "AMO Fetch", kTwoPes, each_type<Op::read, fetching>},
      {7, "AMO_FCswap", "AMO Fetch_CSWAP", kTwoPes, each_type<Op::compare_swap, fetching>},
      {8, "AMO_Add", "AMO Add", kTwoPes, each_type<Op::add, posted>},
      {9, "AMO_Inc", "AMO Inc", kTwoPes, each_type<Op::increment, posted>},
      {10, "AMO_Cswap", "AMO CSWAP", kTwoPes, each_type<Op::compare_swap, posted>},
      {40, "AMO_Set", "AMO Set", kTwoPes, each_type<Op::set, posted>},
      {41, "AMO_Swap", "AMO Swap", kTwoPes, each_type<Op::set, fetching>},
      {42, "AMO_FetchAnd", "AMO Fetch And", kTwoPes, each_type<Op::bit_and, fetching>},
      {43, "AMO_FetchOr", "AMO Fetch Or", kTwoPes, each_type<Op::bit_or, fetching>},
      {44, "AMO_FetchXor", "AMO Fetch Xor", kTwoPes, each_type<Op::bit_xor, fetching>},
      {45, "AMO_And", "AMO And", kTwoPes, each_type<Op::bit_and, posted>},
      {46, "AMO_Or", "AMO Or", kTwoPes, each_type<Op::bit_or, posted>},
      {47, "AMO_Xor", "AMO Xor", kTwoPes, each_type<Op::bit_xor, posted>}};
  // clang-format on
}

}  // namespace functional
