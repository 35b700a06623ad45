// The vendors that this build lacks.
#include "gpu/gpu.hpp"

namespace anyshmem {

#if !ANYSHMEM_WITH_CUDA
const Vendor* cuda_vendor() { return nullptr; }
#endif

#if !ANYSHMEM_WITH_HIP
const Vendor* hip_vendor() { return nullptr; }
#endif

}  // namespace anyshmem
