// Work that inline code hands to another agent: the library, its service thread or its kernel.
#pragma once

#include <anyshmem/standard.hpp>

namespace anyshmem {

// The public function being served.
struct Call {
  const char* name;
  std::uint64_t team = 0;  // Whose ranks its `pe` arguments are: a handle, or 0 for the world.
};

// When an operation's local buffer, or a posted atomic, is done with.
enum class Done { on_return, after_quiet };

enum class AtomicOp : std::uint32_t { read, swap, compare_swap, add, bit_and, bit_or, bit_xor };

struct AtomicRequest {
  void* address;  // The target's copy.
  std::uint64_t operand;
  std::uint64_t expected;
  AtomicOp op;
  std::uint32_t bytes;
};

// `count` steps, of so many bytes at each end of a copy.
struct Axis {
  std::size_t count;
  std::ptrdiff_t to;
  std::ptrdiff_t from;
};

struct Signal {
  std::uint64_t* address;
  std::uint64_t value;
  int op;
};

struct Misuse {
  enum Kind : std::uint32_t {
    none,
    unreachable,  // The library works out which of init, `pe` and the range is at fault.
    misaligned,
    null_buffer,
    bad_comparison,
    bad_signal_op,
    bad_context,
    bad_team,
    bad_root,
    bad_count,
    bad_stride,
    null_dest,
    null_source,
    overlap,
    too_much_sent,
    split_barrier  // Only the CPU target can tell.
  };

  Kind kind;
  int pe;
  std::uint64_t value;  // The address or argument at fault.
  std::uint64_t bytes;
};

inline constexpr std::uint64_t kQueueSlots = 1024;

struct alignas(64) QueueSlot {
  enum Kind : std::uint32_t { atomic, report };

  std::uint64_t sent;      // Ticket + 1, once the request is whole.
  std::uint64_t answered;  // Ticket + 1, once `reply` is there.
  std::uint64_t reply;
  Kind kind;
  union {
    AtomicRequest request;
    Misuse misuse;
  };
  std::uint64_t team;  // With `call`, for reports only.
  char call[64];
};

// What the service thread reads, in pinned host memory. Kernels only load and store it: their
// atomics do not hold there.
struct Mailbox {
  QueueSlot slots[kQueueSlots];
  std::uint32_t long_wait;  // Set again and again by a wait that has lasted about half a second.
};

// In GPU memory, so that the threads held back by a full queue do not poll across the bus.
struct QueueTurns {
  std::uint64_t next_ticket;
  std::uint64_t laps[kQueueSlots];  // How many requests each slot has finished.
};

}  // namespace anyshmem
