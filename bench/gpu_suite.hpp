// What the suites that launch kernels have in common.
#pragma once

#include <vector>

#include "harness.hpp"
#include "timing.hpp"

namespace bench {

inline constexpr int kWarmUp = 4;
inline constexpr int kGroupSize = 256;

struct Outcome {
  long long ticks;
  unsigned wrong;
};

template <int Unroll, class Body>
__device__ void time_in_kernel(int repeats, Outcome* outcome, Body body) {
  const long long start = run_steps<Unroll>(kWarmUp, repeats, body);
  __syncthreads();
  if (threadIdx.x == 0) {
    LIB(quiet)();
    if (blockIdx.x == 0) outcome->ticks = ticks_now() - start;
  }
}

// Zero if the runtime does not say.
inline int attribute(hipDeviceAttribute_t which) {
  int device = 0;
  int value = 0;
  const bool is_known = hipGetDevice(&device) == hipSuccess &&
                        hipDeviceGetAttribute(&value, which, device) == hipSuccess;
  return is_known ? value : 0;
}

inline int wave_size() { return attribute(hipDeviceAttributeWarpSize); }

class GpuSuite {
 public:
  GpuSuite(const GpuSuite&) = delete;
  GpuSuite& operator=(const GpuSuite&) = delete;

 protected:
  explicit GpuSuite(const Harness& harness) : harness_(harness) {
    check(hipHostMalloc(reinterpret_cast<void**>(&outcome_), sizeof *outcome_));
    // Once for all the suites, since it sleeps.
    static const double rate =
        measure_clock_rate(std::chrono::milliseconds(harness.is_quick() ? 10 : 200),
                           [&](hipError_t result) { check(result); });
    clock_rate_ = rate;
  }
  ~GpuSuite() { check(hipHostFree(outcome_)); }

  double kernel_time(int repeats) {
    check(hipDeviceSynchronize());
    return static_cast<double>(outcome_->ticks) / clock_rate_ / repeats;
  }

  void finish() {
    check(hipGetLastError());
    check(hipDeviceSynchronize());
    LIB(barrier_all)();
  }

  void check(hipError_t result) const {
    harness_.require(result == hipSuccess, hipGetErrorString(result));
  }

  // A symmetric array with these values, for the caller to free.
  float* upload(const std::vector<float>& values) const {
    auto* array = harness_.allocate<float>(values.size());
    check(hipMemcpy(array, values.data(), values.size() * sizeof(float), hipMemcpyDefault));
    return array;
  }

  // `time` takes a zeroed destination and this PE's source, and returns microseconds. It must leave
  // `expected` in the destination.
  template <class Time>
  void measure_warm(const std::string& name, std::size_t bytes, const std::vector<float>& sent,
                    const std::vector<float>& expected, Time time, By by = By::library) {
    std::vector<float> arrived(expected.size());
    float* source = upload(sent);
    float* dest = upload(arrived);
    finish();
    const double microseconds = time(dest, source);
    finish();
    check(hipMemcpy(arrived.data(), dest, arrived.size() * sizeof(float), hipMemcpyDefault));
    harness_.require(arrived == expected, name + " of " + std::to_string(bytes) + " bytes");
    harness_.report(name, bytes, microseconds, by);
    LIB(free)(dest);
    LIB(free)(source);
  }

  const Harness& harness_;
  Outcome* outcome_ = nullptr;

 private:
  double clock_rate_ = 0;
};

// Each is in the file of its name.
void run_transfers(const Harness& harness);
void run_group_collectives(const Harness& harness);
void run_tiles(const Harness& harness);
void run_stream_calls(const Harness& harness);

}  // namespace bench
