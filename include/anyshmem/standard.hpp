// The parts of the standard library that inline code uses. NVRTC has them under another name.
#pragma once

#ifdef __CUDACC_RTC__
#include <cuda/std/array>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>

namespace anyshmem {
namespace std = ::cuda::std;
}
namespace rocshmem {
namespace std = ::cuda::std;
}

#define ANYSHMEM_MEMCPY memcpy
#else
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#define ANYSHMEM_MEMCPY __builtin_memcpy
#endif
