// AMD GPUs, through the HIP runtime. Compiled and linked, but not yet run on AMD hardware.
#include <array>

#include "gpu/embed.hpp"
#include "gpu/gpu.hpp"
#include "gpu/grid.hpp"
#include "gpu/hip_memory.hpp"
#include "gpu/hip_runtime.hpp"
#include "gpu/links.hpp"

ANYSHMEM_EMBED(anyshmem_hip_kernels, ANYSHMEM_HIP_KERNELS);

namespace anyshmem {
namespace {

#ifdef hipDeviceMallocUncached
constexpr unsigned kUncached = hipDeviceMallocUncached;
#else
constexpr unsigned kUncached = hipDeviceMallocFinegrained;  // Uncached, before there was a choice.
#endif

using BusId = std::array<char, 32>;

int count_devices() {
  int count = 0;
  ANYSHMEM_HIP(hipGetDeviceCount, &count);  // Fails if there is none.
  return count;
}

std::string name_of(int device) {
  std::array<char, 256> name{};
  ANYSHMEM_HIP(hipDeviceGetName, name.data(), name.size(), device);
  return name.data();
}

// Nothing for memory that the runtime does not know.
std::optional<unsigned> memory_type(const void* address) {
  unsigned type = 0;
  const bool known = hip().succeeded(hip().hipPointerGetAttribute(
      &type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, const_cast<void*>(address)));
  // Since HIP 6 such memory is no error, but has the type 0.
  return known && (HIP_VERSION_MAJOR < 6 || type != 0) ? std::optional(type) : std::nullopt;
}

// A template, since older headers lack the attribute.
template <class Attribute = hipDeviceAttribute_t>
int wall_clock_kilohertz([[maybe_unused]] int device) {
  if constexpr (requires { Attribute::hipDeviceAttributeWallClockRate; }) {
    int rate = 0;
    ANYSHMEM_HIP(hipDeviceGetAttribute, &rate, Attribute::hipDeviceAttributeWallClockRate, device);
    if (rate > 0) return rate;
  }
  constexpr int usual_rate = 100'000;
  return usual_rate;
}

class HipGpu final : public Gpu, private Launcher {
 public:
  HipGpu() {
    count_devices();  // The one call that is sure to say that no GPU is visible.
    ANYSHMEM_HIP(hipGetDevice, &device_);
    int lowest = 0;
    int highest = 0;
    ANYSHMEM_HIP(hipDeviceGetStreamPriorityRange, &lowest, &highest);
    for (hipStream_t* stream : {&stream_, &ring_stream_}) {
      ANYSHMEM_HIP(hipStreamCreateWithPriority, stream, hipStreamNonBlocking, highest);
    }
    load_own_kernels(*this, [&] {
      ANYSHMEM_HIP(hipModuleLoadData, &module_, anyshmem_hip_kernels);
      ANYSHMEM_HIP(hipModuleGetFunction, &ring_kernel_, module_, "anyshmem_ring");
      for (int i = 0; i < StreamKernel::kCount; ++i) {
        ANYSHMEM_HIP(hipModuleGetFunction, &stream_kernels_[i], module_, StreamKernel::kSymbols[i]);
      }
    });
  }

  ~HipGpu() override {
    hip().succeeded(hip().hipModuleUnload(module_));
    hip().succeeded(hip().hipStreamDestroy(stream_));
    hip().succeeded(hip().hipStreamDestroy(ring_stream_));
  }

  std::string name() const override { return concat("GPU ", device_, " (", name_of(device_), ")"); }
  int ordinal() const override { return device_; }

  std::string architecture() const override {
    hipDeviceProp_t properties{};
    ANYSHMEM_HIP(hipGetDeviceProperties, &properties, device_);
    const std::string with_features = properties.gcnArchName;
    return with_features.substr(0, with_features.find(':'));
  }

  int meet_peers(const Mesh& mesh) override {
    BusId bus{};
    int processors = 0;
    ANYSHMEM_HIP(hipDeviceGetPCIBusId, bus.data(), bus.size(), device_);
    ANYSHMEM_HIP(hipDeviceGetAttribute, &processors, hipDeviceAttributeMultiprocessorCount,
                 device_);
    const std::vector<BusId> peers = mesh.gather(bus);
    faults_ = find_link_faults(mesh, peers, kHipVisibility,
                               [&](const BusId& peer) { return link_to(peer); });
    return share_gpu(mesh, peers, processors, shape_);
  }

  std::unique_ptr<Backing> make_heap(const Mesh& mesh, std::size_t library_bytes,
                                     std::optional<std::size_t> cap) override {
    if (!faults_.lacking.empty()) throw Error(faults_.lacking, kHeapWithoutLinks);
    // HIP may map the memory of a hidden GPU, so that is blamed only if it does not.
    return make_hip_heap(
        mesh, *this, round_up(library_bytes + cap.value_or(kGiB), 2 * kMiB),
        concat(faults_.hidden.empty() ? "" : "; ", faults_.hidden, kHeapWithoutLinks));
  }

  std::unique_ptr<Aliases> make_aliases() override {
    if (!faults_.lacking.empty()) throw Error(faults_.lacking);
    return make_hip_aliases(device_);
  }

  Maker maker() const override { return Maker::amd; }
  bool cpu_maps_heap() const override { return true; }
  unsigned nanoseconds_per_tick() const override {
    return std::max(1'000'000 / wall_clock_kilohertz(device_), 1);
  }

  Buffer allocate(std::size_t bytes) override {
    const HipScope scope(device_);
    void* start = nullptr;
    ANYSHMEM_HIP_TAKING(library, bytes, hipExtMallocWithFlags, &start, bytes, kUncached);
    return {start, [](void* buffer) { hip().succeeded(hip().hipFree(buffer)); }};
  }

