// AMD GPUs, through the HIP runtime. Compiled and linked, but not yet run on AMD hardware.
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <array>
#include <type_traits>

#include "dynamic_library.hpp"
#include "gpu/embed.hpp"
#include "gpu/gpu.hpp"

ANYSHMEM_EMBED(anyshmem_hip_kernels, ANYSHMEM_HIP_KERNELS);

namespace anyshmem {
namespace {

// Structures change between major versions, so it is the one whose headers were used.
std::string runtime_file() { return concat("libamdhip64.so.", HIP_VERSION_MAJOR); }

#ifdef hipDeviceMallocUncached
constexpr unsigned kUncached = hipDeviceMallocUncached;
#else
constexpr unsigned kUncached = hipDeviceMallocFinegrained;  // Uncached, before there was a choice.
#endif

struct HipRuntime {
  void* library = load_library(runtime_file().c_str());
  ANYSHMEM_IMPORT(hipGetErrorString);
  ANYSHMEM_IMPORT(hipGetLastError);
  ANYSHMEM_IMPORT(hipGetDevice);
  ANYSHMEM_IMPORT(hipSetDevice);
  ANYSHMEM_IMPORT(hipGetDeviceCount);
  ANYSHMEM_IMPORT(hipDeviceGetName);
  ANYSHMEM_IMPORT(hipDeviceGetStreamPriorityRange);
  ANYSHMEM_IMPORT(hipDeviceSynchronize);
  ANYSHMEM_IMPORT(hipStreamCreateWithPriority);
  ANYSHMEM_IMPORT(hipStreamDestroy);
  ANYSHMEM_IMPORT(hipStreamSynchronize);
  ANYSHMEM_IMPORT(hipModuleLoadData);
  ANYSHMEM_IMPORT(hipModuleUnload);
  ANYSHMEM_IMPORT(hipModuleGetFunction);
  ANYSHMEM_IMPORT(hipModuleLaunchKernel);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, size_t, unsigned), hipExtMallocWithFlags);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, size_t, unsigned), hipHostMalloc);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, void*, unsigned), hipHostGetDevicePointer);
  ANYSHMEM_IMPORT(hipFree);
  ANYSHMEM_IMPORT(hipHostFree);
  ANYSHMEM_IMPORT(hipHostRegister);
  ANYSHMEM_IMPORT(hipHostUnregister);
  ANYSHMEM_IMPORT(hipPointerGetAttribute);
  ANYSHMEM_IMPORT(hipMemcpyAsync);
  ANYSHMEM_IMPORT(hipMemsetAsync);
  ANYSHMEM_IMPORT(hipIpcGetMemHandle);
  ANYSHMEM_IMPORT(hipIpcOpenMemHandle);
  ANYSHMEM_IMPORT(hipIpcCloseMemHandle);

  // HIP keeps a failure for the program's next hipGetLastError, which should not see the library's.
  bool succeeded(hipError_t result) const {
    if (result != hipSuccess) std::ignore = hipGetLastError();
    return result == hipSuccess;
  }

  void check(hipError_t result, const char* function) const {
    if (!succeeded(result)) throw Error(function, " failed: ", hipGetErrorString(result));
  }
};

const HipRuntime& hip() {
  static const HipRuntime runtime;
  return runtime;
}

#define ANYSHMEM_HIP(function, ...) hip().check(hip().function(__VA_ARGS__), #function)

// Makes a device current on this thread for a scope.
class HipScope {
 public:
  explicit HipScope(int device) noexcept {
    hip().succeeded(hip().hipGetDevice(&earlier_));
    hip().succeeded(hip().hipSetDevice(device));
  }
  HipScope(const HipScope&) = delete;
  HipScope& operator=(const HipScope&) = delete;
  ~HipScope() { hip().succeeded(hip().hipSetDevice(earlier_)); }

 private:
  int earlier_ = 0;
};

std::string name_of(int device) {
  std::array<char, 256> name{};
  ANYSHMEM_HIP(hipDeviceGetName, name.data(), name.size(), device);
  return name.data();
}

// One allocation of a fixed size: a heap that grows is reported to lose the uncached attribute.
class HipMemory final : public Backing {
 public:
  HipMemory(const Mesh& mesh, Gpu& gpu, std::size_t bytes)
      : mesh_(mesh), gpu_(gpu), bytes_(bytes) {}

  Shape shape() const override { return {bytes_, bytes_, false}; }
  char* window(int pe) const override { return static_cast<char*>(windows_[pe].get()); }

  std::optional<std::string> push_chunk(std::size_t /*offset*/, std::size_t bytes) override {
    windows_.resize(mesh_.n_pes());
    Gpu::Buffer& mine = windows_[mesh_.my_pe()];
    hipIpcMemHandle_t handle{};
    const auto failure = mesh_.first_failure([&] {
      mine = gpu_.allocate(bytes);
      ANYSHMEM_HIP(hipIpcGetMemHandle, &handle, mine.get());
    });
    if (failure) return *failure + "; ROCSHMEM_HEAP_SIZE sets its size";

    const std::vector<hipIpcMemHandle_t> handles = mesh_.gather(handle);
    return mesh_.first_failure([&] {
      for (int pe = 0; pe < mesh_.n_pes(); ++pe) {
        if (pe == mesh_.my_pe()) continue;
        void* start = nullptr;
        ANYSHMEM_HIP(hipIpcOpenMemHandle, &start, handles[pe], hipIpcMemLazyEnablePeerAccess);
        windows_[pe] = {start,
                        [](void* window) { hip().succeeded(hip().hipIpcCloseMemHandle(window)); }};
      }
    });
  }

