#include "gpu/cuda_memory.hpp"

namespace anyshmem {
namespace {

constexpr auto kHandleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

// Physical memory, which lives on for as long as it is mapped anywhere.
struct Allocation {
  Allocation() = default;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() {
    if (handle != 0) cuda().cuMemRelease(handle);
  }

  CUmemGenericAllocationHandle handle = 0;
};

Descriptor export_memory(const Allocation& allocation) {
  int fd = -1;
  ANYSHMEM_CUDA(cuMemExportToShareableHandle, &fd, allocation.handle, kHandleType, 0);
  return Descriptor(fd);
}

class CudaAliases final : public Aliases {
 public:
  CudaAliases(CUcontext context, CUdevice device) : context_(context), device_(device) {
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.requestedHandleTypes = kHandleType;
    properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties_.location.id = device;
  }

  ~CudaAliases() override {
    const CudaScope scope(context_);
    if (reserved_ != 0) cuda().cuMemAddressFree(reservation_, reserved_);
  }

  std::size_t capacity() const override {
    std::size_t total = 0;
    ANYSHMEM_CUDA(cuDeviceTotalMem, &total, device_);
    return total;
  }

  std::size_t granule() const override {
    const CudaScope scope(context_);
    std::size_t granule = 0;
    ANYSHMEM_CUDA(cuMemGetAllocationGranularity, &granule, &properties_,
                  CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    return granule;
  }

  char* reserve(std::size_t bytes, std::size_t alignment) override {
    const CudaScope scope(context_);
    if (cuda().cuMemAddressReserve(&reservation_, bytes, alignment, 0, 0) != CUDA_SUCCESS)
      return nullptr;
    reserved_ = bytes;
    return reinterpret_cast<char*>(reservation_);
  }

  Piece share(char* buffer, std::size_t bytes) override {
    const CudaScope scope(context_);
    Allocation allocation;
    if (cuda().cuMemRetainAllocationHandle(&allocation.handle, buffer) != CUDA_SUCCESS) {
      throw Error("the buffer is not memory from cuMemCreate");
    }
    CUdeviceptr start = 0;
    std::size_t whole = 0;
    ANYSHMEM_CUDA(cuMemGetAddressRange, &start, &whole, on_device(buffer));
    if (bytes > start + whole - on_device(buffer))
      throw Error("the buffer runs past the end of its allocation");
    try {
      return {export_memory(allocation), reinterpret_cast<char*>(start), whole};
    } catch (const Error& error) {
      throw Error("the memory needs CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR: ", error.what());
    }
  }

  void map(char* at, std::size_t bytes, const Descriptor& memory) override {
    const CudaScope scope(context_);
    Allocation allocation;
    void* fd = reinterpret_cast<void*>(static_cast<std::intptr_t>(memory.get()));
    ANYSHMEM_CUDA(cuMemImportFromShareableHandle, &allocation.handle, fd, kHandleType);
    map(at, bytes, allocation);
  }

  void map(char* at, std::size_t bytes, const Allocation& allocation) {
    ANYSHMEM_CUDA(cuMemMap, on_device(at), bytes, 0, allocation.handle, 0);
    const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const CUresult result = cuda().cuMemSetAccess(on_device(at), bytes, &access, 1);
    if (result != CUDA_SUCCESS) unmap(at, bytes);
    cuda().check(result, "cuMemSetAccess");
  }

  void unmap(char* at, std::size_t bytes) noexcept override {
    const CudaScope scope(context_);
    cuda().cuMemUnmap(on_device(at), bytes);
  }

  const CUmemAllocationProp& properties() const { return properties_; }

 private:
  CUcontext context_;
  CUdevice device_;
  CUmemAllocationProp properties_{};
  CUdeviceptr reservation_ = 0;
  std::size_t reserved_ = 0;
};

class CudaHeap final : public Backing {
 public:
  CudaHeap(const Mesh& mesh, CUcontext context, CUdevice device)
      : mesh_(mesh), context_(context), aliases_(context, device) {
    stride_ = reserve_windows(aliases_.capacity(), [&](std::size_t window, std::size_t alignment) {
      first_window_ = aliases_.reserve(window * mesh.n_near(), alignment);
      return first_window_ != nullptr;
    });
    shape_ = {mesh.minimum(stride_), std::ranges::max(mesh.gather(aliases_.granule())), false};
  }

  ~CudaHeap() override {
    while (!chunks_.empty()) CudaHeap::pop_chunk();
  }

  Shape shape() const override { return shape_; }
  char* window(int rank) const override { return first_window_ + rank * stride_; }

  std::optional<std::string> push_chunk(std::size_t offset, std::size_t bytes) override {
    const CudaScope scope(context_);
    Allocation mine;
    Descriptor exported;
    auto failure = mesh_.first_failure([&] {
      ANYSHMEM_CUDA_TAKING(heap, bytes, cuMemCreate, &mine.handle, bytes, &aliases_.properties(),
                           0);
      exported = export_memory(mine);
    });
    if (failure) return failure;

    const std::vector<Descriptor> descriptors = mesh_.gather_descriptors(exported);
    Chunk& chunk = chunks_.emplace_back(Chunk{offset, bytes, 0});
    failure = mesh_.first_failure([&] {
      for (int& rank = chunk.mapped_windows; rank < mesh_.n_near(); ++rank) {
        if (rank == mesh_.near_rank()) {
          aliases_.map(window(rank) + offset, bytes, mine);
        } else {
          aliases_.map(window(rank) + offset, bytes, descriptors[rank]);
        }
      }
    });
    if (failure) pop_chunk();
    return failure;
  }

  void pop_chunk() override {
    const Chunk chunk = chunks_.back();
    chunks_.pop_back();
    for (int rank = 0; rank < chunk.mapped_windows; ++rank)
      aliases_.unmap(window(rank) + chunk.offset, chunk.bytes);
  }

 private:
  struct Chunk {
    std::size_t offset;
    std::size_t bytes;
    int mapped_windows;
  };

  const Mesh& mesh_;
  CUcontext context_;
  CudaAliases aliases_;
  char* first_window_ = nullptr;
  std::size_t stride_ = 0;
  Shape shape_{};
  std::vector<Chunk> chunks_;
};

}  // namespace

std::unique_ptr<Backing> make_cuda_heap(const Mesh& mesh, CUcontext context, CUdevice device) {
  return std::make_unique<CudaHeap>(mesh, context, device);
}

std::unique_ptr<Aliases> make_cuda_aliases(CUcontext context, CUdevice device) {
  return std::make_unique<CudaAliases>(context, device);
}

}  // namespace anyshmem
