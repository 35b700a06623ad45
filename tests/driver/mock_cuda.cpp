// Stands in for libcuda.so.1, as far as init and allocation need: two sm_90 GPUs that run nothing
// and keep no data. It honours CUDA_VISIBLE_DEVICES. MOCK_LACKS names one thing that it lacks, and
// MOCK_FREE_MIB is the most that one call may take or pin.
#include <cuda.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kTotal = 4096 * kMiB;

const char* variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

bool lacks(std::string_view what) { return what == variable("MOCK_LACKS", ""); }
std::size_t free_bytes() { return std::stoul(variable("MOCK_FREE_MIB", "1000")) * kMiB; }
CUresult take(std::size_t bytes) {
  return bytes > free_bytes() ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

// A digit for each.
std::string visible_gpus() {
  std::string digits = variable("CUDA_VISIBLE_DEVICES", "0,1");
  std::erase_if(digits, [](char digit) { return digit != '0' && digit != '1'; });
  return digits;
}

template <class Place, class Value>
CUresult answer(Place* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

// The library keeps what it gets until it exits, or nearly, so nothing is ever given back.
template <class Address>
CUresult map(Address* place, std::size_t bytes, int access = PROT_READ | PROT_WRITE) {
  void* start = mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  return answer(place, reinterpret_cast<Address>(start));
}

CUcontext current = nullptr;
CUdevice current_device = 0;

}  // namespace

// Defines a function that ignores its arguments, under the name that cuda.h's macros give it.
#define SUCCEEDS(function) SUCCEEDS_AS(function)
#define SUCCEEDS_AS(symbol)              \
  CUresult mock_##symbol() asm(#symbol); \
  CUresult mock_##symbol() { return CUDA_SUCCESS; }

SUCCEEDS(cuDevicePrimaryCtxGetState)
SUCCEEDS(cuCtxPushCurrent)
SUCCEEDS(cuCtxPopCurrent)
SUCCEEDS(cuCtxGetStreamPriorityRange)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuCtxGetId)
SUCCEEDS(cuStreamCreateWithPriority)
SUCCEEDS(cuThreadExchangeStreamCaptureMode)
SUCCEEDS(cuStreamDestroy)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamIsCapturing)
SUCCEEDS(cuStreamGetId)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuModuleGetGlobal)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuLaunchKernelEx)
SUCCEEDS(cuLaunchHostFunc)
SUCCEEDS(cuFuncGetAttribute)
SUCCEEDS(cuMemFree)
SUCCEEDS(cuMemFreeHost)
SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuMemcpyAsync)
SUCCEEDS(cuMemcpy2DAsync)
SUCCEEDS(cuMemsetD8Async)
SUCCEEDS(cuPointerGetAttributes)
SUCCEEDS(cuMemAddressFree)
SUCCEEDS(cuMemRetainAllocationHandle)
SUCCEEDS(cuMemGetAddressRange)
SUCCEEDS(cuMemRelease)
SUCCEEDS(cuMemImportFromShareableHandle)
SUCCEEDS(cuMemMap)
SUCCEEDS(cuMemUnmap)
SUCCEEDS(cuMemSetAccess)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned) {
  if (lacks("kernel_module")) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  return lacks("gpus") || visible_gpus().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  switch (error) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return answer(text, "out of memory");
    case CUDA_ERROR_NO_DEVICE:
      return answer(text, "no CUDA-capable device is detected");
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      return answer(text, "no kernel image is available for execution on the device");
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDeviceGetCount(int* count) { return answer(count, visible_gpus().size()); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return answer(bytes, kTotal); }

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  std::snprintf(name, room, "Mock");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return answer(uuid, CUuuid{{visible_gpus().at(device)}});
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return answer(value, 9);
  return answer(value, attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice, CUdevice) {
  return answer(
      value, !lacks(attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ? "access" : "atomics"));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  if (free_bytes() == 0) return CUDA_ERROR_OUT_OF_MEMORY;
  current_device = device;
  return answer(context, reinterpret_cast<CUcontext>(&current_device));
}

CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, current_device); }

CUresult cuModuleLoadData(CUmodule*, const void*) {
  return lacks("code") ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  *total = kTotal;
  return answer(free, free_bytes());
}

CUresult cuMemAlloc(CUdeviceptr* start, std::size_t bytes) { return map(start, bytes); }

CUresult cuMemHostAlloc(void** start, std::size_t bytes, unsigned) {
  return lacks("pinned_memory") ? CUDA_ERROR_OUT_OF_MEMORY : map(start, bytes);
}

CUresult cuMemHostRegister(void*, std::size_t bytes, unsigned) { return take(bytes); }

CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t alignment,
                             CUdeviceptr, unsigned long long) {
  if (lacks("address_space")) return CUDA_ERROR_OUT_OF_MEMORY;
  const CUresult result = map(start, bytes + alignment, PROT_NONE);
  *start += -*start % alignment;
  return result;
}

CUresult cuMemGetAllocationGranularity(std::size_t* granule, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return answer(granule, 2 * kMiB);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle*, std::size_t bytes, const CUmemAllocationProp*,
                     unsigned long long) {
  return take(bytes);
}

CUresult cuMemExportToShareableHandle(void* descriptor, CUmemGenericAllocationHandle,
                                      CUmemAllocationHandleType, unsigned long long) {
  return answer(static_cast<int*>(descriptor), open("/dev/null", O_RDONLY | O_CLOEXEC));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
