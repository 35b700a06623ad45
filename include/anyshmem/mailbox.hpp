// The memory in which kernels and the host leave work for each other. queue.hpp and execute.hpp
// have the protocols.
#pragma once

#include <anyshmem/stall.hpp>
#include <anyshmem/work.hpp>

namespace anyshmem {

inline constexpr std::uint32_t kQueueSlots = 1024;  // It divides 2^32, where tickets wrap.
inline constexpr unsigned kMaxTeamSlots = (1U << 13) - 1;

struct Report {
  Misuse misuse;
  std::uint64_t team;
};

// A barrier or collective of a team with far members, which the host runs for a kernel.
struct Errand {
  Collective request;  // A barrier has only the team.
  ReductionId reduction;
  bool is_barrier;
  bool is_uploaded;  // The source has come ahead through the queue.
  bool is_timed = false;
};

struct alignas(128) QueueSlot {
  enum Kind : std::uint32_t { report, check, atomic, put, get, quiet, errand };
  static constexpr unsigned kDataBytes = 128;

  std::uint32_t sent;      // Ticket + 1, once the request is whole.
  std::uint32_t answered;  // Ticket + 1, once `reply` or `data` is there.
  std::uint64_t reply;
  std::uint64_t context;
  std::uint32_t burst;  // The first of the tickets that lanes drew together.
  Kind kind;
  Done done;
  union {
    Report what_failed;  // Or for a check, what has if the range is in no block.
    AtomicRequest atomic_request;
    FarTransfer transfer;
    Errand errand_request;
  };
  // A report's name of the call, or the rows of a transfer whose local end is null.
  alignas(16) char data[kDataBytes];
};

// The host's atomics and copies on GPU memory, in order. All its numbers wrap.
struct Ring {
  static constexpr std::uint32_t kEntries = 256;

  // A copy, or if `run` is zero an atomic.
  struct alignas(128) Entry {
    char* to;
    const char* from;
    Axis rows;
    unsigned run;
    unsigned width;  // Of the widest word that fits all of that.
    AtomicRequest request;
    std::uint64_t* reply;  // Pinned, or null.
  };

  alignas(128) std::uint32_t posted;
  std::uint32_t overdue;  // The last launch that the host has found slow to begin.
  std::uint32_t host_serves;
  alignas(128) std::uint32_t done;
  std::uint32_t begun;  // The last launch that has.
  std::uint32_t gpu_serves;
  Entry entries[kEntries];
};

// What the service thread reads, in pinned host memory. Kernels only load and store it: their
// atomics do not hold there.
struct Mailbox {
  Ring ring;
  QueueSlot slots[kQueueSlots];
  std::uint64_t errands_done[kMaxTeamSlots];  // How many each team has finished.
  std::uint8_t open_barriers[kMaxTeamSlots];  // Whether a kernel has left one on each team.
  StallSlot stalls[StallSlot::kCount];
};

// In GPU memory, so that the threads held back by a full queue do not poll across the bus.
struct QueueTurns {
  std::uint32_t next_ticket;
  std::uint32_t turns[kQueueSlots];  // For each slot, the first ticket of the lap that may use it.
  std::uint32_t ring_lock;
  std::uint32_t stall_periods[StallSlot::kCount];  // When each slot was last written.
};

}  // namespace anyshmem
