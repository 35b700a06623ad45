#include "device.hpp"

#include <cstdlib>

#include "kernel.hpp"

namespace functional {
namespace {

hipError_t allocate_local(void** start, std::size_t bytes, Memory memory) {
  switch (memory) {
    case Memory::host:
      return hipHostMalloc(start, bytes);
    case Memory::fine:
      return hipExtMallocWithFlags(start, bytes, hipDeviceMallocFinegrained);
    case Memory::uncached:
#if defined(__HIP__) && !defined(hipDeviceMallocUncached)
      throw Refusal("this version of HIP has no uncached memory", Refusal::kSkipped);
#else
      return hipExtMallocWithFlags(start, bytes, hipDeviceMallocUncached);
#endif
    case Memory::managed:
      return hipMallocManaged(start, bytes, hipMemAttachGlobal);
    default:
      return hipMalloc(start, bytes);
  }
}

}  // namespace

void check(hipError_t result) { require(result == hipSuccess, hipGetErrorString(result)); }

void choose_device() {
  const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  int devices = 0;
  check(hipGetDeviceCount(&devices));
  check(hipSetDevice(local_rank == nullptr ? 0 : std::stoi(local_rank) % devices));
}

int wave_size() {
  int device = 0;
  int lanes = 0;
  check(hipGetDevice(&device));
  check(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device));
  return lanes;
}

double ticks_per_microsecond() {
  static const double rate = bench::measure_clock_rate(std::chrono::milliseconds(50), check);
  return rate;
}

double ticks_spanned(const std::vector<Interval>& intervals) {
  Interval all = intervals.front();
  for (const Interval& one : intervals) {
    all = {std::min(all.start, one.start), std::max(all.end, one.end)};
  }
  return static_cast<double>(std::max(all.end - all.start, 1LL));
}

void finish_everywhere() {
  check(hipGetLastError());
  check(hipDeviceSynchronize());
  rocshmem_barrier_all();
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  check(hipMemcpy(to, from, bytes, hipMemcpyDefault));
}

Block::Block(std::size_t bytes, Memory memory) : memory_(memory) {
  if (memory == Memory::heap) {
    start_ = rocshmem_malloc(bytes);
    if (start_ == nullptr) {
      throw Refusal("the heap has no room for " + std::to_string(bytes) +
                    " bytes more; lower -s, -w, -z or -batch");
    }
  } else {
    check(allocate_local(&start_, bytes, memory));
    REQUIRE_SUCCESS(rocshmem_buffer_register(start_, bytes));
  }
  check(hipMemset(start_, 0, bytes));
  check(hipStreamSynchronize(nullptr));
}

Block::~Block() {
  if (memory_ == Memory::heap) {
    rocshmem_free(start_);
  } else {
    REQUIRE_SUCCESS(rocshmem_buffer_unregister(start_));
    check(memory_ == Memory::host ? hipHostFree(start_) : hipFree(start_));
  }
}

}  // namespace functional
