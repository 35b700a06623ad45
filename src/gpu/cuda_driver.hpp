// The CUDA driver, loaded at run time.
#pragma once

#include <cuda.h>

#include <type_traits>

#include "dynamic_library.hpp"

namespace anyshmem {

inline constexpr const char* kCudaDriverFile = "libcuda.so.1";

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
  ANYSHMEM_IMPORT(cuCtxGetStreamPriorityRange);
  ANYSHMEM_IMPORT(cuCtxSynchronize);
  ANYSHMEM_IMPORT(cuStreamCreateWithPriority);
  ANYSHMEM_IMPORT(cuThreadExchangeStreamCaptureMode);
  ANYSHMEM_IMPORT(cuStreamDestroy);
  ANYSHMEM_IMPORT(cuStreamSynchronize);
  ANYSHMEM_IMPORT(cuStreamQuery);
  ANYSHMEM_IMPORT(cuModuleLoadData);
  ANYSHMEM_IMPORT(cuModuleUnload);
  ANYSHMEM_IMPORT(cuModuleGetFunction);
  ANYSHMEM_IMPORT(cuModuleGetGlobal);
  ANYSHMEM_IMPORT(cuLaunchKernel);
  ANYSHMEM_IMPORT(cuLaunchKernelEx);
  ANYSHMEM_IMPORT(cuLaunchHostFunc);
  ANYSHMEM_IMPORT(cuFuncGetAttribute);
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

  void check(CUresult result, const char* function) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    cuGetErrorString(result, &text);
    throw Error(function, " failed: ", text == nullptr ? "unknown error" : text);
  }
};

inline const CudaDriver& cuda() {
  static const CudaDriver driver;
  return driver;
}

#define ANYSHMEM_CUDA(function, ...) cuda().check(cuda().function(__VA_ARGS__), #function)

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
