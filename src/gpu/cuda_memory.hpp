// A heap in NVIDIA GPU memory. Each chunk is passed round as a descriptor and mapped into its
// owner's window in every process.
#pragma once

#include <vector>

#include "bootstrap/mesh.hpp"
#include "gpu/cuda_driver.hpp"
#include "heap/backing.hpp"

namespace anyshmem {

class CudaMemory final : public Backing {
 public:
  // Collective.
  CudaMemory(const Mesh& mesh, CUcontext context, CUdevice device);
  ~CudaMemory() override;

  Shape shape() const override { return shape_; }
  char* window(int pe) const override { return reinterpret_cast<char*>(start_of(pe)); }
  std::optional<std::string> push_chunk(std::size_t offset, std::size_t bytes) override;
  void pop_chunk() override;

 private:
  struct Chunk {
    std::size_t offset;
    std::size_t bytes;
    int mapped_windows;
  };

  CUdeviceptr start_of(int pe) const { return reservation_ + pe * stride_; }
  void map_next_window(Chunk& chunk, CUmemGenericAllocationHandle memory);

  const Mesh& mesh_;
  CUcontext context_;
  CUmemAllocationProp properties_{};
  CUdeviceptr reservation_ = 0;
  std::size_t stride_ = 0;
  Shape shape_{};
  std::vector<Chunk> chunks_;
};

}  // namespace anyshmem
