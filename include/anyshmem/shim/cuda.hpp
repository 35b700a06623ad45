// HIP's names for CUDA's.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

using __hip_bfloat16 = __nv_bfloat16;
using hipError_t = cudaError_t;
using hipStream_t = cudaStream_t;
using hipEvent_t = cudaEvent_t;
using hipDeviceProp_t = cudaDeviceProp;
using hipMemcpyKind = cudaMemcpyKind;
using hipGraph_t = cudaGraph_t;
using hipGraphExec_t = cudaGraphExec_t;
using hipModule_t = CUmodule;
using hipFunction_t = CUfunction;

#define hipSuccess cudaSuccess
#define hipErrorInvalidValue cudaErrorInvalidValue
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorInvalidConfiguration cudaErrorInvalidConfiguration
#define hipErrorNotReady cudaErrorNotReady
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError

#define hipGetDevice cudaGetDevice
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipDeviceSynchronize cudaDeviceSynchronize

#define hipMalloc cudaMalloc
#define hipMallocManaged cudaMallocManaged
#define hipHostMalloc cudaMallocHost
#define hipHostFree cudaFreeHost
#define hipHostMallocDefault cudaHostAllocDefault
#define hipMemAttachGlobal cudaMemAttachGlobal
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemsetAsync cudaMemsetAsync
#define hipMemcpyHostToHost cudaMemcpyHostToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDefault cudaMemcpyDefault

#define hipStreamCreate cudaStreamCreate
#define hipStreamCreateWithFlags cudaStreamCreateWithFlags
#define hipStreamDefault cudaStreamDefault
#define hipStreamNonBlocking cudaStreamNonBlocking
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamQuery cudaStreamQuery
#define hipStreamSynchronize cudaStreamSynchronize
#define hipStreamWaitEvent cudaStreamWaitEvent
#define hipEventCreate cudaEventCreate
#define hipEventDestroy cudaEventDestroy
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipEventElapsedTime cudaEventElapsedTime

#define hipStreamBeginCapture cudaStreamBeginCapture
#define hipStreamEndCapture cudaStreamEndCapture
#define hipStreamCaptureModeGlobal cudaStreamCaptureModeGlobal
#define hipStreamCaptureModeThreadLocal cudaStreamCaptureModeThreadLocal
#define hipStreamCaptureModeRelaxed cudaStreamCaptureModeRelaxed
#define hipGraphInstantiate cudaGraphInstantiate
#define hipGraphLaunch cudaGraphLaunch
#define hipGraphDestroy cudaGraphDestroy
#define hipGraphExecDestroy cudaGraphExecDestroy

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)

// The index wraps, because programs pass their local rank and PEs may share a GPU.
inline hipError_t hipSetDevice(int device) {
  int count = 0;
  const hipError_t error = cudaGetDeviceCount(&count);
  return error == hipSuccess ? cudaSetDevice(device % count) : error;
}

// CUDA's may return before the GPU has the data, and a peer's put after a barrier would be erased.
inline hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  const hipError_t error = cudaMemcpy(to, from, bytes, kind);
  return error == hipSuccess ? cudaStreamSynchronize(nullptr) : error;
}
inline hipError_t hipMemset(void* start, int value, size_t bytes) {
  const hipError_t error = cudaMemset(start, value, bytes);
  return error == hipSuccess ? cudaStreamSynchronize(nullptr) : error;
}

// HIP's takes pinned memory too.
inline hipError_t hipFree(void* block) {
  cudaPointerAttributes attributes{};
  const hipError_t error = cudaPointerGetAttributes(&attributes, block);
  if (error != hipSuccess) return error;
  return attributes.type == cudaMemoryTypeHost ? cudaFreeHost(block) : cudaFree(block);
}

// Modules are the driver's business. It is loaded at run time, so programs need not link it, and
// its error numbers are the runtime's.
template <class Function, class... Arguments>
hipError_t anyshmem_call_driver(const char* name, Arguments... arguments) {
  // Setting the device makes the runtime's context current, and is allowed during a capture.
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess || cudaSetDevice(device) != cudaSuccess) {
    return cudaGetLastError();
  }
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return cudaErrorInsufficientDriver;
  return static_cast<hipError_t>(reinterpret_cast<Function*>(dlsym(driver, name))(arguments...));
}
#define ANYSHMEM_DRIVER(name, ...) anyshmem_call_driver<decltype(name)>(#name, __VA_ARGS__)
#define hipModuleLoad(...) ANYSHMEM_DRIVER(cuModuleLoad, __VA_ARGS__)
#define hipModuleLoadData(...) ANYSHMEM_DRIVER(cuModuleLoadData, __VA_ARGS__)
#define hipModuleUnload(...) ANYSHMEM_DRIVER(cuModuleUnload, __VA_ARGS__)
#define hipModuleGetFunction(...) ANYSHMEM_DRIVER(cuModuleGetFunction, __VA_ARGS__)
#define hipModuleLaunchKernel(...) ANYSHMEM_DRIVER(cuLaunchKernel, __VA_ARGS__)

enum hipDeviceAttribute_t {
  hipDeviceAttributeWarpSize = cudaDevAttrWarpSize,
  hipDeviceAttributeMultiprocessorCount = cudaDevAttrMultiProcessorCount,
  hipDeviceAttributeWallClockRate = -1
};

inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  if (attribute != hipDeviceAttributeWallClockRate) {
    return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
  }
  *value = 1000000;  // In kHz: the clock below counts nanoseconds.
  return hipSuccess;
}

__device__ inline long long wall_clock64() {
  long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
  return nanoseconds;
}

// Every live lane of the wave must take part. CUDA still declares these names for older GPUs, so
// they are renamed rather than overloaded.
#define ANYSHMEM_WHOLE_WARP(name)                           \
  template <class... Arguments>                             \
  __device__ auto anyshmem_##name(Arguments... arguments) { \
    return __##name##_sync(~0U, arguments...);              \
  }
ANYSHMEM_WHOLE_WARP(ballot)
ANYSHMEM_WHOLE_WARP(any)
ANYSHMEM_WHOLE_WARP(all)
ANYSHMEM_WHOLE_WARP(shfl)
ANYSHMEM_WHOLE_WARP(shfl_up)
ANYSHMEM_WHOLE_WARP(shfl_down)
ANYSHMEM_WHOLE_WARP(shfl_xor)
#undef ANYSHMEM_WHOLE_WARP

#define __ballot anyshmem_ballot
#define __any anyshmem_any
#define __all anyshmem_all
#define __shfl anyshmem_shfl
#define __shfl_up anyshmem_shfl_up
#define __shfl_down anyshmem_shfl_down
#define __shfl_xor anyshmem_shfl_xor
