// Everything that exists between init and finalize.
#pragma once

#include <anyshmem/view.hpp>
#include <array>
#include <memory>
#include <optional>

#include "agreement.hpp"
#include "bootstrap/mesh.hpp"
#include "gpu/gpu_path.hpp"
#include "heap/fault_guard.hpp"
#include "heap/heap.hpp"
#include "job.hpp"
#include "service.hpp"
#include "settings.hpp"

namespace anyshmem {

struct Allocation {
  std::size_t bytes;
  std::size_t alignment = Heap::kBlockAlignment;
  bool on_host = false;
  bool zeroed = false;
};

class Runtime {
 public:
  // Collective. Once the PEs have met, a failure ends the job rather than throwing.
  Runtime(Call call, const Member& member);

  // Collective. Only the destructor may follow.
  void finalize(Call call);

  // Collective.
  void* allocate(Call call, Allocation allocation);
  void release(Call call, void* block);

  // Host calls of a PE with a GPU.
  GpuPath& gpu_path() { return *gpu_path_; }
  bool needs_gpu(const void* address) const;

 private:
  void start(Call call);
  void make_heaps();
  void make_mailbox();
  void publish_views();
  template <int MaxPes>
  void describe(BasicView<MaxPes>& view, std::size_t (Heap::*size)() const) const;
  void clear(SegmentId segment, void* block, std::size_t bytes);
  void warn(std::string_view message) const;

  // Later members use earlier ones.
  Mesh mesh_;
  Job job_;
  Settings settings_;
  std::unique_ptr<Gpu> gpu_;
  std::unique_ptr<GpuPath> gpu_path_;
  Gpu::Buffer mailbox_;
  Gpu::Buffer queue_turns_;
  std::unique_ptr<Service> service_;
  std::array<std::unique_ptr<Heap>, kSegmentCount> heaps_;
  std::unique_ptr<FaultGuard> fault_guard_;

  SegmentId default_heap_ = kHostHeap;
  SyncState* host_sync_ = nullptr;
  SyncState* kernel_sync_ = nullptr;
  Agreement* agreement_ = nullptr;
  bool crowded_ = false;
};

// Ends the job if init has not run.
Runtime& runtime(Call call);

}  // namespace anyshmem
