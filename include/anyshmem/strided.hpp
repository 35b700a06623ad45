// A group copies words that lie in rows and columns.
#pragma once

#include <anyshmem/rma.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// A thread's share of a column: every `step`-th word of the `length` that follow, from the first.
struct Share {
  std::size_t length;
  unsigned step;
  std::ptrdiff_t to;  // From one of its words to the next.
  std::ptrdiff_t from;
};

// Neighbouring threads take neighbouring columns, and go on to other rows if there are too few.
// Calls `use(to, from, share)` with each of the caller's columns.
template <class Group, class Use>
ANYSHMEM_HD void for_each_column(Group group, char* to, const char* from, Axis columns, Axis rows,
                                 Use use) {
  const auto across = static_cast<unsigned>(lesser(columns.count, group.size()));
  unsigned down = group.size() >> bits_for(across);
  unsigned row = group.rank() >> bits_for(across);
  // A division takes a GPU a fifth as long as a trip to memory.
  if ((across & (across - 1)) != 0) down = group.size() / across, row = group.rank() / across;
  if (row >= lesser(rows.count, down)) return;
  const Share mine{rows.count - row, down, rows.to * down, rows.from * down};
  to += row * rows.to;
  from += row * rows.from;
  ANYSHMEM_NO_UNROLL
  for (std::size_t column = group.rank() - row * across; column < columns.count; column += across) {
    const auto steps = static_cast<std::ptrdiff_t>(column);
    use(to + steps * columns.to, from + steps * columns.from, mine);
  }
}

// Moves the first `Count` words of a share: all, or those within `length`. Nesting puts every load
// before the first store.
template <Direction Way, class W, unsigned Count, bool All>
ANYSHMEM_HD void move_down(char* to, const char* from, Share share, unsigned length) {
  const W word = read_word<Way, W>(from);
  if constexpr (Count > 1) {
    if (All || length > share.step) {
      move_down<Way, W, Count - 1, All>(to + share.to, from + share.from, share,
                                        length - share.step);
    }
  }
  write_word<Way>(to, word);
}

// Each word in flight has addresses of its own, so within other loops there is room for fewer than
// in `copy`.
inline constexpr unsigned kPlaneBatch = kBatch / 2;

// Does not synchronise the group. Neither count is zero.
template <Direction Way, class W, unsigned Batch = kPlaneBatch, class Group>
ANYSHMEM_HD void copy_plane(Group group, char* to, const char* from, Axis columns, Axis rows) {
  target::untype(to, from);
  for_each_column(group, to, from, columns, rows, [](char* to, const char* from, Share mine) {
    const unsigned reach = Batch * mine.step;
    ANYSHMEM_NO_UNROLL
    for (std::size_t done = 0; done < mine.length; done += reach) {
      const std::size_t left = mine.length - done;
      // A wave alone has no others to hide the tests behind.
      if (std::is_same_v<Group, Wave> && Batch == kBatch && left > reach - mine.step) {
        move_down<Way, W, Batch, true>(to, from, mine, 0);
      } else {
        move_down<Way, W, Batch, false>(to, from, mine, lesser(left, reach));
      }
      to += Batch * mine.to;
      from += Batch * mine.from;
    }
  });
  target::untype(to, from);
}

// One row of `elements`, each of `size` bytes and a whole number of elements from the next.
template <Direction Way, class Group>
ANYSHMEM_HD void copy_elements(Group group, char* to, const char* from, Axis elements,
                               unsigned size) {
  const unsigned width = lesser(width_dividing(address_of(to) | address_of(from) | size), 8);
  with_word<8>(width, [&](auto word) {
    copy_plane<Way, decltype(word)>(group, to, from, {size / width, width, width}, elements);
  });
}

// The bytes from the first of `count` elements to the end of the last. It saturates.
ANYSHMEM_HD std::size_t span_of(std::size_t count, std::size_t stride, std::size_t size) {
  constexpr std::size_t most = PTRDIFF_MAX;
  if (count == 0) return 0;
  const bool may_overflow = (count | stride) >> 29 != 0;
  return may_overflow && count - 1 > (most / size - 1) / stride ? most
                                                                : ((count - 1) * stride + 1) * size;
}

// Strides count elements.
template <Direction Way, unsigned Size>
ANYSHMEM_HD void transfer_strided(Call call, void* dest, const void* source,
                                  std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
                                  std::size_t count, int pe) {
  constexpr bool is_put = Way == Direction::put;
  const TraceSpan span(call);
  if (const auto least = lesser(dest_stride, source_stride); ANYSHMEM_UNLIKELY(least < 1)) {
    refuse(call, {Misuse::bad_stride, 0, static_cast<std::uint64_t>(least), 0});
  }
#if !ANYSHMEM_GPU_PASS
  if (dest_stride == 1 && source_stride == 1)
    return transfer<Way>(call, Thread{}, dest, source, bytes_of<Size>(count), pe, Done::on_return);
#endif
  const Route remote = route(call, Access::buffer, is_put ? dest : source,
                             span_of(count, is_put ? dest_stride : source_stride, Size), pe);
  if (count == 0) return;
  tally(Thread{}, is_put ? Counter::put : Counter::get, count * Size);
  char* to = is_put ? remote.address : static_cast<char*>(dest);
  const char* from = is_put ? static_cast<const char*>(source) : remote.address;
  // Unsigned, since the stride of a single element may be any number.
  const auto in_bytes = [](std::size_t stride) {
    return static_cast<std::ptrdiff_t>(stride * Size);
  };
  const Axis elements{count, in_bytes(dest_stride), in_bytes(source_stride)};
#if !ANYSHMEM_GPU_PASS
  if (ANYSHMEM_UNLIKELY((is_put ? source : dest) == nullptr)) {
    refuse(call, {Misuse::null_buffer, pe, 0, count * Size});
  }
  if (remote.path == Path::through_gpu) {
    return library::copy_elements_through_gpu(call, to, from, elements, Size);
  }
#endif
  if (ANYSHMEM_UNLIKELY(remote.path == Path::network)) {
    return transfer_far<Way>(call, Thread{}, {to, from, Size, elements}, Done::on_return);
  }
  copy_elements<Way>(Thread{}, to, from, elements, Size);
  if (is_put) target::drain_stores();
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
