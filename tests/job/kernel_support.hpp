// What the kernel tests have in common. One source serves the CPU target, CUDA and HIP.
#pragma once

#include <hip/hip_runtime.h>

#include "support.hpp"

#define EXPECT_HIP(call) EXPECT_EQ((call), hipSuccess)

// Launches on the default stream, and returns once the kernel has ended on every PE.
#define RUN_KERNEL(kernel, grid, block, ...)                          \
  do {                                                                \
    hipLaunchKernelGGL(kernel, grid, block, 0, nullptr, __VA_ARGS__); \
    finish_kernels();                                                 \
  } while (false)

namespace {

inline void finish_kernels() {
  EXPECT_HIP(hipGetLastError());
  EXPECT_HIP(hipDeviceSynchronize());
  rocshmem_barrier_all();
}

inline hipDeviceProp_t device_properties() {
  int device = 0;
  hipDeviceProp_t properties{};
  EXPECT_HIP(hipGetDevice(&device));
  EXPECT_HIP(hipGetDeviceProperties(&properties, device));
  return properties;
}

__device__ inline unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned thread_rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned grid_rank() { return blockIdx.x * block_size() + thread_rank(); }

enum class Scope { thread, wave, group };

// The caller's place among the grid's threads, waves or work-groups.
template <Scope S>
struct Team {
  __device__ static unsigned width() {
    return S == Scope::thread ? 1 : S == Scope::wave ? warpSize : block_size();
  }
  __device__ static unsigned per_block() { return (block_size() + width() - 1) / width(); }
  __device__ static unsigned count() { return gridDim.x * per_block(); }
  __device__ static unsigned index() { return blockIdx.x * per_block() + thread_rank() / width(); }
  __device__ static unsigned member() { return thread_rank() % width(); }
  __device__ static unsigned members() {
    const unsigned left = block_size() - (thread_rank() - member());
    return left < width() ? left : width();
  }
};

// Calls the form of `name` for scope S.
#define SCOPED(S, name, ...)                       \
  ((S) == Scope::thread ? name(__VA_ARGS__)        \
   : (S) == Scope::wave ? name##_wave(__VA_ARGS__) \
                        : name##_wg(__VA_ARGS__))

inline int wave_size() {
  int device = 0;
  int lanes = 0;
  EXPECT_HIP(hipGetDevice(&device));
  EXPECT_HIP(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device));
  return lanes;
}

// Shapes with one thread, less than a wave, a short last wave, whole waves, and three dimensions.
const dim3 kShapes[] = {dim3(1), dim3(19), dim3(5, 3, 7), dim3(128), dim3(8, 4, 2)};

// Memory that kernels can use and that is not symmetric.
template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : count_(values.size()) {
    if (count_ == 0) return;
    EXPECT_HIP(hipMalloc(&data_, count_ * sizeof(T)));
    EXPECT_HIP(hipMemcpy(data_, values.data(), count_ * sizeof(T), hipMemcpyHostToDevice));
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { EXPECT_HIP(hipFree(data_)); }

  T* get() const { return data_; }
  std::vector<T> values() const {
    std::vector<T> values(count_);
    EXPECT_HIP(hipMemcpy(values.data(), data_, count_ * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t count_;
  T* data_ = nullptr;
};

// Checks in kernels leave the line of one that failed here.
class Verdict {
 public:
  Verdict() = default;
  Verdict(const Verdict&) = delete;
  Verdict& operator=(const Verdict&) = delete;
  ~Verdict() { EXPECT_EQ(line_.value(), 0) << "is the line of a check that failed in a kernel"; }

  int* get() const { return line_.get(); }

 private:
  Symmetric<int> line_;
};

#define KERNEL_EXPECT(condition) \
  if (!(condition)) *verdict = __LINE__

}  // namespace
