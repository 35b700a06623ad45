// What the library's kernel is asked to do for a stream call. The host has checked it.
#pragma once

#include <anyshmem/mailbox.hpp>

namespace anyshmem {

// In a full block, on a GPU.
inline constexpr unsigned kStreamThreads = 512;

// The argument of the kernel that executes the host's atomics.
struct AtomicsLaunch {
  HostAtomics* atomics;
  std::uint32_t* lock;
  std::uint64_t number;
};

struct StreamWork {
  // `far` is a transfer with a far address at one end, or else a collective with far members.
  enum Kind : std::uint32_t { put, get, strided, wait, quiet, barrier, collective, far };

  Kind kind;
  // A put or get, between addresses as this process sees them.
  char* to = nullptr;
  const char* from = nullptr;
  std::size_t bytes = 0;  // For a strided copy, in each of its elements.
  Axis elements{};
  // A put's signal to `pe`, unless the address is null; or a wait's word, value and comparison.
  Signal signal{};
  int pe = 0;
  // A barrier has only the team.
  Collective request{};
  ReductionId reduction{};
  unsigned steps = 0;
  // Unless it is zero, each block makes a collective of its own from this many bytes, on its lane.
  std::size_t piece = 0;
};

}  // namespace anyshmem
