// A small message is cut into cells: 64-bit words that hold four bytes of data beside a stamp. A
// receiver that sees the stamp has the data, so neither end needs a fence.
#pragma once

#include <anyshmem/group.hpp>
#include <anyshmem/team.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The exponent of the first power of two that is at least `number`.
ANYSHMEM_HD unsigned bits_for(unsigned number) {
  return number <= 1 ? 0 : 32 - target::leading_zeros(number - 1);
}

// The part of a message that one cell holds.
template <class Byte>
struct Payload {
  Byte* start;
  int bytes;  // To the end of the message.

  ANYSHMEM_HD bool is_word() const {
    return all_of(bytes >= int{SlotLayout::kCellPayload},
                  address_of(start) % SlotLayout::kCellPayload == 0);
  }
  ANYSHMEM_HD std::uint32_t read() const {
    if (ANYSHMEM_LIKELY(is_word())) return *reinterpret_cast<const std::uint32_t*>(start);
    std::uint32_t data = 0;
    ANYSHMEM_NO_UNROLL
    for (int i = 0; i < lesser(bytes, SlotLayout::kCellPayload); ++i) {
      data |= std::uint32_t{static_cast<std::uint8_t>(start[i])} << 8 * i;
    }
    return data;
  }
  ANYSHMEM_HD void write(std::uint32_t data) const {
    if (ANYSHMEM_LIKELY(is_word())) {
      *reinterpret_cast<std::uint32_t*>(start) = data;
      return;
    }
    ANYSHMEM_NO_UNROLL
    for (int i = 0; i < lesser(bytes, SlotLayout::kCellPayload); ++i) {
      start[i] = static_cast<char>(data >> 8 * i);
    }
  }
};

// Calls `use(i, load(i))` for `Count` indices, `step` apart, or for those below `end`. Nesting puts
// every load before the first use.
template <unsigned Count, class Load, class Use>
ANYSHMEM_HD void load_then_use(unsigned i, unsigned step, unsigned end, Load load, Use use) {
  const auto value = load(i);
  if constexpr (Count > 1) {
    if (i + step < end) load_then_use<Count - 1>(i + step, step, end, load, use);
  }
  use(i, value);
}

// The cells of several messages of one size. Index i has the message in its high bits, and the cell
// in its low ones.
class Cells {
 public:
  ANYSHMEM_HD explicit Cells(unsigned bytes) : bytes_(bytes), bits_(bits_for(count())) {}

  ANYSHMEM_HD unsigned count() const {
    return (bytes_ + SlotLayout::kCellPayload - 1) / SlotLayout::kCellPayload;
  }
  ANYSHMEM_HD unsigned message(unsigned i) const { return i >> bits_; }
  ANYSHMEM_HD unsigned cell(unsigned i) const { return i & ((1U << bits_) - 1); }

  template <class Byte>
  ANYSHMEM_HD Payload<Byte> payload(unsigned i, Byte* message) const {
    const unsigned offset = cell(i) * SlotLayout::kCellPayload;
    return {message + offset, static_cast<int>(bytes_ - offset)};
  }

  // Calls `use(i, load(i))` for the caller's share. `load` is also called for the gaps between
  // messages.
  template <class Group, class Load, class Use>
  ANYSHMEM_HD void for_each(Group group, unsigned messages, Load load, Use use) const {
    constexpr unsigned in_flight = ANYSHMEM_GPU_PASS != 0 ? 4 : 1;
    const unsigned end = messages << bits_;
    ANYSHMEM_NO_UNROLL
    for (unsigned i = group.rank(); i < end; i += in_flight * group.size()) {
      load_then_use<in_flight>(i, group.size(), end, load, [&](unsigned at, auto value) {
        if (cell(at) < count()) use(at, value);
      });
    }
  }

  // Waits for the cells of each message at `first_cell(i)`, and writes its data to `dest(i)`.
  template <class Group, class FirstCell, class Dest>
  ANYSHMEM_HD void receive(Call call, Group group, unsigned messages, std::uint32_t stamp,
                           FirstCell first_cell, Dest dest) const {
    const auto poll = [&](unsigned i) { return target::load_relaxed(first_cell(i) + cell(i)); };
    for_each(group, messages, poll, [&](unsigned i, std::uint64_t word) {
      if (word >> 32 != stamp) spin_until(call, [&] { return (word = poll(i)) >> 32 == stamp; });
      payload(i, dest(i)).write(static_cast<std::uint32_t>(word));
    });
  }

 private:
  unsigned bytes_;
  unsigned bits_;
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
