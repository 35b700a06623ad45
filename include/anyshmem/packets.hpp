// A small message is cut into packets: two 64-bit words, each with four bytes of data beside a
// stamp. A receiver that sees both stamps has the data, so neither end needs a fence.
#pragma once

#include <anyshmem/copy.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

using Packet = Chunk;
inline constexpr unsigned kPacketData = sizeof(std::uint64_t);

ANYSHMEM_HD Packet pack(std::uint64_t data, std::uint32_t stamp) {
  const std::uint64_t high = std::uint64_t{stamp} << 32;
  return {high | static_cast<std::uint32_t>(data), high | data >> 32};
}
ANYSHMEM_HD std::uint64_t unpack(Packet packet) {
  return packet.high << 32 | static_cast<std::uint32_t>(packet.low);
}
ANYSHMEM_HD bool has_stamp(Packet packet, std::uint32_t stamp) {
  return all_of(packet.low >> 32 == stamp, packet.high >> 32 == stamp);
}

ANYSHMEM_HD unsigned packets_in(unsigned bytes) { return (bytes + kPacketData - 1) / kPacketData; }

// The rest of a message, from one packet's data on, in any memory.
template <class Byte>
struct Payload {
  Byte* start;
  unsigned bytes;

  ANYSHMEM_HD Payload after(unsigned offset) const { return {start + offset, bytes - offset}; }
  ANYSHMEM_HD bool is_words() const { return (address_of(start) | bytes) % kPacketData == 0; }

  ANYSHMEM_HD std::uint64_t read_word() const {
    return *reinterpret_cast<const std::uint64_t*>(start);
  }
  ANYSHMEM_HD std::uint64_t read_bytes() const {
    std::uint64_t data = 0;
    ANYSHMEM_UNROLL
    for (unsigned i = 0; i < kPacketData; ++i) {
      const std::uint64_t byte = i < bytes ? static_cast<std::uint8_t>(start[i]) : 0;
      data |= byte << 8 * i;
    }
    return data;
  }
  ANYSHMEM_HD void write_bytes(std::uint64_t data) const {
    ANYSHMEM_NO_UNROLL
    for (unsigned i = 0; i < lesser(bytes, kPacketData); ++i, data >>= 8) {
      start[i] = static_cast<char>(data);
    }
  }
  ANYSHMEM_HD void write(std::uint64_t data) const {
    if (ANYSHMEM_UNLIKELY(!is_words())) return write_bytes(data);
    write_word<Direction::get>(start, data);
  }
};

// Calls `use(at, load(at))` at kBatch offsets `Step` apart, or at those below `end`. Every load
// comes before the first use, and each step is short enough to need no branch.
template <unsigned Step, class Load, class Use>
ANYSHMEM_HD void load_then_use(unsigned end, Load load, Use use) {
  if (end <= Step) return use(0, load(0));
  decltype(load(0)) values[kBatch] = {};
  ANYSHMEM_UNROLL
  for (unsigned i = 0; i < kBatch; ++i) {
    if (i * Step < end) values[i] = load(i * Step);
  }
  ANYSHMEM_UNROLL
  for (unsigned i = 0; i < kBatch; ++i) {
    if (i * Step < end) use(i * Step, values[i]);
  }
}

// A group shares messages out as `copy` does its words: a thread takes a column of a tile.
template <class Group>
struct Columns {
  static constexpr unsigned kRow = Group::kLanes * kPacketData;
  static constexpr unsigned kTile = kBatch * kRow;

  // Calls `use(message, offset)` for the caller's columns, in `messages` of `bytes` each.
  template <class Use>
  static ANYSHMEM_HD void for_each(Group group, unsigned messages, unsigned bytes, Use use) {
    const unsigned tiles = (bytes + kTile - 1) / kTile;
    const unsigned bits = bits_for(bytes <= kRow ? packets_in(bytes) : tiles * Group::kLanes);
    ANYSHMEM_NO_UNROLL
    for (unsigned i = group.rank(); i < messages << bits; i += group.size()) {
      const unsigned column = i & ((1U << bits) - 1);
      const unsigned offset = column / Group::kLanes * kTile + column % Group::kLanes * kPacketData;
      if (offset < bytes) use(i >> bits, offset);
    }
  }

  static ANYSHMEM_HD void send(Packet* to, Payload<const char> from, std::uint32_t stamp) {
    const auto use = [&](unsigned at, std::uint64_t data) {
      target::store_halves(to + at / kPacketData, pack(data, stamp));
    };
    if (ANYSHMEM_LIKELY(from.is_words())) {
      return load_then_use<kRow>(
          from.bytes, [&](unsigned at) { return from.after(at).read_word(); }, use);
    }
    ANYSHMEM_NO_UNROLL
    for (unsigned at = 0; at < lesser(from.bytes, kTile); at += kRow) {
      use(at, from.after(at).read_bytes());
    }
  }

  // For the sender's own copy, which needs no packets.
  static ANYSHMEM_HD void keep(char* to, Payload<const char> from) {
    if (to == from.start) return;
    if (ANYSHMEM_LIKELY(all_of(from.is_words(), address_of(to) % kPacketData == 0))) {
      return load_then_use<kRow>(
          from.bytes, [&](unsigned at) { return from.after(at).read_word(); },
          [&](unsigned at, std::uint64_t data) { write_word<Direction::get>(to + at, data); });
    }
    ANYSHMEM_NO_UNROLL
    for (unsigned at = 0; at < lesser(from.bytes, kTile); at += kRow) {
      Payload<char>{to, from.bytes}.after(at).write_bytes(from.after(at).read_bytes());
    }
  }

  // Takes the packets that have come, and returns whether that was all.
  static ANYSHMEM_HD bool receive(Payload<char> to, const Packet* from, std::uint32_t stamp) {
    bool is_whole = true;
    const auto load = [&](unsigned at) { return target::load_halves(from + at / kPacketData); };
    if (ANYSHMEM_LIKELY(to.is_words())) {
      load_then_use<kRow>(to.bytes, load, [&](unsigned at, Packet packet) {
        const bool has_come = has_stamp(packet, stamp);
        is_whole &= has_come;
        if (has_come) write_word<Direction::get>(to.start + at, unpack(packet));
      });
      return is_whole;
    }
    ANYSHMEM_NO_UNROLL
    for (unsigned at = 0; at < lesser(to.bytes, kTile); at += kRow) {
      const Packet packet = load(at);
      if (!has_stamp(packet, stamp)) return false;
      to.after(at).write_bytes(unpack(packet));
    }
    return true;
  }
};

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
