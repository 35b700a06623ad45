// Waits and tests on a set of this PE's own variables.
#pragma once

#include <anyshmem/path.hpp>
#include <anyshmem/statistics.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class T>
ANYSHMEM_HD bool compare(T seen, int cmp, T wanted) {
  switch (cmp) {
    case rocshmem::ROCSHMEM_CMP_EQ:
      return seen == wanted;
    case rocshmem::ROCSHMEM_CMP_NE:
      return seen != wanted;
    case rocshmem::ROCSHMEM_CMP_GT:
      return seen > wanted;
    case rocshmem::ROCSHMEM_CMP_GE:
      return seen >= wanted;
    case rocshmem::ROCSHMEM_CMP_LT:
      return seen < wanted;
    default:
      return seen <= wanted;
  }
}

// `Wanted` is T, or a pointer to one T for each variable.
template <class T, class Wanted>
struct Watch {
  using W = Word<sizeof(T)>;

  TraceSpan span;
  Call call;
  Route variables;
  std::size_t count;
  const int* left_out;
  int cmp;
  Wanted wanted;

  ANYSHMEM_HD int test_all() const {
    if (first_unmet(0) == count) return 1;
    target::give_way();
    return 0;
  }

  // A variable that has met its condition is not read again.
  ANYSHMEM_HD void wait_for_all() const {
    std::size_t next = 0;
    spin_and_serve(
        call,
        [&] {
          next = first_unmet(count == 1 ? 0 : next);
          return next == count;
        },
        [&] { return awaited(next); });
  }

  ANYSHMEM_HD int wait_within(double seconds) const {
    return spin_within(call, Deadline(seconds), [&] { return first_unmet(0) == count; })
               ? rocshmem::ROCSHMEM_SUCCESS
               : rocshmem::ROCSHMEM_TIMED_OUT;
  }

  ANYSHMEM_HD std::size_t wait_for_any() const {
    std::size_t index = SIZE_MAX;
    wait_for_some(&index, 1);
    return index;
  }

  ANYSHMEM_HD std::size_t wait_for_some(std::size_t* indices, std::size_t most = SIZE_MAX) const {
    std::size_t found = 0;
    spin_and_serve(
        call, [&] { return !scan(indices, most, found) || found != 0; },
        [&] { return awaited(0); });
    return found;
  }

  ANYSHMEM_HD std::size_t test_any() const {
    std::size_t index = SIZE_MAX;
    test_some(&index, 1);
    return index;
  }

  ANYSHMEM_HD std::size_t test_some(std::size_t* indices, std::size_t most = SIZE_MAX) const {
    std::size_t found = 0;
    scan(indices, most, found);
    if (found == 0) target::give_way();
    return found;
  }

  // For one variable. Returns the value that met the condition.
  ANYSHMEM_HD T wait_for_value() const {
    T seen{};
    spin_and_serve(
        call,
        [&] {
          seen = bit_cast<T>(target::load_acquire(readable<W>(call, variables, sizeof(T))));
          return compare<T>(seen, cmp, wanted);
        },
        [&] { return awaited(0); });
    return seen;
  }

  // Lists the variables that meet their condition. Returns whether any is watched.
  ANYSHMEM_HD bool scan(std::size_t* indices, std::size_t most, std::size_t& found) const {
    const W* words = readable<W>(call, variables, count * sizeof(T));
    bool any_watched = false;
    for (std::size_t i = 0; i < count && found < most; ++i) {
      if (!is_watched(i)) continue;
      any_watched = true;
      if (is_met(words, i)) indices[found++] = i;
    }
    return any_watched;
  }

  ANYSHMEM_HD std::size_t first_unmet(std::size_t i) const {
    const W* words = readable<W>(call, variables, count * sizeof(T));
    while (i < count && (!is_watched(i) || is_met(words, i))) ++i;
    return i;
  }

  ANYSHMEM_HD bool is_watched(std::size_t i) const {
    return left_out == nullptr || left_out[i] == 0;
  }

  ANYSHMEM_HD bool is_met(const W* words, std::size_t i) const {
    return compare<T>(bit_cast<T>(target::load_acquire(words + i)), cmp, wanted_of(i));
  }

  ANYSHMEM_HD T wanted_of([[maybe_unused]] std::size_t i) const {
    if constexpr (std::is_pointer_v<Wanted>) {
      return wanted[i];
    } else {
      return wanted;
    }
  }

  // The first variable from `i` on that is watched, of which there is one.
  ANYSHMEM_HD Awaited awaited(std::size_t i) const {
    if (count == 1) i = 0;
    while (!is_watched(i)) ++i;
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    const auto widen = [](T value) { return bit_cast<std::uint64_t>(static_cast<Wide>(value)); };
    const W* words = readable<W>(call, variables, count * sizeof(T));
    return {Awaited::variable,
            -1,
            address_of(variables.address) + i * sizeof(T),
            widen(bit_cast<T>(target::load_acquire(words + i))),
            widen(wanted_of(i)),
            static_cast<std::uint8_t>(cmp),
            !std::is_integral_v<T> ? Awaited::real
            : std::is_signed_v<T>  ? Awaited::integer
                                   : Awaited::natural};
  }
};

// A kernel may watch any memory that it can load; the host, symmetric memory.
template <class T, class Wanted>
ANYSHMEM_HD Watch<T, Wanted> watch(Call call, const T* variables, std::size_t count,
                                   const int* left_out, int cmp, Wanted wanted) {
  tally(Thread{}, Counter::wait);
  const auto own = [&]() -> Route {
    if (target::in_kernel())
      return {reinterpret_cast<char*>(const_cast<T*>(variables)), Path::direct};
    return route(call, Access::watch, variables, bytes_of<sizeof(T)>(count), target::view().my_pe);
  };
  if (ANYSHMEM_UNLIKELY(cmp < rocshmem::ROCSHMEM_CMP_EQ || cmp > rocshmem::ROCSHMEM_CMP_LE)) {
    refuse_value(call, Misuse::bad_comparison, cmp);
  }
  return {TraceSpan(call), call, own(), count, left_out, cmp, wanted};
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
