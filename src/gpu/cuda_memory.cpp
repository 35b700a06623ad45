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

}  // namespace

CudaMemory::CudaMemory(const Mesh& mesh, CUcontext context, CUdevice device)
    : mesh_(mesh), context_(context) {
  const CudaScope scope(context_);
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.requestedHandleTypes = kHandleType;
  properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties_.location.id = device;

  std::size_t total = 0;
  ANYSHMEM_CUDA(cuDeviceTotalMem, &total, device);
  stride_ = reserve_windows(total, [&](std::size_t window, std::size_t alignment) {
    return cuda().cuMemAddressReserve(&reservation_, window * mesh.n_pes(), alignment, 0, 0) ==
           CUDA_SUCCESS;
  });
  std::size_t granule = 0;
  ANYSHMEM_CUDA(cuMemGetAllocationGranularity, &granule, &properties_,
                CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  shape_ = {mesh.minimum(stride_), std::ranges::max(mesh.gather(granule)), false};
}

CudaMemory::~CudaMemory() {
  while (!chunks_.empty()) CudaMemory::pop_chunk();
  const CudaScope scope(context_);
  cuda().cuMemAddressFree(reservation_, stride_ * mesh_.n_pes());
}

std::optional<std::string> CudaMemory::push_chunk(std::size_t offset, std::size_t bytes) {
  const CudaScope scope(context_);
  Allocation mine;
  Descriptor exported;
  auto failure = mesh_.first_failure([&] {
    ANYSHMEM_CUDA(cuMemCreate, &mine.handle, bytes, &properties_, 0);
    int fd = -1;
    ANYSHMEM_CUDA(cuMemExportToShareableHandle, &fd, mine.handle, kHandleType, 0);
    exported = Descriptor(fd);
  });
  if (failure) return failure;

  const std::vector<Descriptor> descriptors = mesh_.gather_descriptors(exported);
  Chunk& chunk = chunks_.emplace_back(Chunk{offset, bytes, 0});
  failure = mesh_.first_failure([&] {
    for (int pe = 0; pe < mesh_.n_pes(); ++pe) {
      Allocation theirs;
      if (pe != mesh_.my_pe()) {
        void* fd = reinterpret_cast<void*>(static_cast<std::intptr_t>(descriptors[pe].get()));
        ANYSHMEM_CUDA(cuMemImportFromShareableHandle, &theirs.handle, fd, kHandleType);
      }
      map_next_window(chunk, pe == mesh_.my_pe() ? mine.handle : theirs.handle);
    }
  });
  if (failure) pop_chunk();
  return failure;
}

void CudaMemory::map_next_window(Chunk& chunk, CUmemGenericAllocationHandle memory) {
  const CUdeviceptr start = start_of(chunk.mapped_windows) + chunk.offset;
  ANYSHMEM_CUDA(cuMemMap, start, chunk.bytes, 0, memory, 0);
  ++chunk.mapped_windows;
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  ANYSHMEM_CUDA(cuMemSetAccess, start, chunk.bytes, &access, 1);
}

void CudaMemory::pop_chunk() {
  const CudaScope scope(context_);
  const Chunk chunk = chunks_.back();
  chunks_.pop_back();
  for (int pe = 0; pe < chunk.mapped_windows; ++pe) {
    cuda().cuMemUnmap(start_of(pe) + chunk.offset, chunk.bytes);
  }
}

}  // namespace anyshmem
