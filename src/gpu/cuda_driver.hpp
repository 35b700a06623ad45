// The CUDA driver, loaded at run time.
#pragma once

#include <cuda.h>

#include <type_traits>

#include "dynamic_library.hpp"
#include "gpu/advice.hpp"

namespace anyshmem {

inline constexpr const char* kCudaDriverFile = "libcuda.so.1";
inline constexpr std::array kCudaHiders{"CUDA_VISIBLE_DEVICES"};
inline constexpr Visibility kCudaVisibility{kCudaHiders, "nvidia-smi -L"};
inline constexpr const char* kForCudaDriver =
    "; install or update NVIDIA's driver, or put its folder first in LD_LIBRARY_PATH";

struct CudaDriver {
  void* library = load_library(kCudaDriverFile);
  ANYSHMEM_IMPORT(cuInit);
  ANYSHMEM_IMPORT(cuGetErrorString);
  ANYSHMEM_IMPORT(cuDeviceGet);
  ANYSHMEM_IMPORT(cuDeviceGetCount);
  ANYSHMEM_IMPORT(cuDeviceGetName);
  ANYSHMEM_IMPORT(cuDeviceGetUuid);
  ANYSHMEM_IMPORT(cuDeviceGetAttribute);
  ANYSHMEM_IMPORT(cuDeviceGetP2PAttribute);
  ANYSHMEM_IMPORT(cuDeviceTotalMem);
  ANYSHMEM_IMPORT(cuDevicePrimaryCtxRetain);
  ANYSHMEM_IMPORT(cuDevicePrimaryCtxGetState);
  ANYSHMEM_IMPORT(cuCtxGetCurrent);
  ANYSHMEM_IMPORT(cuCtxSetCurrent);
  ANYSHMEM_IMPORT(cuCtxPushCurrent);
  ANYSHMEM_IMPORT(cuCtxPopCurrent);
  ANYSHMEM_IMPORT(cuCtxGetDevice);
  ANYSHMEM_IMPORT(cuCtxGetId);
  ANYSHMEM_IMPORT(cuCtxGetStreamPriorityRange);
  ANYSHMEM_IMPORT(cuCtxSynchronize);
  ANYSHMEM_IMPORT(cuStreamCreateWithPriority);
  ANYSHMEM_IMPORT(cuThreadExchangeStreamCaptureMode);
  ANYSHMEM_IMPORT(cuStreamDestroy);
  ANYSHMEM_IMPORT(cuStreamSynchronize);
  ANYSHMEM_IMPORT(cuStreamQuery);
  ANYSHMEM_IMPORT(cuStreamIsCapturing);
  ANYSHMEM_IMPORT(cuStreamGetId);
  ANYSHMEM_IMPORT(cuModuleLoadData);
  ANYSHMEM_IMPORT(cuModuleGetFunction);
  ANYSHMEM_IMPORT(cuModuleGetGlobal);
  ANYSHMEM_IMPORT(cuLaunchKernel);
  ANYSHMEM_IMPORT(cuLaunchKernelEx);
  ANYSHMEM_IMPORT(cuLaunchHostFunc);
  ANYSHMEM_IMPORT(cuFuncGetAttribute);
  ANYSHMEM_IMPORT(cuMemGetInfo);
  ANYSHMEM_IMPORT(cuMemAlloc);
  ANYSHMEM_IMPORT(cuMemFree);
  ANYSHMEM_IMPORT(cuMemHostAlloc);
  ANYSHMEM_IMPORT(cuMemFreeHost);
  ANYSHMEM_IMPORT(cuMemHostRegister);
  ANYSHMEM_IMPORT(cuMemHostUnregister);
  ANYSHMEM_IMPORT(cuMemcpyAsync);
  ANYSHMEM_IMPORT(cuMemcpy2DAsync);
  ANYSHMEM_IMPORT(cuMemsetD8Async);
  ANYSHMEM_IMPORT(cuPointerGetAttributes);
  ANYSHMEM_IMPORT(cuMemAddressReserve);
  ANYSHMEM_IMPORT(cuMemAddressFree);
  ANYSHMEM_IMPORT(cuMemGetAllocationGranularity);
  ANYSHMEM_IMPORT(cuMemCreate);
  ANYSHMEM_IMPORT(cuMemRetainAllocationHandle);
  ANYSHMEM_IMPORT(cuMemGetAddressRange);
  ANYSHMEM_IMPORT(cuMemRelease);
  ANYSHMEM_IMPORT(cuMemExportToShareableHandle);
  ANYSHMEM_IMPORT(cuMemImportFromShareableHandle);
  ANYSHMEM_IMPORT(cuMemMap);
  ANYSHMEM_IMPORT(cuMemUnmap);
  ANYSHMEM_IMPORT(cuMemSetAccess);

  void check(CUresult result, const char* function, Demand demand = {}) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    cuGetErrorString(result, &text);
    throw Error(function, " failed: ", text == nullptr ? "unknown error" : text,
                advise(result, demand));
  }

  std::string advise(CUresult result, Demand demand) const {
    switch (result) {
      case CUDA_ERROR_OUT_OF_MEMORY:
        return advise_on_shortage(demand, free_memory());
      case CUDA_ERROR_NO_DEVICE:
        return kCudaVisibility.advise_on_no_gpu();
      case CUDA_ERROR_STUB_LIBRARY:
      case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return kForCudaDriver;
      default:
        return "";
    }
  }

  std::optional<std::size_t> free_memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    return cuMemGetInfo(&free, &total) == CUDA_SUCCESS ? std::optional(free) : std::nullopt;
  }
};

inline const CudaDriver& cuda() try {
  static const CudaDriver driver;
  return driver;
} catch (const Error& error) {
  throw Error(error.what(), kForCudaDriver);
}

#define ANYSHMEM_CUDA(function, ...) cuda().check(cuda().function(__VA_ARGS__), #function)
// For a call that takes `bytes` of memory for a Demand's `use`.
#define ANYSHMEM_CUDA_TAKING(use, bytes, function, ...) \
  cuda().check(cuda().function(__VA_ARGS__), #function, {Demand::use, bytes})

inline CUdeviceptr on_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

// Makes a context current on this thread, whatever the program has there, for a scope. A capture
// that is under way, in any thread, then has no say in what the library does on its own stream.
class CudaScope {
 public:
  explicit CudaScope(CUcontext context) noexcept
      : pushed_(cuda().cuCtxPushCurrent(context) == CUDA_SUCCESS) {
    cuda().cuThreadExchangeStreamCaptureMode(&mode_);
  }
  CudaScope(const CudaScope&) = delete;
  CudaScope& operator=(const CudaScope&) = delete;
  ~CudaScope() {
    cuda().cuThreadExchangeStreamCaptureMode(&mode_);
    CUcontext popped = nullptr;
    if (pushed_) cuda().cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace anyshmem
