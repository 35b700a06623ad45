// A file without kernels, which needs no GPU header. It takes any vendor's streams and modules.
#pragma once

#include <anyshmem/compiler.hpp>

struct __half;
struct __hip_bfloat16;

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

using VendorHalf = __half;
using VendorBFloat16 = __hip_bfloat16;

namespace target {

using Stream = void*;
using Module = void*;

inline void* handle_of(Stream stream) { return stream; }

}  // namespace target
}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
