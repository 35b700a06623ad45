#include "gpu/hip_memory.hpp"

#include "gpu/hip_runtime.hpp"

namespace anyshmem {
namespace {

// One allocation of a fixed size: a heap that grows is reported to lose the uncached attribute.
class HipMemory final : public Backing {
 public:
  HipMemory(const Mesh& mesh, Gpu& gpu, std::size_t bytes, std::string advice)
      : mesh_(mesh), gpu_(gpu), bytes_(bytes), advice_(std::move(advice)) {}

  Shape shape() const override { return {bytes_, bytes_, false}; }
  char* window(int rank) const override { return static_cast<char*>(windows_[rank].get()); }

  std::optional<std::string> push_chunk(std::size_t /*offset*/, std::size_t bytes) override {
    windows_.resize(mesh_.n_near());
    Gpu::Buffer& mine = windows_[mesh_.near_rank()];
    hipIpcMemHandle_t handle{};
    const auto failure = mesh_.first_failure([&] {
      mine = gpu_.allocate(bytes);
      ANYSHMEM_HIP(hipIpcGetMemHandle, &handle, mine.get());
    });
    if (failure) return *failure + "; ROCSHMEM_HEAP_SIZE sets its size";

    const std::vector<hipIpcMemHandle_t> handles = mesh_.gather(handle);
    return mesh_.first_failure([&] {
      for (int rank = 0; rank < mesh_.n_near(); ++rank) {
        if (rank == mesh_.near_rank()) continue;
        windows_[rank] = open(handles[mesh_.own_machine().first + rank]);
      }
    });
  }

  void pop_chunk() override { windows_.clear(); }

 private:
  Gpu::Buffer open(const hipIpcMemHandle_t& handle) const try {
    void* start = nullptr;
    ANYSHMEM_HIP(hipIpcOpenMemHandle, &start, handle, hipIpcMemLazyEnablePeerAccess);
    return {start, [](void* window) { hip().succeeded(hip().hipIpcCloseMemHandle(window)); }};
  } catch (const Error& error) {
    throw Error(error.what(), advice_);
  }

  const Mesh& mesh_;
  Gpu& gpu_;
  std::size_t bytes_;
  std::string advice_;
  std::vector<Gpu::Buffer> windows_;
};

// Apart from the rest, which a runtime that lacks these can still serve.
struct VirtualMemory {
  void* library = hip().library;
  ANYSHMEM_IMPORT(hipMemGetAllocationGranularity);
  ANYSHMEM_IMPORT(hipMemAddressReserve);
  ANYSHMEM_IMPORT(hipMemAddressFree);
  ANYSHMEM_IMPORT(hipMemRetainAllocationHandle);
  ANYSHMEM_IMPORT(hipMemGetAddressRange);
  ANYSHMEM_IMPORT(hipMemRelease);
  ANYSHMEM_IMPORT(hipMemExportToShareableHandle);
  ANYSHMEM_IMPORT(hipMemImportFromShareableHandle);
  ANYSHMEM_IMPORT(hipMemMap);
  ANYSHMEM_IMPORT(hipMemUnmap);
  ANYSHMEM_IMPORT(hipMemSetAccess);
};

#define ANYSHMEM_VMM(function, ...) hip().check(vmm_.function(__VA_ARGS__), #function)

class HipAliases final : public Aliases {
 public:
  explicit HipAliases(int device) : location_{hipMemLocationTypeDevice, device} {}

  ~HipAliases() override {
    if (reserved_ != 0) hip().succeeded(vmm_.hipMemAddressFree(reservation_, reserved_));
  }

  std::size_t capacity() const override {
    std::size_t total = 0;
    ANYSHMEM_HIP(hipDeviceTotalMem, &total, location_.id);
    return total;
  }

  std::size_t granule() const override {
    hipMemAllocationProp properties{};
    properties.type = hipMemAllocationTypePinned;
    properties.location = location_;
    std::size_t granule = 0;
    ANYSHMEM_VMM(hipMemGetAllocationGranularity, &granule, &properties,
                 hipMemAllocationGranularityRecommended);
    return granule;
  }

  char* reserve(std::size_t bytes, std::size_t alignment) override {
    if (!hip().succeeded(vmm_.hipMemAddressReserve(&reservation_, bytes, alignment, nullptr, 0)))
      return nullptr;
    reserved_ = bytes;
    return static_cast<char*>(reservation_);
  }

  Piece share(char* buffer, std::size_t bytes) override {
    const HipScope scope(location_.id);
    hipMemGenericAllocationHandle_t handle{};
    if (!hip().succeeded(vmm_.hipMemRetainAllocationHandle(&handle, buffer))) {
      throw Error("the buffer is not memory from hipMemCreate");
    }
    int fd = -1;
    const hipError_t exported = vmm_.hipMemExportToShareableHandle(&fd, handle, kHandleType, 0);
    Descriptor memory(fd);
    hip().succeeded(vmm_.hipMemRelease(handle));
    hip().check(exported, "hipMemExportToShareableHandle");

    void* start = nullptr;
    std::size_t whole = 0;
    ANYSHMEM_VMM(hipMemGetAddressRange, &start, &whole, buffer);
    if (bytes > whole - (buffer - static_cast<char*>(start)))
      throw Error("the buffer runs past the end of its allocation");
    return {std::move(memory), static_cast<char*>(start), whole};
  }

  void map(char* at, std::size_t bytes, const Descriptor& memory) override {
    const HipScope scope(location_.id);
    // Before 7.1, HIP takes the descriptor's address rather than its value.
    int fd = memory.get();
    void* shared =
        HIP_VERSION < 70100000 ? &fd : reinterpret_cast<void*>(static_cast<std::intptr_t>(fd));
    hipMemGenericAllocationHandle_t handle{};
    ANYSHMEM_VMM(hipMemImportFromShareableHandle, &handle, shared, kHandleType);
    const hipError_t mapped = vmm_.hipMemMap(at, bytes, 0, handle, 0);
    hip().succeeded(vmm_.hipMemRelease(handle));
    hip().check(mapped, "hipMemMap");

    const hipMemAccessDesc access{location_, hipMemAccessFlagsProtReadWrite};
    const hipError_t opened = vmm_.hipMemSetAccess(at, bytes, &access, 1);
    if (opened != hipSuccess) unmap(at, bytes);
    hip().check(opened, "hipMemSetAccess");
  }

  void unmap(char* at, std::size_t bytes) noexcept override {
    hip().succeeded(vmm_.hipMemUnmap(at, bytes));
  }

 private:
  static constexpr auto kHandleType = hipMemHandleTypePosixFileDescriptor;

  VirtualMemory vmm_;
  hipMemLocation location_;
  void* reservation_ = nullptr;
  std::size_t reserved_ = 0;
};

}  // namespace

std::unique_ptr<Backing> make_hip_heap(const Mesh& mesh, Gpu& gpu, std::size_t bytes,
                                       std::string advice) {
  return std::make_unique<HipMemory>(mesh, gpu, bytes, std::move(advice));
}

std::unique_ptr<Aliases> make_hip_aliases(int device) {
  return std::make_unique<HipAliases>(device);
}

}  // namespace anyshmem
