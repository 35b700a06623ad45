// The arithmetic of reductions. Terms are combined in rank order, by one PE or by each alike, so a
// result has the same bits on every PE and in every run.
#pragma once

#include <anyshmem/execute.hpp>
#include <anyshmem/floats.hpp>
#include <anyshmem/packets.hpp>
#include <anyshmem/work.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The type in which a T is combined.
template <class T>
struct PlainArithmetic {
  using Wide = T;
  static ANYSHMEM_HD T widen(T value) { return value; }
  static ANYSHMEM_HD T narrow(T value) { return value; }
};

template <class T>
struct Arithmetic : PlainArithmetic<T> {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                "reductions take numbers");
};

template <>
struct Arithmetic<Half> {
  using Wide = float;
#if ANYSHMEM_GPU_PASS
  static ANYSHMEM_HD float widen(Half value) { return target::widen_half(value.bits); }
  static ANYSHMEM_HD Half narrow(float value) { return {target::narrow_to_half(value)}; }
#else
  static ANYSHMEM_HD float widen(Half value) { return value.widen(); }
  static ANYSHMEM_HD Half narrow(float value) { return Half::narrow(value); }
#endif
};

template <>
struct Arithmetic<BFloat16> {
  using Wide = float;
  static ANYSHMEM_HD float widen(BFloat16 value) { return value.widen(); }
  static ANYSHMEM_HD BFloat16 narrow(float value) { return BFloat16::narrow(value); }
};

// Integers wrap.
template <rocshmem::ROCSHMEM_OP Op, class T>
ANYSHMEM_HD T apply(T a, T b) {
  using namespace rocshmem;
  static_assert(Op <= ROCSHMEM_PROD || (Op <= ROCSHMEM_XOR && std::is_integral_v<T>),
                "this type has no such reduction");
  using Unsigned = Word<sizeof(T) == 8 ? 8 : 4>;
  using Number = std::conditional_t<std::is_integral_v<T>, Unsigned, T>;
  // NOLINTBEGIN(bugprone-signed-char-misuse): the bits that extend the sign are cut off again.
  const auto x = static_cast<Number>(a);
  const auto y = static_cast<Number>(b);
  // NOLINTEND(bugprone-signed-char-misuse)
  if constexpr (Op == ROCSHMEM_SUM) b = static_cast<T>(x + y);
  if constexpr (Op == ROCSHMEM_PROD) b = static_cast<T>(x * y);
  if constexpr (Op == ROCSHMEM_MIN) b = b < a ? b : a;
  if constexpr (Op == ROCSHMEM_MAX) b = a < b ? b : a;
  if constexpr (Op == ROCSHMEM_AND) b = static_cast<T>(x & y);
  if constexpr (Op == ROCSHMEM_OR) b = static_cast<T>(x | y);
  if constexpr (Op == ROCSHMEM_XOR) b = static_cast<T>(x ^ y);
  return b;
}

// `count` addresses, the k-th of which is `at(k)`.
template <class At>
struct Places {
  int count;
  At at;

  // As the terms of a reduction.
  template <class W>
  ANYSHMEM_HD W load(int k, std::ptrdiff_t offset) const {
    return read_word<Direction::get, W>(at(k) + offset);
  }
  template <class W>
  static ANYSHMEM_HD bool has_come(W /*word*/) {
    return true;
  }
  template <class W>
  static ANYSHMEM_HD W term(W word) {
    return word;
  }
};

template <class At>
ANYSHMEM_HD Places<At> places(int count, At at) {
  return {count, at};
}

// A GPU thread loads two 16-byte words of `WideTerms` terms at once, or four words of half as many
// but at least two. The default leaves a 768-thread kernel enough registers.
template <class T, rocshmem::ROCSHMEM_OP Op, int WideTerms = 2>
struct Reduction {
  using Element = T;
  using Wide = typename Arithmetic<T>::Wide;
  static constexpr unsigned kElementBytes = sizeof(T);

  // The results for one word of elements.
  template <class W>
  struct Totals {
    static constexpr unsigned kCount = sizeof(W) / kElementBytes;
    struct Elements {
      Element values[kCount];
    };

    Wide values[kCount];

    ANYSHMEM_HD void add(W word, bool is_first) {
      const auto terms = bit_cast<Elements>(word);
      ANYSHMEM_UNROLL
      for (unsigned i = 0; i < kCount; ++i) {
        const Wide term = Arithmetic<T>::widen(terms.values[i]);
        values[i] = is_first ? term : apply<Op>(values[i], term);
      }
    }
    ANYSHMEM_HD W word() const {
      Elements results;
      ANYSHMEM_UNROLL
      for (unsigned i = 0; i < kCount; ++i) results.values[i] = Arithmetic<T>::narrow(values[i]);
      return bit_cast<W>(results);
    }
  };

  // Some words of a thread's, `gap` bytes apart. With no gap they are all the first.
  template <class W, unsigned Count>
  struct Column {
    std::ptrdiff_t offset;
    std::ptrdiff_t gap;
    Totals<W> totals[Count] = {};

    // Terms `first` to `last`, at most `Most` of them. Nesting puts every load before the first
    // addition. A word is loaded again if it is the first: copying would wait for that.
    template <unsigned Most, class Terms>
    ANYSHMEM_HD bool add(Terms terms, int first, int last) {
      decltype(terms.template load<W>(0, 0)) words[Count];
      ANYSHMEM_UNROLL
      for (unsigned i = 0; i < Count; ++i)
        words[i] = terms.template load<W>(last, offset + i * gap);
      bool have_come = true;
      if constexpr (Most > 1) {
        if (last > first) have_come = add<Most - 1>(terms, first, last - 1);
      }
      ANYSHMEM_UNROLL
      for (unsigned i = 0; i < Count; ++i) {
        totals[i].add(terms.term(words[i]), last == 0);
        have_come = all_of(have_come, terms.has_come(words[i]));
      }
      return have_come;
    }