  void pop_chunk() override { windows_.clear(); }

 private:
  const Mesh& mesh_;
  Gpu& gpu_;
  std::size_t bytes_;
  std::vector<Gpu::Buffer> windows_;
};

class HipGpu final : public Gpu {
 public:
  HipGpu() {
    ANYSHMEM_HIP(hipGetDevice, &device_);
    int lowest = 0;
    int highest = 0;
    ANYSHMEM_HIP(hipDeviceGetStreamPriorityRange, &lowest, &highest);
    ANYSHMEM_HIP(hipStreamCreateWithPriority, &stream_, hipStreamNonBlocking, highest);
    ANYSHMEM_HIP(hipModuleLoadData, &module_, anyshmem_hip_kernels);
    ANYSHMEM_HIP(hipModuleGetFunction, &atomic_kernel_, module_, "anyshmem_atomic");
  }

  ~HipGpu() override {
    hip().succeeded(hip().hipModuleUnload(module_));
    hip().succeeded(hip().hipStreamDestroy(stream_));
  }

  std::string name() const override { return concat("GPU ", device_, " (", name_of(device_), ")"); }

  std::unique_ptr<Backing> make_heap(const Mesh& mesh, std::optional<std::size_t> cap) override {
    constexpr std::size_t kLibraryShare = 2 * kMiB;
    return std::make_unique<HipMemory>(mesh, *this,
                                       round_up(cap.value_or(kGiB), kLibraryShare) + kLibraryShare);
  }

  bool cpu_maps_heap() const override { return true; }

  Buffer allocate(std::size_t bytes) override {
    const HipScope scope(device_);
    void* start = nullptr;
    ANYSHMEM_HIP(hipExtMallocWithFlags, &start, bytes, kUncached);
    return {start, [](void* buffer) { hip().succeeded(hip().hipFree(buffer)); }};
  }

  Buffer allocate_pinned(std::size_t bytes) override {
    const HipScope scope(device_);
    void* start = nullptr;
    ANYSHMEM_HIP(hipHostMalloc, &start, bytes, hipHostMallocCoherent);
    return {start, [](void* buffer) { hip().succeeded(hip().hipHostFree(buffer)); }};
  }

  void pin(void* start, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipHostRegister, start, bytes, hipHostRegisterPortable | hipHostRegisterMapped);
    void* seen_by_gpu = nullptr;
    if (!hip().succeeded(hip().hipHostGetDevicePointer(&seen_by_gpu, start, 0)) ||
        seen_by_gpu != start) {
      unpin(start);
      throw Error("this GPU cannot use the CPU's address for pinned memory");
    }
  }

  void unpin(void* start) noexcept override { hip().succeeded(hip().hipHostUnregister(start)); }

  bool is_gpu_memory(const void* address) const override {
    unsigned type = 0;
    return hip().succeeded(hip().hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                        const_cast<void*>(address))) &&
           type == hipMemoryTypeDevice;
  }

  void enqueue_copy(void* to, const void* from, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipMemcpyAsync, to, from, bytes, hipMemcpyDefault, stream_);
  }

  void enqueue_clear(void* start, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipMemsetAsync, start, 0, bytes, stream_);
  }

  void enqueue_atomic(AtomicRequest request, std::uint64_t* pinned_reply) override {
    const HipScope scope(device_);
    std::array<void*, 2> arguments{&request, static_cast<void*>(&pinned_reply)};
    ANYSHMEM_HIP(hipModuleLaunchKernel, atomic_kernel_, 1, 1, 1, 1, 1, 1, 0, stream_,
                 arguments.data(), nullptr);
  }

  void enqueue_with(const std::function<void(void*)>& work) override {
    const HipScope scope(device_);
    work(stream_);
  }

  void wait_for_stream() override { ANYSHMEM_HIP(hipStreamSynchronize, stream_); }

  void wait_for_device() override {
    const HipScope scope(device_);
    hip().check(hip().hipDeviceSynchronize(), "hipDeviceSynchronize");
  }

 private:
  int device_ = 0;
  hipStream_t stream_ = nullptr;
  hipModule_t module_ = nullptr;
  hipFunction_t atomic_kernel_ = nullptr;
};

}  // namespace

const Vendor* hip_vendor() {
  // HIP always has a current device, so a program that has loaded it counts as using that one.
  static constexpr Vendor kVendor{
      "HIP",
      [] {
        int count = 0;
        return is_loaded(runtime_file().c_str()) &&
               hip().succeeded(hip().hipGetDeviceCount(&count));
      },
      [] {
        int count = 0;
        ANYSHMEM_HIP(hipGetDeviceCount, &count);
        std::vector<std::string> names(count);
        for (int device = 0; device < count; ++device) names[device] = name_of(device);
        return names;
      },
      [](int /*pe*/) -> std::unique_ptr<Gpu> { return std::make_unique<HipGpu>(); }};
  return &kVendor;
}

}  // namespace anyshmem
