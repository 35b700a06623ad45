// Where a PE's copy of an address is, and how the caller gets at it.
#pragma once

#include <anyshmem/handle.hpp>
#include <anyshmem/modes.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

// The caller's own kind of memory, and the other.
inline constexpr SegmentId kUsualHeap = ANYSHMEM_GPU_PASS != 0 ? kGpuHeap : kHostHeap;
inline constexpr SegmentId kOtherHeap = ANYSHMEM_GPU_PASS != 0 ? kHostHeap : kGpuHeap;

struct Place {
  bool is_mapped;
  SegmentId segment;
  char* address;  // If the PE is near.
};

// Names a place on a far PE. It is no address of this process, but offsets can be added to it.
struct FarAddress {
  static constexpr unsigned kOffsetBits = 48;
  static constexpr unsigned kSegmentShift = kOffsetBits + Handle::kFieldBits;

  int pe;
  unsigned segment;
  std::size_t offset;

  static ANYSHMEM_HD bool is_one(const void* address) { return address_of(address) >> 63 != 0; }
  static ANYSHMEM_HD FarAddress of(const void* address) {
    const std::uint64_t bits = address_of(address);
    return {static_cast<int>(bits >> kOffsetBits & (kMaxPes - 1)),
            static_cast<unsigned>(bits >> kSegmentShift & 7), bits & ((1ULL << kOffsetBits) - 1)};
  }
  ANYSHMEM_HD char* pointer() const {
    return reinterpret_cast<char*>(std::uint64_t{8 | segment} << kSegmentShift |
                                   static_cast<std::uint64_t>(pe) << kOffsetBits | offset);
  }
};

ANYSHMEM_HD bool is_near(int pe) {
  const auto& view = target::view();
  return static_cast<unsigned>(pe) - view.first_near < static_cast<unsigned>(view.n_near);
}

ANYSHMEM_HD bool is_usual(int pe) {
  const auto& view = target::view();
  return !kIsCompiledChecked &&
         static_cast<unsigned>(pe) - view.first_near <
             static_cast<unsigned>(ANYSHMEM_GPU_PASS != 0 ? view.n_near : view.n_usual);
}

ANYSHMEM_HD bool is_pe(int pe) {
  return static_cast<unsigned>(pe) < static_cast<unsigned>(target::view().n_pes);
}

// A GPU, where each instruction of a small put counts, checks only where the range starts.
ANYSHMEM_HD bool is_in(SegmentId id, const void* symmetric, std::size_t bytes) {
  const auto& segment = target::view().segments[id];
  const std::size_t size = target::size_of(segment);
  const std::size_t offset = address_of(symmetric) - segment.base;
  return offset < size && (ANYSHMEM_GPU_PASS != 0 || bytes <= size - offset);
}

ANYSHMEM_HD bool is_in_globals(const void* address, std::size_t bytes) {
  return ANYSHMEM_GPU_PASS == 0 && is_in(kGlobals, address, bytes);
}

ANYSHMEM_HD bool is_symmetric(const void* address, std::size_t bytes) {
  return ANYSHMEM_LIKELY(is_in(kUsualHeap, address, bytes)) || is_in(kOtherHeap, address, bytes) ||
         is_in(kRegistered, address, bytes) || is_in_globals(address, bytes);
}

ANYSHMEM_HD bool is_host_memory(SegmentId id) {
  return id == kHostHeap || (ANYSHMEM_GPU_PASS == 0 && id == kGlobals);
}

// Safe for any `pe`, so that the offset can be loading while the checks are made.
ANYSHMEM_HD char* translate(SegmentId id, const void* symmetric, int pe) {
  const auto& view = target::view();
  // Integer arithmetic, since the result is in another object than `symmetric`.
  return reinterpret_cast<char*>(address_of(symmetric) +
                                 view.segments[id].offsets[pe & (view.kPes - 1)]);
}

ANYSHMEM_HD char* far_address(SegmentId id, const void* symmetric, int pe) {
  return FarAddress{pe, static_cast<unsigned>(id),
                    address_of(symmetric) - target::view().segments[id].base}
      .pointer();
}

ANYSHMEM_HD char* near_or_far(SegmentId id, const void* symmetric, int pe) {
  return ANYSHMEM_LIKELY(is_near(pe)) ? translate(id, symmetric, pe)
                                      : far_address(id, symmetric, pe);
}

// Mapped if `pe` exists and the range lies in one segment.
ANYSHMEM_HD Place locate(const void* symmetric, std::size_t bytes, int pe) {
  const SegmentId id = is_in(kGpuHeap, symmetric, bytes)    ? kGpuHeap
                       : is_in(kHostHeap, symmetric, bytes) ? kHostHeap
                       : is_in_globals(symmetric, bytes)    ? kGlobals
                                                            : kRegistered;
  return {is_pe(pe) && is_in(id, symmetric, bytes), id, translate(id, symmetric, pe)};
}

// For the program's own loads and stores. Null if they cannot reach that copy.
ANYSHMEM_HD void* pointer_to(Call call, const void* symmetric, int pe) {
  require_init(call);
  const Place place = locate(symmetric, 1, pe);
#if !ANYSHMEM_GPU_PASS
  if (reorders()) library::expect_plain_stores();
#endif
  return place.is_mapped && is_near(pe) ? place.address : nullptr;
}

