// HIP's runtime calls on the CPU target. There is one device, and all memory is the host's.
#pragma once

#include <anyshmem/cpu/memory.hpp>
#include <anyshmem/cpu/streams.hpp>
#include <chrono>
#include <cstring>
#include <memory>
#include <utility>

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorFileNotFound = 301,
  hipErrorIllegalState = 401,
  hipErrorNotFound = 500,
  hipErrorNotReady = 600
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};

enum hipDeviceAttribute_t {
  hipDeviceAttributeWarpSize,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWallClockRate
};

struct hipDeviceProp_t {
  char name[256];
  int warpSize;
  int maxThreadsPerBlock;
  int multiProcessorCount;
  int maxThreadsPerMultiProcessor;
  int maxBlocksPerMultiProcessor;
};

inline constexpr unsigned hipStreamDefault = 0;
inline constexpr unsigned hipStreamNonBlocking = 1;
inline constexpr unsigned hipHostMallocDefault = 0;
inline constexpr unsigned hipMemAttachGlobal = 1;

namespace anyshmem::cpu {

struct Event {
  using Time = std::chrono::steady_clock::time_point;

  Completion reached;
  std::shared_ptr<Time> time;  // Shared with the stream, which may outlive the event.
  bool was_captured = false;
};

ANYSHMEM_API inline thread_local hipError_t last_error = hipSuccess;

inline bool has_ended(const Completion& work) {
  return work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

inline hipError_t remember(hipError_t error) { return last_error = error; }

}  // namespace anyshmem::cpu

using hipStream_t = anyshmem::cpu::Stream*;
using hipEvent_t = anyshmem::cpu::Event*;

inline namespace ANYSHMEM_TARGET {

inline hipError_t hipGetLastError() { return std::exchange(anyshmem::cpu::last_error, hipSuccess); }

inline const char* hipGetErrorString(hipError_t error) {
  switch (error) {
    case hipSuccess:
      return "no error";
    case hipErrorInvalidValue:
      return "invalid argument";
    case hipErrorOutOfMemory:
      return "out of memory";
    case hipErrorInvalidConfiguration:
      return "invalid launch: the grid is empty, or a block does not have 1 to 1024 threads";
    case hipErrorFileNotFound:
      return "the module cannot be loaded";
    case hipErrorIllegalState:
      return "not possible in the stream's state of capture";
    case hipErrorNotFound:
      return "the module has no such function";
    case hipErrorNotReady:
      return "not ready";
  }
  return "unknown error";
}

// Any index names the one device, because programs pass their local rank.
inline hipError_t hipSetDevice(int device) {
  return device < 0 ? anyshmem::cpu::remember(hipErrorInvalidValue) : hipSuccess;
}
inline hipError_t hipGetDevice(int* device) {
  *device = 0;
  return hipSuccess;
}
inline hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return hipSuccess;
}

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*device*/) {
  using namespace anyshmem::cpu;
  constexpr int processors = kMaxResidentThreads / kMaxGroupSize;
  *properties = {"AnySHMEM CPU target", ANYSHMEM_CPU_LANES,
                 kMaxGroupSize,         processors,
                 kMaxGroupSize,         kMaxResidentGroups / processors};
  return hipSuccess;
}

inline hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  hipDeviceProp_t properties;
  hipGetDeviceProperties(&properties, device);
  switch (attribute) {
    case hipDeviceAttributeWarpSize:
      *value = properties.warpSize;
      return hipSuccess;
    case hipDeviceAttributeMultiprocessorCount:
      *value = properties.multiProcessorCount;
      return hipSuccess;
    case hipDeviceAttributeWallClockRate:
      *value = 1000000;  // In kHz: wall_clock64 counts nanoseconds.
      return hipSuccess;
  }
  return anyshmem::cpu::remember(hipErrorInvalidValue);
}

inline hipError_t hipDeviceSynchronize() {
  anyshmem::cpu::synchronize_all();
  return hipSuccess;
}

inline hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  *stream = anyshmem::cpu::create_stream((flags & hipStreamNonBlocking) == 0);
  return hipSuccess;
}
inline hipError_t hipStreamCreate(hipStream_t* stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}
inline hipError_t hipStreamDestroy(hipStream_t stream) {
  if (stream == nullptr) return anyshmem::cpu::remember(hipErrorInvalidValue);
  anyshmem::cpu::destroy_stream(stream);
  return hipSuccess;
}
inline hipError_t hipStreamQuery(hipStream_t stream) {
  return anyshmem::cpu::has_ended(anyshmem::cpu::last_work(stream)) ? hipSuccess : hipErrorNotReady;
}
inline hipError_t hipStreamSynchronize(hipStream_t stream) {
  if (anyshmem::cpu::is_capturing(stream)) return anyshmem::cpu::remember(hipErrorIllegalState);
  // The default stream also waits for the blocking ones.
  (stream == nullptr ? anyshmem::cpu::enqueue(stream, [] {}) : anyshmem::cpu::last_work(stream))
      .wait();
  return hipSuccess;
}

