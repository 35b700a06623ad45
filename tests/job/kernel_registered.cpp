// The program's own memory, registered as symmetric.
#include <sys/mman.h>

#include "kernel_support.hpp"

namespace {

constexpr std::size_t kBufferBytes = std::size_t{2} << 20;
constexpr std::size_t kBufferWords = kBufferBytes / sizeof(long);

#if defined(ANYSHMEM_CPU_KERNELS)
void* allocate_mappable() { return std::aligned_alloc(kBufferBytes, kBufferBytes); }
void free_mappable(void* buffer) { std::free(buffer); }
#else
#ifdef __HIP__
#define VMM(name, ...) EXPECT_HIP(hip##name(__VA_ARGS__))
using Handle = hipMemGenericAllocationHandle_t;
using Address = void*;
using Properties = hipMemAllocationProp;
using Access = hipMemAccessDesc;
#else
#define VMM(name, ...) EXPECT_HIP(ANYSHMEM_DRIVER(cu##name, __VA_ARGS__))
using Handle = CUmemGenericAllocationHandle;
using Address = CUdeviceptr;
using Properties = CUmemAllocationProp;
using Access = CUmemAccessDesc;
#endif

void* allocate_mappable() {
  Properties properties{};
  Access access{};
#ifdef __HIP__
  properties.type = hipMemAllocationTypePinned;
  properties.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
  properties.location.type = hipMemLocationTypeDevice;
  access.flags = hipMemAccessFlagsProtReadWrite;
#else
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
#endif
  EXPECT_HIP(hipGetDevice(&properties.location.id));
  access.location = properties.location;
  Handle handle{};
  Address address{};
  VMM(MemCreate, &handle, kBufferBytes, &properties, 0);
  VMM(MemAddressReserve, &address, kBufferBytes, 0, Address{}, 0);
  VMM(MemMap, address, kBufferBytes, 0, handle, 0);
  VMM(MemSetAccess, address, kBufferBytes, &access, 1);
  VMM(MemRelease, handle);
  return reinterpret_cast<void*>(address);
}

void free_mappable(void* buffer) {
  VMM(MemUnmap, reinterpret_cast<Address>(buffer), kBufferBytes);
  VMM(MemAddressFree, reinterpret_cast<Address>(buffer), kBufferBytes);
}
#endif

__global__ void use_registered(long* symmetric) {
  if (thread_rank() == 0) rocshmem_long_atomic_add(symmetric + kBufferWords - 1, 100, next_pe());
  rocshmem_ctx_long_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, symmetric + 1000,
                                  symmetric + 2000, 1000);
}

TEST(KernelRegistered, ABufferIsSymmetricUntilItIsUnregisteredAndSurvivesThat) {
  for (int round = 0; round < 2; ++round) {
    void* buffer = allocate_mappable();
    std::vector<long> expected(kBufferWords, me() + 1);
    EXPECT_HIP(hipMemcpy(buffer, expected.data(), kBufferBytes, hipMemcpyHostToDevice));
    auto* symmetric = static_cast<long*>(rocshmem_buffer_register_symmetric(buffer, kBufferBytes));
    ASSERT_NE(symmetric, nullptr);
    EXPECT_EQ(rocshmem_long_atomic_swap(symmetric, -1, next_pe()), next_pe() + 1);
    RUN_KERNEL(use_registered, 1, 70, symmetric);
    EXPECT_EQ(rocshmem_buffer_unregister_symmetric(buffer), ROCSHMEM_ERROR);
    EXPECT_EQ(rocshmem_buffer_unregister_symmetric(symmetric), ROCSHMEM_SUCCESS);
    EXPECT_EQ(rocshmem_buffer_unregister_symmetric(symmetric), ROCSHMEM_ERROR);

    expected.front() = -1;
    expected.back() += 100;
    std::fill_n(&expected[1000], 1000, pes() * (pes() + 1) / 2);
    std::vector<long> found(kBufferWords);
    EXPECT_HIP(hipMemcpy(found.data(), buffer, kBufferBytes, hipMemcpyDeviceToHost));
    EXPECT_TRUE(same(found, expected));
    free_mappable(buffer);
  }
}

TEST(KernelRegistered, WhatOnePeCannotRegisterNoneDoes) {
  void* first = allocate_mappable();
  void* second = allocate_mappable();
  void* shared =
      mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const Symmetric<char> heap(kBufferBytes);
  void* symmetric = rocshmem_buffer_register_symmetric(first, kBufferBytes);
  for (void* bad :
       {first, symmetric, shared, static_cast<void*>(heap.get()), static_cast<void*>(nullptr)}) {
    EXPECT_EQ(rocshmem_buffer_register_symmetric(me() == pes() - 1 ? bad : second, kBufferBytes),
              nullptr);
  }
  void* other = rocshmem_buffer_register_symmetric(second, kBufferBytes);
  for (void* address : {symmetric, other})
    EXPECT_EQ(rocshmem_buffer_unregister_symmetric(address), ROCSHMEM_SUCCESS);
  munmap(shared, kBufferBytes);
  free_mappable(first);
  free_mappable(second);
}

}  // namespace
