#include "embedding.hpp"

#include "kernel_files.hpp"
#include "runtime.hpp"

namespace anyshmem::embedding {

Hooks hooks;

std::optional<Device> device() {
  const Gpu* gpu = running().gpu();
  if (gpu == nullptr || gpu->maker() == Gpu::Maker::none) return std::nullopt;
  return Device{gpu->maker() == Gpu::Maker::amd, gpu->ordinal(),
                running().memory().default_heap() == kGpuHeap};
}

void wait_for_device(Call call) {
  guarded(call, [&] { kernel_files::wait_for_kernels(runtime(call).gpu()); });
}

int init_module_now(Call call, void* module) {
  return guarded(call, [&] {
    Gpu* gpu = runtime(call).gpu();
    if (gpu == nullptr) return library::init_module(call, module, {});
    int status = rocshmem::ROCSHMEM_ERROR;
    gpu->run_with(
        [&](void* stream) { status = library::init_module(call, module, {stream, false}); });
    return status;
  });
}

std::shared_ptr<void> hold_heaps() {
  struct Hold {
    std::shared_ptr<Gpu> gpu;  // The heaps unpin their memory through it.
    Memory::Heaps heaps;
  };
  return std::make_shared<Hold>(Hold{running().shared_gpu(), running().memory().heaps()});
}

}  // namespace anyshmem::embedding
