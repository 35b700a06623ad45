// Work that inline code hands to another agent: the library, its service thread or its kernel.
#pragma once

#include <anyshmem/standard.hpp>

namespace anyshmem {

inline constexpr std::uint64_t kEveryContext = 0;
inline constexpr std::uint64_t kDefaultContext = 1;

// The public function being served.
struct Call {
  const char* name;
  std::uint64_t team = 0;  // Whose ranks its `pe` arguments are: a handle, or 0 for the world.
  std::uint64_t context = kDefaultContext;
};

// When an operation's local buffer, or a posted atomic, is done with.
enum class Done { on_return, after_quiet };

enum class AtomicOp : std::uint32_t { read, swap, compare_swap, add, bit_and, bit_or, bit_xor };

struct AtomicRequest {
  void* address;  // The target's copy, which may be far.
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

// Rows of `run` bytes, between the caller's memory and a far address.
struct FarTransfer {
  char* to;
  const char* from;
  std::size_t run;
  Axis rows{1, 0, 0};
  std::uint64_t team = 0;  // Unless it is 0, a put goes to every far member of this team.
};

struct Signal {
  std::uint64_t* address;
  std::uint64_t value;
  int op;
};

// What the threads of a wave or work-group must agree in.
enum class Argument { dest, source, size, pe, context, team, root, signal };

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
    open_barrier,
    not_shared,
    outside_block,  // These three are checked mode's.
    disagreement,
    team_in_use,
    split_barrier  // Only the CPU target can tell.
  };

  Kind kind;
  int pe;               // In a disagreement, the Argument.
  std::uint64_t value;  // The address or argument at fault.
  std::uint64_t bytes;  // In a disagreement, the first thread's argument.
};

}  // namespace anyshmem