    // Returns whether every term had come.
    template <class Terms>
    ANYSHMEM_HD bool add_all(Terms terms) {
      constexpr int wide = WideTerms * 2 / Count < 2 ? 2 : WideTerms * 2 / Count;
      constexpr int narrow = WideTerms < 4 ? 4 : WideTerms;
      constexpr int in_flight = ANYSHMEM_GPU_PASS == 0       ? 1
                                : sizeof(W) == sizeof(Chunk) ? wide
                                                             : narrow;
      ANYSHMEM_NO_UNROLL
      for (int first = 0; first < terms.count; first += in_flight) {
        if (!add<in_flight>(terms, first, lesser(first + in_flight, terms.count) - 1)) return false;
      }
      return true;
    }

    template <class Terms, class Results>
    ANYSHMEM_HD void combine(Terms terms, Results results) {
      add_all(terms);
      W words[Count];
      ANYSHMEM_UNROLL
      for (unsigned i = 0; i < Count; ++i) words[i] = totals[i].word();
      ANYSHMEM_NO_UNROLL
      for (int k = 0; k < results.count; ++k) {
        char* to = results.at(k) + offset;
        ANYSHMEM_UNROLL
        for (unsigned i = 0; i < Count; ++i) {
          if (i == 0 || gap != 0) write_word<Direction::put>(to + i * gap, words[i]);
        }
      }
    }
  };

  template <class W>
  using Pair = Column<W, 2>;

  // Calls `use(pair)` for the caller's words from `start` to `end`.
  template <class W, class Group, class Use>
  static ANYSHMEM_HD void for_each_pair(Group group, std::ptrdiff_t start, std::ptrdiff_t end,
                                        Use use) {
    const unsigned row = group.size() * sizeof(W);
    ANYSHMEM_NO_UNROLL
    for (std::ptrdiff_t at = start + group.rank() * unsigned{sizeof(W)}; at < end; at += 2 * row) {
      use(Pair<W>{at, at + row < end ? row : 0});
    }
  }

  // Writes the combination of the terms to each result, which may be one of the terms. The first
  // `aligned` bytes are whole 16-byte words at every address. Does not synchronise the group.
  //
  // Four words at a time take half the trips, and more code. Narrow elements leave them no
  // registers.
  template <bool InFours = (kElementBytes >= 4 || WideTerms > 2), class Group, class Terms,
            class Results>
  ANYSHMEM_HD void combine(Group group, Terms terms, Results results, std::size_t bytes,
                           std::size_t aligned) const {
    target::untype();
    std::size_t start = 0;
    if constexpr (InFours) {
      constexpr unsigned row = Group::kLanes * sizeof(Chunk);
      const unsigned lane = group.rank() % Group::kLanes;
      const unsigned step = 4 * group.size() * sizeof(Chunk);
      ANYSHMEM_NO_UNROLL
      for (; all_of(group.size() % Group::kLanes == 0, start + step <= aligned); start += step) {
        const std::ptrdiff_t at =
            start + (4 * (group.rank() - lane) + lane) * unsigned{sizeof(Chunk)};
        Column<Chunk, 4>{at, row}.combine(terms, results);
      }
    }
    const auto combine_pair = [&](auto pair) ANYSHMEM_IN_PLACE { pair.combine(terms, results); };
    for_each_pair<Chunk>(group, start, aligned, combine_pair);
    for_each_pair<Word<sizeof(Element)>>(group, aligned, bytes, combine_pair);
    target::untype();
  }

  // Waits for the messages, and writes their combination. Does not synchronise the group.
  template <class Group, class Messages, class Describe>
  ANYSHMEM_HD void combine_messages(Call call, Group group, Messages messages, Payload<char> to,
                                    Describe describe) const {
    for_each_pair<std::uint64_t>(group, 0, to.bytes, [&](Pair<std::uint64_t> pair) {
      spin_and_serve(call, [&] { return pair.add_all(messages); }, describe);
      to.after(pair.offset).write(pair.totals[0].word());
      if (pair.gap != 0) to.after(pair.offset + pair.gap).write(pair.totals[1].word());
    });
  }
};

// The reduction for a caller's type. Types that combine alike share one, and so share its code.
template <class T, rocshmem::ROCSHMEM_OP Op>
using ReductionOf =
    Reduction<std::conditional_t<
                  std::is_same_v<T, VendorHalf>, Half,
                  std::conditional_t<std::is_same_v<T, VendorBFloat16>, BFloat16,
                                     std::conditional_t<std::is_same_v<T, long long>, long, T>>>,
              Op>;

// The same, as a value, for the library's code.
template <class Element, rocshmem::ROCSHMEM_OP Op>
ANYSHMEM_HD constexpr ReductionId id_of(Reduction<Element, Op> /*reduction*/) {
  constexpr bool compares = Op == rocshmem::ROCSHMEM_MIN || Op == rocshmem::ROCSHMEM_MAX;
  constexpr std::size_t size = sizeof(Element);
  if (std::is_integral_v<Element>) {
    // Only comparisons depend on the sign.
    const auto narrowest =
        compares && std::is_unsigned_v<Element> ? ReductionId::uint8 : ReductionId::int8;
    return {static_cast<ReductionId::Type>(narrowest + (size == 8 ? 3 : size / 2)), Op};
  }
  if (size == 2) {
    return {std::is_same_v<Element, Half> ? ReductionId::half : ReductionId::bfloat16, Op};
  }
  return {size == 4 ? ReductionId::float32 : ReductionId::float64, Op};
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
