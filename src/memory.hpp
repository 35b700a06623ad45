// The segments, and the collective calls that hand them out.
//
// Each heap starts with the library's share, which holds the state of the teams.
#pragma once

#include <array>
#include <memory>

#include "gpu/gpu.hpp"
#include "heap/fault_guard.hpp"
#include "heap/globals.hpp"
#include "heap/heap.hpp"
#include "heap/page_set.hpp"
#include "heap/regions.hpp"
#include "settings.hpp"
#include "teams.hpp"

namespace anyshmem {

struct Allocation {
  std::size_t bytes;
  std::size_t alignment = kBlockAlignment;
  bool on_host = false;
  bool zeroed = false;
};

class Memory {
 public:
  using Heaps = std::array<std::shared_ptr<Heap>, kRegistered>;

  // Collective. There are slots for `teams` splits.
  Memory(const Mesh& mesh, const Settings& settings, Gpu* gpu, bool gpu_heap, unsigned teams);

  // Collective. They throw Refused on every PE or on none.
  void* allocate(Call call, Allocation allocation);
  void* reallocate(Call call, void* block, std::size_t bytes);
  void release(Call call, void* block);
  void* register_buffer(Call call, void* buffer, std::size_t bytes);
  void share_globals();
  // False for an address that register_buffer did not give.
  bool unregister_buffer(Call call, const void* address);

  // Throws Error unless the symmetric range lies in one live block. Any thread may ask.
  void check_block(const void* start, std::size_t bytes) const;

  SegmentId default_heap() const { return default_heap_; }
  const Heaps& heaps() const { return heaps_; }
  bool needs_gpu(const void* address) const;
  // For an address that a kernel has passed. The driver does not know what a kernel's own malloc
  // has given, so it would pass for host memory.
  void note_kernel_buffer(const void* start, std::size_t bytes);
  Teams::Board& team_board() { return *team_board_; }
  // In every pool. Returns when it is zeros.
  void clear_team_slot(unsigned slot);
  // The slot of the host's pool in which it runs the errands of that team's kernels. It is as
  // large as the team's own: the host uses only the first lane, which leaves the rest for this.
  unsigned errand_slot(unsigned slot) const {
    if (slot >= kFirstSmallSlot) return slots_ + slot;
    return kFirstLaneSlot + 1 + (slot < kFirstSplitSlot ? slot : slot - kLaneSlots);
  }

  // A GPU's view covers the heaps' whole windows, and the host's what has memory behind it.
  void describe(HostView& view) const;
  void describe(GpuView& view) const;

 private:
  template <int MaxPes>
  void describe(BasicView<MaxPes>& view, std::size_t (Heap::*size)() const) const;
  void make_contexts(std::size_t count);
  void make_regions();
  void* take(SegmentId segment, std::size_t bytes, std::size_t alignment);
  SegmentId heap_of(const void* block) const;
  void clear(SegmentId segment, void* start, std::size_t bytes);
  void copy(SegmentId segment, void* to, const void* from, std::size_t bytes);

  const Mesh& mesh_;
  Gpu* gpu_;
  SegmentId default_heap_;
  Heaps heaps_;
  std::unique_ptr<FaultGuard> fault_guard_;
  std::unique_ptr<Regions> regions_;
  std::optional<std::string> no_regions_;  // Why a GPU cannot have them.
  std::unique_ptr<Globals> globals_;
  PageSet kernels_own_;
  Teams::Board* team_board_ = nullptr;
  unsigned slots_;
  TeamPool host_teams_;
  TeamPool kernel_teams_;
  char* contexts_ = nullptr;
};

}  // namespace anyshmem
