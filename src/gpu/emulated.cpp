// The CPU in a GPU's role: a second heap, a stream whose work is put off until it is waited for,
// and kernels that queue their atomics on host memory. It runs every path without the hardware.
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "gpu/gpu.hpp"
#include "gpu/ring_kernel.hpp"
#include "heap/host_memory.hpp"

namespace anyshmem {
namespace {

class EmulatedGpu final : public Gpu {
 public:
  std::string name() const override { return "an emulated GPU"; }

  std::unique_ptr<Backing> make_heap(const Mesh& mesh, std::size_t library_bytes,
                                     std::optional<std::size_t> /*cap*/) override {
    return std::make_unique<HostMemory>(mesh, nullptr, library_bytes);
  }
  std::unique_ptr<Aliases> make_aliases() override { return make_host_aliases(); }
  Maker maker() const override { return Maker::none; }
  bool cpu_maps_heap() const override { return true; }

  Buffer allocate(std::size_t bytes) override { return allocate_pinned(bytes); }
  Buffer allocate_pinned(std::size_t bytes) override { return private_pages(bytes); }
  void pin(void* /*start*/, std::size_t /*bytes*/) override {}
  void unpin(void* /*start*/) noexcept override {}
  bool is_gpu_memory(const void* /*address*/) const override { return false; }

  void enqueue_copy(void* to, const void* from, std::size_t bytes) override {
    enqueue([=] { std::memmove(to, from, bytes); });
  }
  void enqueue_clear(void* start, std::size_t bytes) override {
    enqueue([=] { std::memset(start, 0, bytes); });
  }
  void launch_ring(RingLaunch launch) override {
    const std::scoped_lock lock(one_launch_);
    empty_ring(Thread{}, launch);
  }
  void check_ring() override {}
  void enqueue_with(const std::function<void(void*)>& work) override { work(nullptr); }

  void wait_for_stream() override {
    const std::scoped_lock lock(mutex_);
    for (const auto& work : pending_) work();
    pending_.clear();
  }

 private:
  void enqueue(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    pending_.push_back(std::move(work));
  }

  std::mutex one_launch_;
  std::mutex mutex_;
  std::vector<std::function<void()>> pending_;
};

}  // namespace

std::unique_ptr<Gpu> open_emulated_gpu() { return std::make_unique<EmulatedGpu>(); }

}  // namespace anyshmem
