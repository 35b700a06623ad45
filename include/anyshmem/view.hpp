// What the library tells inline code about the job. These layouts are its binary interface.
#pragma once

#include <anyshmem/standard.hpp>

namespace anyshmem {

// PEs are near if they map each other's heaps, and far if they need the network. Near PEs have
// consecutive numbers.
inline constexpr int kMaxPes = 4096;
inline constexpr int kMaxNearPes = 512;
inline constexpr int kMaxNearGpuPes = 64;  // Keeps a file's constant block under 2 KiB.

// A segment is a range of symmetric addresses in one kind of memory. The program's variables are
// one from shmem_init on, and a GPU cannot reach them.
enum SegmentId : int { kGpuHeap, kHostHeap, kRegistered, kGlobals, kSegmentCount };

template <int MaxPes>
struct Segment {
  std::uintptr_t base;
  std::size_t size;
  // From this PE's copy of an address to each near PE's, by that PE's number modulo MaxPes.
  std::ptrdiff_t offsets[MaxPes];
};

// Symmetric memory with a slot for each team. team.hpp lays a slot out.
struct TeamPool {
  struct Size {
    std::uint32_t bytes;
    std::uint32_t packets;  // In the messages that one PE receives in a round. A power of two.
    std::uint32_t tape_packets;
  };

  char* slots;
  SegmentId segment;
  std::uint16_t ranks;       // Room for this many near members,
  std::uint16_t flag_bytes;  // and for each one's barrier flags.
  Size large;                // The first slots'.
  Size small;
};

struct Counter {
  enum Kind { put, get, atomic, wait, fence, quiet, barrier, collective, stream, kKinds };

  std::uint64_t calls;
  std::uint64_t bytes;
};

struct Mailbox;
struct QueueTurns;

// All zero before init and after finalize.
template <int MaxPes>
struct BasicView {
  static constexpr int kPes = MaxPes;
  static_assert((kPes & (kPes - 1)) == 0, "a mask keeps any PE within the offsets");

  int my_pe;
  int n_pes;
  int first_near;
  int n_near;
  int n_usual;  // As many, or none if one of the next three puts every access on a slow path.
  bool is_checked;
  bool reorders;
  bool traces;
  bool has_network;     // Some PEs are far.
  bool is_plain;        // There is no network or GPU, and none of those three modes is on.
  bool has_gpu;         // It and the CPU are two agents, whose atomics may not mix.
  bool kernels_on_gpu;  // Those that have this view. The CPU target's are on an emulated GPU only.
  bool crowded;         // There are more PEs than cores, so a waiting thread gives way at once.
  int gpu_sharers;      // The PEs on this PE's GPU.
  unsigned nanoseconds_per_tick;  // Of that GPU's clock.
  std::uint64_t shared_team;      // The handle that ROCSHMEM_TEAM_SHARED stands for.
  TeamPool host_teams;
  TeamPool kernel_teams;
  const std::uint64_t* live_teams;  // The handle of each slot's team. Only the CPU can read it.
  void* contexts;                   // rocshmem_ctx_array.
  Counter* host_counters;
  Counter* kernel_counters;
  Mailbox* mailbox;
  QueueTurns* queue_turns;
  Segment<MaxPes> segments[MaxPes == kMaxNearGpuPes ? kGlobals : kSegmentCount];
};

using HostView = BasicView<kMaxNearPes>;
using GpuView = BasicView<kMaxNearGpuPes>;

}  // namespace anyshmem
