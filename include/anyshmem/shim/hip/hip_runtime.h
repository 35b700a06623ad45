// HIP's common names where there is no HIP, so that one source serves every target.
#pragma once

#if defined(__CUDACC__)
#include <anyshmem/shim/cuda.hpp>
#elif defined(ANYSHMEM_CPU_KERNELS)
#include <anyshmem/shim/cpu_device.hpp>
#include <anyshmem/shim/cpu_graphs.hpp>
#include <anyshmem/shim/cpu_host.hpp>
#else
#error "this <hip/hip_runtime.h> is for nvcc, or for the CPU target (-DANYSHMEM_CPU_KERNELS)"
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

// Both kinds are plain device memory here.
inline constexpr unsigned hipDeviceMallocFinegrained = 1;
inline constexpr unsigned hipDeviceMallocUncached = 3;

template <class T>
hipError_t hipExtMallocWithFlags(T** block, size_t bytes, unsigned /*flags*/) {
  return hipMalloc(block, bytes);
}