  Buffer allocate_pinned(std::size_t bytes) override {
    const HipScope scope(device_);
    void* start = nullptr;
    ANYSHMEM_HIP_TAKING(pinned, bytes, hipHostMalloc, &start, bytes, hipHostMallocCoherent);
    return {start, [](void* buffer) { hip().succeeded(hip().hipHostFree(buffer)); }};
  }

  void pin(void* start, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP_TAKING(pinned, bytes, hipHostRegister, start, bytes,
                        hipHostRegisterPortable | hipHostRegisterMapped);
    void* seen_by_gpu = nullptr;
    if (!hip().succeeded(hip().hipHostGetDevicePointer(&seen_by_gpu, start, 0)) ||
        seen_by_gpu != start) {
      unpin(start);
      throw Error("this GPU cannot use the CPU's address for pinned memory");
    }
  }

  void unpin(void* start) noexcept override { hip().succeeded(hip().hipHostUnregister(start)); }

  bool is_gpu_memory(const void* address) const override {
    return memory_type(address) == hipMemoryTypeDevice;
  }

  void enqueue_copy(void* to, const void* from, std::size_t bytes) override {
    copy(stream_, to, from, bytes);
  }

  void enqueue_rows(void* to, const void* from, Axis rows, std::size_t width) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipMemcpy2DAsync, to, rows.to, from, rows.from, width, rows.count,
                 hipMemcpyDefault, stream_);
  }

  void enqueue_clear(void* start, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipMemsetAsync, start, 0, bytes, stream_);
  }

  void launch_ring(RingLaunch launch) override {
    const HipScope scope(device_);
    void* argument = &launch;
    ANYSHMEM_HIP(hipModuleLaunchKernel, ring_kernel_, 1, 1, 1, launch.threads, 1, 1, 0,
                 ring_stream_, &argument, nullptr);
  }

  void check_ring() override {
    const HipScope scope(device_);
    const hipError_t result = hip().hipStreamQuery(ring_stream_);
    if (result != hipErrorNotReady) hip().check(result, "hipStreamQuery");
  }

  void enqueue_with(const std::function<void(void*)>& work) override {
    const HipScope scope(device_);
    work(stream_);
  }

  void wait_for_stream() override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipStreamSynchronize, stream_);
  }

  Launcher* launcher() override { return this; }
  void* own_module() const override { return module_; }

 private:
  // With no number for a stream, a signal after several blocks always takes a second launch.
  Shape shape() const override {
    return {shape_.threads, shape_.processors, shape_.lanes, 64 << 10};
  }

  void launch(void* stream, const StreamWork& work, unsigned blocks, unsigned threads) override {
    const HipScope scope(device_);
    void* argument = const_cast<StreamWork*>(&work);
    ANYSHMEM_HIP(hipModuleLaunchKernel, stream_kernels_[StreamKernel::of(work)], blocks, 1, 1,
                 threads, 1, 1, 0, static_cast<hipStream_t>(stream), &argument, nullptr);
  }

  void copy(void* stream, void* to, const void* from, std::size_t bytes) override {
    const HipScope scope(device_);
    ANYSHMEM_HIP(hipMemcpyAsync, to, from, bytes, hipMemcpyDefault,
                 static_cast<hipStream_t>(stream));
  }

  void call_back(void* stream, void (*function)(void*), void* data) override {
    // Found at first use, so that a runtime that lacks it can still serve the rest.
    void* library = hip().library;
    static const ANYSHMEM_IMPORT(hipLaunchHostFunc);
    const HipScope scope(device_);
    hip().check(hipLaunchHostFunc(static_cast<hipStream_t>(stream), function, data),
                "hipLaunchHostFunc");
  }

  bool reaches(const void* address) const override { return memory_type(address).has_value(); }

  std::optional<std::uint64_t> identify(void* /*stream*/) const override { return std::nullopt; }

  void* thread_stream() const override { return hipStreamPerThread; }

  std::optional<Global> find_global(void* module, const char* name) const override {
    const HipScope scope(device_);
    void* address = nullptr;
    std::size_t bytes = 0;
    if (!hip().succeeded(
            hip().hipModuleGetGlobal(&address, &bytes, static_cast<hipModule_t>(module), name)))
      return std::nullopt;
    return Global{address, bytes};
  }

  void wait_for_device() override {
    const HipScope scope(device_);
    hip().check(hip().hipDeviceSynchronize(), "hipDeviceSynchronize");
  }

  std::optional<GpuLink> link_to(const BusId& bus) const {
    int peer = 0;
    if (!hip().succeeded(hip().hipDeviceGetByPCIBusId(&peer, bus.data()))) return std::nullopt;
    // A runtime that cannot say is left to try.
    const auto has = [&](hipDeviceP2PAttr need) {
      int supported = 0;
      return !hip().succeeded(hip().hipDeviceGetP2PAttribute(&supported, need, device_, peer)) ||
             supported != 0;
    };
    return GpuLink{has(hipDevP2PAttrAccessSupported), has(hipDevP2PAttrNativeAtomicSupported)};
  }

  int device_ = 0;
  LinkFaults faults_;
  hipStream_t stream_ = nullptr;
  hipStream_t ring_stream_ = nullptr;
  hipModule_t module_ = nullptr;
  hipFunction_t ring_kernel_ = nullptr;
  std::array<hipFunction_t, StreamKernel::kCount> stream_kernels_{};
  Shape shape_{};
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
        const int count = count_devices();
        std::vector<std::string> names(count);
        for (int device = 0; device < count; ++device) names[device] = name_of(device);
        return names;
      },
      [](int /*local_rank*/) -> std::unique_ptr<Gpu> { return std::make_unique<HipGpu>(); }};
  return &kVendor;
}

}  // namespace anyshmem