enum class Access {
  value,   // A load or store of a value that the caller holds.
  buffer,  // A copy, whose local end may be in any memory.
  atomic,
  watch,  // Loads from the caller's own copy.
  stream  // A copy by a stream.
};

enum class Path {
  direct,       // The caller's own loads, stores and atomics.
  through_gpu,  // A host caller's, on the library's stream.
  queued,       // A kernel's, by the service thread.
  network  // To a far address: a kernel's by way of the queue, the host's by way of the library.
};

// ROCSHMEM_REORDER sends near PEs' operations the network's way too, to a stand-in for it.
ANYSHMEM_HD bool uses_network() {
  return ANYSHMEM_UNLIKELY(target::view().has_network) || reorders();
}

ANYSHMEM_HD bool calls_network_itself() { return !target::in_kernel() || reorders(); }

// For a near PE.
//
// CPU and GPU atomics on one word can lose updates, so each segment has one agent that executes
// them all: the CPU for host memory, and the GPU for the others.
ANYSHMEM_HD Path choose_path(Access access, SegmentId segment) {
  if (target::in_kernel()) {
    const bool on_gpu = ANYSHMEM_GPU_PASS != 0 || target::view().kernels_on_gpu;
    return on_gpu && access == Access::atomic && is_host_memory(segment) ? Path::queued
                                                                         : Path::direct;
  }
  if (!target::view().has_gpu) return Path::direct;
  return !is_host_memory(segment) || access == Access::buffer ? Path::through_gpu : Path::direct;
}

struct Route {
  char* address;
  Path path;
};

// Where the caller can load the range: in place, or from a copy that is good until its next one.
template <class W>
ANYSHMEM_HD const W* readable([[maybe_unused]] Call call, Route range,
                              [[maybe_unused]] std::size_t bytes) {
  const void* words = range.address;
#if !ANYSHMEM_GPU_PASS
  if (range.path == Path::through_gpu) words = library::snapshot(call, words, bytes);
#endif
  return static_cast<const W*>(words);
}

ANYSHMEM_HD bool is_aligned(Access access, const void* symmetric, std::size_t bytes) {
  return access != Access::atomic || address_of(symmetric) % bytes == 0;
}

ANYSHMEM_HD_RARE Route rare_route(Call call, Access access, const void* symmetric,
                                  std::size_t bytes, int rank) {
  const int pe = Handle{call.team}.pe(rank);
  const bool aligned = is_aligned(access, symmetric, bytes);
  const Place place = locate(symmetric, bytes, pe);
  // An empty range needs no address.
  if (!all_of(aligned, is_pe(pe), place.is_mapped || bytes == 0)) {
    refuse(call, {aligned ? Misuse::unreachable : Misuse::misaligned, rank, address_of(symmetric),
                  bytes});
  }
  if (bytes == 0) return {place.address, Path::direct};
  check_block(call, symmetric, bytes);
#if !ANYSHMEM_GPU_PASS
  if (traces()) library::annotate_span(pe, bytes);
#endif
  if (!is_near(pe) || (reorders() && access != Access::watch && access != Access::stream)) {
    return {far_address(place.segment, symmetric, pe), Path::network};
  }
  return {place.address, choose_path(access, place.segment)};
}

// On a GPU, a branch that is taken costs as much as all of this arithmetic. So the usual case, a
// direct access to the caller's own kind of memory, is one test, and whatever else is tested comes
// after it.
struct UsualRoute {
  bool holds;
  char* address;
};

ANYSHMEM_HD UsualRoute usual_route(Call call, Access access, const void* symmetric,
                                   std::size_t bytes, int rank, SegmentId segment = kUsualHeap) {
  const int pe = Handle{call.team}.pe(rank);
  // Anew, or the compiler would load the offset only once the test had passed.
  char* const address = target::anew(translate(segment, symmetric, pe));
  // A GPU faults on a misaligned atomic by itself.
  return {all_of(ANYSHMEM_GPU_PASS != 0 || is_aligned(access, symmetric, bytes), is_usual(pe),
                 is_in(segment, symmetric, bytes), choose_path(access, segment) == Path::direct),
          address};
}

template <class Work>
ANYSHMEM_HD_RARE auto rarely(Work work) {
  return work();
}

// Calls `use(route)`, of which the usual case has a copy to itself. Ends the job unless the call's
// team has that rank and the range is symmetric, and aligned if it is an atomic's. If `use`
// captures by value, the usual case touches no stack.
template <class Use>
ANYSHMEM_HD auto with_route(Call call, Access access, const void* symmetric, std::size_t bytes,
                            int rank, Use use) {
  UsualRoute usual = usual_route(call, access, symmetric, bytes, rank);
#if !ANYSHMEM_HAS_KERNELS
  if (ANYSHMEM_UNLIKELY(!usual.holds))
    usual = usual_route(call, access, symmetric, bytes, rank, kGlobals);
#endif
  if (ANYSHMEM_LIKELY(usual.holds)) return use(Route{usual.address, Path::direct});
  return rarely([=]() ANYSHMEM_IN_PLACE {
    const TraceSpan span(call);
    return use(rare_route(call, access, symmetric, bytes, rank));
  });
}

// For callers whose code is too long to have twice.
ANYSHMEM_HD Route route(Call call, Access access, const void* symmetric, std::size_t bytes,
                        int rank) {
  return with_route(call, access, symmetric, bytes, rank, [](Route found) { return found; });
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
