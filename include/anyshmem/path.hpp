// Where a PE's copy of an address is, and how the caller gets at it.
#pragma once

#include <anyshmem/refuse.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

struct Place {
  char* address;
  SegmentId segment;
};

ANYSHMEM_HD bool is_pe(int pe) {
  return static_cast<unsigned>(pe) < static_cast<unsigned>(target::view().n_pes);
}

// Null and kUnmapped, unless `pe` exists and the range lies in one segment. A GPU, where every
// instruction counts, checks only where the range starts.
ANYSHMEM_HD Place locate(const void* symmetric, std::size_t bytes, int pe) {
  if (is_pe(pe)) {
    ANYSHMEM_UNROLL
    for (int id = 0; id < kSegmentCount; ++id) {
      const auto& segment = target::view().segments[id];
      const std::size_t size = target::size_of(segment);
      const std::size_t offset = address_of(symmetric) - segment.base;
      if (offset < size && (ANYSHMEM_GPU_PASS != 0 || bytes <= size - offset)) {
        // Integer arithmetic: the result is in another object than `symmetric`.
        return {reinterpret_cast<char*>(address_of(symmetric) + segment.offsets[pe]), static_cast<SegmentId>(id)};
      }
    }
  }
  return {nullptr, kUnmapped};
}

enum class Access {
  value,   // A load or store of a value that the caller holds.
  buffer,  // A copy, whose local end may be in any memory.
  atomic
};

enum class Path {
  direct,       // The caller's own loads, stores and atomics.
  through_gpu,  // A host caller's, on the library's stream.
  queued        // A kernel's, by the service thread.
};

// CPU and GPU atomics on one word can lose updates, so each segment has one agent that executes
// them all: the GPU for its heap, the CPU for the host's.
ANYSHMEM_HD Path choose_path(Access access, SegmentId segment) {
  const bool has_gpu = ANYSHMEM_GPU_PASS != 0 || target::view().has_gpu;
  if (!has_gpu) return Path::direct;
  if (target::in_kernel()) {
    return access == Access::atomic && segment == kHostHeap ? Path::queued : Path::direct;
  }
  return segment == kGpuHeap || access == Access::buffer ? Path::through_gpu : Path::direct;
}

struct Route {
  char* address;
  Path path;
};

// Ends the job unless the range is symmetric and `pe` exists.
ANYSHMEM_HD Route route(Call call, Access access, const void* symmetric, std::size_t bytes, int pe) {
  const Place place = locate(symmetric, bytes, pe);
  // An empty range needs no address.
  if (ANYSHMEM_UNLIKELY(place.segment == kUnmapped) && (bytes != 0 || !is_pe(pe))) {
    refuse(call, {Misuse::unreachable, pe, address_of(symmetric), bytes});
  }
  return {place.address, choose_path(access, place.segment)};
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
