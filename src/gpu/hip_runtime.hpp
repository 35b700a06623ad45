// The HIP runtime, loaded at run time.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <type_traits>

#include "dynamic_library.hpp"
#include "gpu/advice.hpp"

namespace anyshmem {

// Structures change between major versions, so it is the one whose headers were used.
inline std::string runtime_file() { return concat("libamdhip64.so.", HIP_VERSION_MAJOR); }

inline constexpr std::array kHipHiders{"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                       "CUDA_VISIBLE_DEVICES"};
inline constexpr Visibility kHipVisibility{kHipHiders, "rocminfo"};

struct HipRuntime {
  void* library = load_library(runtime_file().c_str());
  ANYSHMEM_IMPORT(hipGetErrorString);
  ANYSHMEM_IMPORT(hipGetLastError);
  ANYSHMEM_IMPORT(hipGetDevice);
  ANYSHMEM_IMPORT(hipSetDevice);
  ANYSHMEM_IMPORT(hipGetDeviceCount);
  ANYSHMEM_IMPORT(hipDeviceGetName);
  ANYSHMEM_IMPORT(hipDeviceGetPCIBusId);
  ANYSHMEM_IMPORT(hipDeviceGetAttribute);
  ANYSHMEM_IMPORT(hipDeviceGetByPCIBusId);
  ANYSHMEM_IMPORT(hipDeviceGetP2PAttribute);
  ANYSHMEM_IMPORT(hipGetDeviceProperties);
  ANYSHMEM_IMPORT(hipMemGetInfo);
  ANYSHMEM_IMPORT(hipDeviceTotalMem);
  ANYSHMEM_IMPORT(hipDeviceGetStreamPriorityRange);
  ANYSHMEM_IMPORT(hipDeviceSynchronize);
  ANYSHMEM_IMPORT(hipStreamCreateWithPriority);
  ANYSHMEM_IMPORT(hipThreadExchangeStreamCaptureMode);
  ANYSHMEM_IMPORT(hipStreamDestroy);
  ANYSHMEM_IMPORT(hipStreamSynchronize);
  ANYSHMEM_IMPORT(hipStreamQuery);
  ANYSHMEM_IMPORT(hipModuleLoadData);
  ANYSHMEM_IMPORT(hipModuleUnload);
  ANYSHMEM_IMPORT(hipModuleGetFunction);
  ANYSHMEM_IMPORT(hipModuleGetGlobal);
  ANYSHMEM_IMPORT(hipModuleLaunchKernel);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, size_t, unsigned), hipExtMallocWithFlags);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, size_t, unsigned), hipHostMalloc);
  ANYSHMEM_IMPORT_AS(hipError_t (*)(void**, void*, unsigned), hipHostGetDevicePointer);
  ANYSHMEM_IMPORT(hipFree);
  ANYSHMEM_IMPORT(hipHostFree);
  ANYSHMEM_IMPORT(hipHostRegister);
  ANYSHMEM_IMPORT(hipHostUnregister);
  ANYSHMEM_IMPORT(hipPointerGetAttribute);
  ANYSHMEM_IMPORT(hipMemcpyAsync);
  ANYSHMEM_IMPORT(hipMemcpy2DAsync);
  ANYSHMEM_IMPORT(hipMemsetAsync);
  ANYSHMEM_IMPORT(hipIpcGetMemHandle);
  ANYSHMEM_IMPORT(hipIpcOpenMemHandle);
  ANYSHMEM_IMPORT(hipIpcCloseMemHandle);

  // HIP keeps a failure for the program's next hipGetLastError, which should not see the library's.
  bool succeeded(hipError_t result) const {
    if (result != hipSuccess) std::ignore = hipGetLastError();
    return result == hipSuccess;
  }

  void check(hipError_t result, const char* function, Demand demand = {}) const {
    if (succeeded(result)) return;
    throw Error(function, " failed: ", hipGetErrorString(result), advise(result, demand));
  }

  std::string advise(hipError_t result, Demand demand) const {
    if (result == hipErrorOutOfMemory) return advise_on_shortage(demand, free_memory());
    return result == hipErrorNoDevice ? kHipVisibility.advise_on_no_gpu() : "";
  }

  std::optional<std::size_t> free_memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    return succeeded(hipMemGetInfo(&free, &total)) ? std::optional(free) : std::nullopt;
  }
};

inline const HipRuntime& hip() try {
  static const HipRuntime runtime;
  return runtime;
} catch (const Error& error) {
  throw Error(error.what(), "; install ROCm ", HIP_VERSION_MAJOR,
              ", or put its folder first in LD_LIBRARY_PATH");
}

#define ANYSHMEM_HIP(function, ...) hip().check(hip().function(__VA_ARGS__), #function)
// For a call that takes `bytes` of memory for a Demand's `use`.
#define ANYSHMEM_HIP_TAKING(use, bytes, function, ...) \
  hip().check(hip().function(__VA_ARGS__), #function, {Demand::use, bytes})

// Makes a device current on this thread for a scope. A capture that is under way, in any thread,
// then has no say in what the library does on its own stream.
class HipScope {
 public:
  explicit HipScope(int device) noexcept {
    hip().succeeded(hip().hipGetDevice(&earlier_));
    hip().succeeded(hip().hipSetDevice(device));
    hip().succeeded(hip().hipThreadExchangeStreamCaptureMode(&mode_));
  }
  HipScope(const HipScope&) = delete;
  HipScope& operator=(const HipScope&) = delete;
  ~HipScope() {
    hip().succeeded(hip().hipThreadExchangeStreamCaptureMode(&mode_));
    hip().succeeded(hip().hipSetDevice(earlier_));
  }

 private:
  int earlier_ = 0;
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

}  // namespace anyshmem
