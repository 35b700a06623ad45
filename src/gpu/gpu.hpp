// The host's side of a GPU. Any thread may call it; failures throw Error.
#pragma once

#include <anyshmem/request.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bootstrap/mesh.hpp"
#include "heap/aliases.hpp"
#include "heap/backing.hpp"
#include "launcher.hpp"

namespace anyshmem {

class Gpu {
 public:
  using Buffer = std::shared_ptr<void>;
  enum class Maker { none, nvidia, amd };

  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  virtual std::string name() const = 0;
  // Its number among the GPUs that this process sees.
  virtual int ordinal() const { return 0; }
  // As its compiler names it, such as sm_90 or gfx942.
  virtual std::string architecture() const { return "the CPU"; }

  // Collective. Returns how many PEs have this GPU.
  virtual int meet_peers(const Mesh& /*mesh*/) { return 1; }
  // After that, says why the job will be slow, if it will.
  virtual std::optional<std::string> warning() const { return std::nullopt; }

  // Collective. Throws unless the near PEs' GPUs can load, store and update each other's memory.
  // `cap` does not count the library's share.
  virtual std::unique_ptr<Backing> make_heap(const Mesh& mesh, std::size_t library_bytes,
                                             std::optional<std::size_t> cap) = 0;
  virtual std::unique_ptr<Aliases> make_aliases() = 0;
  virtual Maker maker() const = 0;
  virtual bool cpu_maps_heap() const = 0;
  // The period of the constant-rate clock that its kernels read.
  virtual unsigned nanoseconds_per_tick() const { return 1; }

  // Memory of this PE alone, not cleared. Pinned memory has one address on both sides.
  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual Buffer allocate_pinned(std::size_t bytes) = 0;
  virtual void pin(void* start, std::size_t bytes) = 0;
  virtual void unpin(void* start) noexcept = 0;
  virtual bool is_gpu_memory(const void* address) const = 0;

  // These go, in order, on a private stream that waits for none of the program's.
  virtual void enqueue_copy(void* to, const void* from, std::size_t bytes) = 0;
  // A copy for each row. An override may need one end in the host's memory, and steps of at least
  // `width` and less than 2 GiB.
  virtual void enqueue_rows(void* to, const void* from, Axis rows, std::size_t width) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      enqueue_copy(static_cast<char*>(to) + row * rows.to,
                   static_cast<const char*>(from) + row * rows.from, width);
    }
  }
  // The same with steps of any size.
  void enqueue_any_rows(char* to, const char* from, Axis rows, std::size_t width);
  virtual void enqueue_clear(void* start, std::size_t bytes) = 0;
  // Calls `work` now, with this GPU current.
  virtual void enqueue_with(const std::function<void(void* stream)>& work) = 0;
  virtual void wait_for_stream() = 0;
  void run_with(const std::function<void(void* stream)>& work) {
    enqueue_with(work);
    wait_for_stream();
  }

  // On another stream, since it may have to wait for room on the GPU and copies must not.
  virtual void launch_ring(RingLaunch launch) = 0;
  // Throws if the GPU has failed.
  virtual void check_ring() = 0;

  // Both are null if it runs no kernels.
  virtual Launcher* launcher() { return nullptr; }
  virtual void* own_module() const { return nullptr; }
};

struct Vendor {
  const char* name;
  // Whether the program has made a GPU current without the library's help.
  bool (*is_in_use)();
  // Throws Error if there is no driver or no GPU.
  std::vector<std::string> (*list_gpus)();
  std::unique_ptr<Gpu> (*open)(int local_rank);
};

// Null where the build lacks that vendor's toolkit.
const Vendor* cuda_vendor();
const Vendor* hip_vendor();

// The CPU in a GPU's role, for ROCSHMEM_EMULATE_GPU.
std::unique_ptr<Gpu> open_emulated_gpu();

}  // namespace anyshmem
