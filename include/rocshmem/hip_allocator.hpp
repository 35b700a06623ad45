// Memory that kernels and the host can both load and store.
#pragma once

#include <anyshmem/compiler.hpp>

#if ANYSHMEM_HAS_KERNELS
#include <hip/hip_runtime.h>

#include <cstddef>
#include <stdexcept>

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

class HIPAllocator {
 public:
  void allocate(void** block, std::size_t bytes) const {
    *block = nullptr;
    if (bytes != 0) require(hipMallocManaged(block, bytes, hipMemAttachGlobal));
  }
  void deallocate(void* block) const { require(hipFree(block)); }

 private:
  static void require(hipError_t error) {
    if (error != hipSuccess) throw std::runtime_error(hipGetErrorString(error));
  }
};

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem
#endif