inline hipError_t hipEventCreate(hipEvent_t* event) {
  *event = new anyshmem::cpu::Event;
  return hipSuccess;
}
inline hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}
inline hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr) {
  event->was_captured = anyshmem::cpu::is_capturing(stream);
  event->time = std::make_shared<anyshmem::cpu::Event::Time>();
  event->reached = anyshmem::cpu::enqueue(
      stream, [time = event->time] { *time = std::chrono::steady_clock::now(); });
  return hipSuccess;
}
inline hipError_t hipEventSynchronize(hipEvent_t event) {
  if (event->reached.valid()) event->reached.wait();
  return hipSuccess;
}
// A capture cannot spread to another stream.
inline hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/ = 0) {
  if (event->was_captured) return anyshmem::cpu::remember(hipErrorIllegalState);
  if (event->reached.valid()) {
    anyshmem::cpu::enqueue(stream, [reached = event->reached] { reached.wait(); });
  }
  return hipSuccess;
}
inline hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  for (hipEvent_t event : {start, stop}) {
    if (!event->reached.valid()) return anyshmem::cpu::remember(hipErrorInvalidValue);
    if (!anyshmem::cpu::has_ended(event->reached)) return hipErrorNotReady;
  }
  *milliseconds = std::chrono::duration<float, std::milli>(*stop->time - *start->time).count();
  return hipSuccess;
}

template <class T>
hipError_t hipMalloc(T** block, size_t bytes) {
  *block = bytes == 0 ? nullptr : static_cast<T*>(anyshmem::cpu::allocate(bytes));
  return bytes != 0 && *block == nullptr ? anyshmem::cpu::remember(hipErrorOutOfMemory)
                                         : hipSuccess;
}
template <class T>
hipError_t hipMallocManaged(T** block, size_t bytes, unsigned /*flags*/ = 0) {
  return hipMalloc(block, bytes);
}
template <class T>
hipError_t hipHostMalloc(T** block, size_t bytes, unsigned /*flags*/ = 0) {
  return hipMalloc(block, bytes);
}
inline hipError_t hipFree(void* block) {
  if (block == nullptr) return hipSuccess;
  hipDeviceSynchronize();
  return anyshmem::cpu::release(block) ? hipSuccess : anyshmem::cpu::remember(hipErrorInvalidValue);
}
inline hipError_t hipHostFree(void* block) { return hipFree(block); }

inline hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/,
                                 hipStream_t stream = nullptr) {
  anyshmem::cpu::enqueue_copy(stream, to, from, bytes);
  return hipSuccess;
}
inline hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/) {
  if (bytes != 0) anyshmem::cpu::enqueue(nullptr, [=] { std::memmove(to, from, bytes); });
  return hipStreamSynchronize(nullptr);
}
inline hipError_t hipMemsetAsync(void* start, int value, size_t bytes,
                                 hipStream_t stream = nullptr) {
  if (bytes != 0) anyshmem::cpu::enqueue(stream, [=] { std::memset(start, value, bytes); });
  return hipSuccess;
}
inline hipError_t hipMemset(void* start, int value, size_t bytes) {
  hipMemsetAsync(start, value, bytes);
  return hipStreamSynchronize(nullptr);
}

// The arguments are copied now, and again for each thread.
template <class Kernel, class... Arguments>
hipError_t anyshmem_launch(Kernel kernel, dim3 grid, dim3 block, size_t shared_bytes,
                           hipStream_t stream, Arguments... arguments) {
  const double threads = 1.0 * block.x * block.y * block.z;
  const double groups = 1.0 * grid.x * grid.y * grid.z;
  if (threads < 1 || threads > anyshmem::cpu::kMaxGroupSize || groups < 1 || groups > 0x1p62) {
    return anyshmem::cpu::remember(hipErrorInvalidConfiguration);
  }
  anyshmem::cpu::enqueue(stream, [=] {
    anyshmem::cpu::run(
        {grid, block, shared_bytes, ANYSHMEM_CPU_LANES, [&] { kernel(arguments...); }});
  });
  return hipSuccess;
}

}  // namespace ANYSHMEM_TARGET

#define hipLaunchKernelGGL(kernel, ...)                                                      \
  anyshmem_launch([=](const auto&... anyshmem_arguments) { kernel(anyshmem_arguments...); }, \
                  __VA_ARGS__)
