// NVIDIA GPUs, through the driver's interface.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "gpu/cuda_driver.hpp"
#include "gpu/cuda_memory.hpp"
#include "gpu/embed.hpp"
#include "gpu/gpu.hpp"
#include "gpu/grid.hpp"
#include "gpu/links.hpp"

ANYSHMEM_EMBED(anyshmem_cuda_kernels, ANYSHMEM_CUDA_KERNELS);

namespace anyshmem {
namespace {

using Uuid = std::array<char, sizeof(CUuuid)>;

std::vector<CUdevice> visible_devices() {
  ANYSHMEM_CUDA(cuInit, 0);  // Fails if there is none.
  int count = 0;
  ANYSHMEM_CUDA(cuDeviceGetCount, &count);
  std::vector<CUdevice> devices(count);
  for (int i = 0; i < count; ++i) ANYSHMEM_CUDA(cuDeviceGet, &devices[i], i);
  return devices;
}

std::string name_of(CUdevice device) {
  std::array<char, 256> name{};
  ANYSHMEM_CUDA(cuDeviceGetName, name.data(), name.size(), device);
  return name.data();
}

Uuid uuid_of(CUdevice device) {
  CUuuid uuid{};
  ANYSHMEM_CUDA(cuDeviceGetUuid, &uuid, device);
  return std::bit_cast<Uuid>(uuid);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  return cuda().cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : nullptr;
}

// A context made here stays, and stays current: the program's CUDA runtime adopts it.
CUcontext choose_context(int local_rank) {
  const std::vector<CUdevice> devices = visible_devices();
  CUcontext context = current_context();
  if (context == nullptr) {
    ANYSHMEM_CUDA(cuDevicePrimaryCtxRetain, &context, devices[local_rank % devices.size()]);
    ANYSHMEM_CUDA(cuCtxSetCurrent, context);
  }
  return context;
}

// The runtime lets go of it in an exit handler, while the service thread may still be using it.
void keep_primary_context(CUdevice device) {
  unsigned flags = 0;
  int is_active = 0;
  CUcontext primary = nullptr;
  ANYSHMEM_CUDA(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
  if (is_active != 0) ANYSHMEM_CUDA(cuDevicePrimaryCtxRetain, &primary, device);
}

// The library's kernels stay for as long as their context: the driver leaks hundreds of KiB of host
// memory each time that it unloads them.
CUmodule own_kernels_in(CUcontext context) {
  static std::map<unsigned long long, CUmodule> loaded;
  unsigned long long id = 0;  // A later context can have the same address, but not this.
  ANYSHMEM_CUDA(cuCtxGetId, context, &id);
  CUmodule& module = loaded[id];
  if (module == nullptr) ANYSHMEM_CUDA(cuModuleLoadData, &module, anyshmem_cuda_kernels);
  return module;
}

// Zero for memory that the driver does not know.
unsigned memory_type(const void* address) {
  // The plural call, because it takes ordinary memory without an error.
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  ANYSHMEM_CUDA(cuPointerGetAttributes, 1, &attribute, &answer, on_device(address));
  return type;
}

class CudaGpu final : public Gpu, private Launcher {
 public:
  explicit CudaGpu(int local_rank) : context_(choose_context(local_rank)) {
    ANYSHMEM_CUDA(cuCtxGetDevice, &device_);
    keep_primary_context(device_);
    // The highest priority, so that its work does not queue behind the program's waiting blocks.
    int lowest = 0;
    int highest = 0;
    ANYSHMEM_CUDA(cuCtxGetStreamPriorityRange, &lowest, &highest);
    for (CUstream* stream : {&stream_, &ring_stream_}) {
      ANYSHMEM_CUDA(cuStreamCreateWithPriority, stream, CU_STREAM_NON_BLOCKING, highest);
    }
    // Loaded now, because loading later could wait for a kernel that is waiting for this one.
    load_own_kernels(*this, [&] {
      module_ = own_kernels_in(context_);
      ANYSHMEM_CUDA(cuModuleGetFunction, &ring_kernel_, module_, "anyshmem_ring");
      for (int i = 0; i < StreamKernel::kCount; ++i) {
        ANYSHMEM_CUDA(cuModuleGetFunction, &stream_kernels_[i], module_, StreamKernel::kSymbols[i]);
      }
    });
    constexpr int first_that_overlaps = 90;
    int compiled_for = 0;
    ANYSHMEM_CUDA(cuFuncGetAttribute, &compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, ring_kernel_);
    can_overlap_ = compiled_for >= first_that_overlaps;
  }

  ~CudaGpu() override {
    const CudaScope scope(context_);
    cuda().cuStreamDestroy(stream_);
    cuda().cuStreamDestroy(ring_stream_);
  }

  std::string name() const override { return concat("GPU ", device_, " (", name_of(device_), ")"); }
  int ordinal() const override { return device_; }

  std::string architecture() const override {
    return concat("sm_", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  }

  std::optional<std::string> warning() const override {
    int under_mps = 0;
    cuda().cuDeviceGetAttribute(&under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device_);
    if (under_mps != 0 || std::set(peers_.begin(), peers_.end()).size() == peers_.size()) {
      return std::nullopt;
    }
    return "PEs share a GPU without MPS, so their kernels take turns and each wait for a peer "
           "costs "
           "milliseconds; anyshmem run starts MPS where nvidia-cuda-mps-control is installed";
  }

  int meet_peers(const Mesh& mesh) override {
    peers_ = mesh.gather(uuid_of(device_));
    faults_ = find_link_faults(mesh, peers_, kCudaVisibility,
                               [&](const Uuid& uuid) { return link_to(uuid); });
    return share_gpu(mesh, peers_, attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), shape_);
  }

  std::unique_ptr<Backing> make_heap(const Mesh& mesh, std::size_t /*library_bytes*/,
                                     std::optional<std::size_t> /*cap*/) override {
    require_links(kHeapWithoutLinks);
    return make_cuda_heap(mesh, context_, device_);
  }

  std::unique_ptr<Aliases> make_aliases() override {
    require_links("");
    return make_cuda_aliases(context_, device_);
  }

  Maker maker() const override { return Maker::nvidia; }
  bool cpu_maps_heap() const override { return false; }

  Buffer allocate(std::size_t bytes) override {
    const CudaScope scope(context_);
    CUdeviceptr start = 0;
    ANYSHMEM_CUDA_TAKING(library, bytes, cuMemAlloc, &start, bytes);
    return {reinterpret_cast<void*>(start), [context = context_](void* buffer) {
              const CudaScope scope(context);
              cuda().cuMemFree(on_device(buffer));
            }};
  }

  Buffer allocate_pinned(std::size_t bytes) override {
    const CudaScope scope(context_);
    void* start = nullptr;
    ANYSHMEM_CUDA_TAKING(pinned, bytes, cuMemHostAlloc, &start, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
    return {start, [context = context_](void* buffer) {
              const CudaScope scope(context);
              cuda().cuMemFreeHost(buffer);
            }};
  }

  void pin(void* start, std::size_t bytes) override {
    if (attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) == 0)
      throw Error("this GPU cannot use the CPU's address for pinned memory");
    const CudaScope scope(context_);
    ANYSHMEM_CUDA_TAKING(pinned, bytes, cuMemHostRegister, start, bytes,
                         CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  }

  void unpin(void* start) noexcept override {
    const CudaScope scope(context_);
    cuda().cuMemHostUnregister(start);
  }

  bool is_gpu_memory(const void* address) const override {
    return memory_type(address) == CU_MEMORYTYPE_DEVICE;
  }

  void enqueue_copy(void* to, const void* from, std::size_t bytes) override {
    copy(stream_, to, from, bytes);
  }

  void enqueue_rows(void* to, const void* from, Axis rows, std::size_t width) override {
    CUDA_MEMCPY2D plane{};  // NOLINT(bugprone-invalid-enum-default-initialization): set below.
    plane.srcMemoryType = is_gpu_memory(from) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    plane.srcHost = from;
    plane.srcDevice = on_device(from);
    plane.srcPitch = rows.from;
    plane.dstMemoryType = is_gpu_memory(to) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    plane.dstHost = to;
    plane.dstDevice = on_device(to);
    plane.dstPitch = rows.to;
    plane.WidthInBytes = width;
    plane.Height = rows.count;
    const CudaScope scope(context_);
    ANYSHMEM_CUDA(cuMemcpy2DAsync, &plane, stream_);
  }

  void enqueue_clear(void* start, std::size_t bytes) override {
    const CudaScope scope(context_);
    ANYSHMEM_CUDA(cuMemsetD8Async, on_device(start), 0, bytes, stream_);
  }

  void launch_ring(RingLaunch launch) override {
    const CudaScope scope(context_);
    void* argument = &launch;
    ANYSHMEM_CUDA(cuLaunchKernel, ring_kernel_, 1, 1, 1, launch.threads, 1, 1, 0, ring_stream_,
                  &argument, nullptr);
  }

  void check_ring() override {
    const CudaScope scope(context_);
    const CUresult result = cuda().cuStreamQuery(ring_stream_);
    if (result != CUDA_ERROR_NOT_READY) cuda().check(result, "cuStreamQuery");
  }

  void enqueue_with(const std::function<void(void*)>& work) override {
    const CudaScope scope(context_);
    work(stream_);
  }

  void wait_for_stream() override {
    const CudaScope scope(context_);
    ANYSHMEM_CUDA(cuStreamSynchronize, stream_);
  }

  Launcher* launcher() override { return this; }
  void* own_module() const override { return module_; }

 private:
  Shape shape() const override { return shape_; }

  void launch(void* stream, const StreamWork& work, unsigned blocks, unsigned threads) override {
    const CudaScope scope(context_);
    void* argument = const_cast<StreamWork*>(&work);
    CUlaunchAttribute overlap{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {}, {}};
    overlap.value.programmaticStreamSerializationAllowed = 1;
    // A larger grid that started early could crowd out what the earlier kernel is waiting for.
    const bool overlaps = can_overlap_ && blocks <= shape_.lanes;
    const CUlaunchConfig config{
        blocks, 1, 1, threads, 1, 1, 0, static_cast<CUstream>(stream), &overlap, overlaps ? 1U : 0};
    ANYSHMEM_CUDA(cuLaunchKernelEx, &config, stream_kernels_[StreamKernel::of(work)], &argument,
                  nullptr);
  }

  void copy(void* stream, void* to, const void* from, std::size_t bytes) override {
    const CudaScope scope(context_);
    ANYSHMEM_CUDA(cuMemcpyAsync, on_device(to), on_device(from), bytes,
                  static_cast<CUstream>(stream));
  }

  void call_back(void* stream, void (*function)(void*), void* data) override {
    const CudaScope scope(context_);
    ANYSHMEM_CUDA(cuLaunchHostFunc, static_cast<CUstream>(stream), function, data);
  }

  bool reaches(const void* address) const override { return memory_type(address) != 0; }

  std::optional<std::uint64_t> identify(void* stream) const override {
    const CudaScope scope(context_);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    ANYSHMEM_CUDA(cuStreamIsCapturing, static_cast<CUstream>(stream), &status);
    if (status != CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
    unsigned long long id = 0;
    ANYSHMEM_CUDA(cuStreamGetId, static_cast<CUstream>(stream), &id);
    return id;
  }

  void* thread_stream() const override { return CU_STREAM_PER_THREAD; }

  std::optional<Global> find_global(void* module, const char* name) const override {
    const CudaScope scope(context_);
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    const CUresult result =
        cuda().cuModuleGetGlobal(&address, &bytes, static_cast<CUmodule>(module), name);
    if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
    cuda().check(result, "cuModuleGetGlobal");
    return Global{reinterpret_cast<void*>(address), bytes};
  }

  void wait_for_device() override {
    const CudaScope scope(context_);
    cuda().check(cuda().cuCtxSynchronize(), "cuCtxSynchronize");
  }

  int attribute(CUdevice_attribute which) const {
    int value = 0;
    ANYSHMEM_CUDA(cuDeviceGetAttribute, &value, which, device_);
    return value;
  }

  std::optional<GpuLink> link_to(const Uuid& uuid) const {
    const std::vector<CUdevice> devices = visible_devices();
    const auto peer = std::ranges::find(devices, uuid, uuid_of);
    if (peer == devices.end()) return std::nullopt;
    // A refusal to say counts as a lack, so that a job with a host heap still starts.
    const auto has = [&](CUdevice_P2PAttribute need) {
      int supported = 0;
      return cuda().cuDeviceGetP2PAttribute(&supported, need, device_, *peer) == CUDA_SUCCESS &&
             supported != 0;
    };
    return GpuLink{has(CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED),
                   has(CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED)};
  }

  void require_links(const char* remedy) const {
    if (!faults_.hidden.empty()) throw Error(faults_.hidden, remedy);
    if (!faults_.lacking.empty()) throw Error(faults_.lacking, remedy);
  }

  CUcontext context_;
  CUdevice device_ = 0;
  std::vector<Uuid> peers_;
  LinkFaults faults_;
  CUstream stream_ = nullptr;
  CUstream ring_stream_ = nullptr;
  CUmodule module_ = nullptr;
  CUfunction ring_kernel_ = nullptr;
  std::array<CUfunction, StreamKernel::kCount> stream_kernels_{};
  bool can_overlap_ = false;
  Shape shape_{};
};

}  // namespace

const Vendor* cuda_vendor() {
  static constexpr Vendor kVendor{
      "CUDA", [] { return is_loaded(kCudaDriverFile) && current_context() != nullptr; },
      [] {
        std::vector<std::string> names;
        std::ranges::transform(visible_devices(), std::back_inserter(names), name_of);
        return names;
      },
      [](int local_rank) -> std::unique_ptr<Gpu> { return std::make_unique<CudaGpu>(local_rank); }};
  return &kVendor;
}

}  // namespace anyshmem
