// What the examples share: options, memory, timing and the line that they print. Any failure ends
// the job with its cause.
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <rocshmem/rocshmem.hpp>
#include <string>
#include <vector>

namespace example {

constexpr int kThreads = 256;           // In a work-group.
constexpr int kGroupsPerProcessor = 4;  // Enough to keep a GPU busy.

inline void require(bool condition, const std::string& problem) {
  if (condition) return;
  std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, problem.c_str());
  rocshmem::rocshmem_global_exit(1);
}

inline void check(hipError_t error) { require(error == hipSuccess, hipGetErrorString(error)); }

// `--name N`, where N is a multiple of `unit` from `unit` to `most`.
struct Option {
  const char* name;
  int* value;
  int most;
  int unit = 1;
};

inline void parse(int argc, char** argv, std::initializer_list<Option> options) {
  std::string names;
  for (const Option& option : options) names.append(" ").append(option.name);
  for (int i = 1; i < argc; i += 2) {
    const Option* option = options.begin();
    while (option != options.end() && std::strcmp(option->name, argv[i]) != 0) ++option;
    require(option != options.end(), argv[i] + (" is not one of the options:" + names));

    const char* text = i + 1 < argc ? argv[i + 1] : "";
    int value = 0;
    const bool is_number = *std::from_chars(text, text + std::strlen(text), value).ptr == '\0';
    char rule[128];
    std::snprintf(rule, sizeof rule, "%s takes a number from %d to %d, in steps of %d, not \"%s\"",
                  option->name, option->unit, option->most, option->unit, text);
    require(is_number && value > 0 && value <= option->most && value % option->unit == 0, rule);
    *option->value = value;
  }
}

// SplitMix64's output number `index`, so that any PE can work out any other's input.
__host__ __device__ inline std::uint64_t random_bits(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// From -4 to 4. The examples' sums of these are exact, so their checks need no tolerance.
inline int small_integer(std::uint64_t index) {
  return static_cast<int>(random_bits(index) % 9) - 4;
}

// Collective. The elements are zero, and last until rocshmem_finalize.
template <class T>
T* symmetric(std::size_t count) {
  auto* block = static_cast<T*>(rocshmem::rocshmem_calloc(count, sizeof(T)));
  require(block != nullptr, "the symmetric heap is out of memory");
  return block;
}

struct DeviceFree {
  void operator()(void* block) const { check(hipFree(block)); }
};

// A copy in device memory, which peers cannot reach.
template <class T>
std::unique_ptr<T, DeviceFree> to_device(const std::vector<T>& values) {
  const std::size_t bytes = values.size() * sizeof(T);
  void* block = nullptr;
  check(hipMalloc(&block, bytes));
  check(hipMemcpy(block, static_cast<const void*>(values.data()), bytes, hipMemcpyDefault));
  return std::unique_ptr<T, DeviceFree>(static_cast<T*>(block));
}

template <class T>
std::vector<T> to_host(const T* block, std::size_t count) {
  std::vector<T> values(count);
  check(hipMemcpy(values.data(), block, count * sizeof(T), hipMemcpyDefault));
  return values;
}

// A grid of at most `wanted` work-groups, and no more than keep the GPU busy. Its work-groups must
// not wait for each other, as they may not all run at once.
inline int grid_for(int wanted) {
  int device = 0;
  int processors = 0;
  check(hipGetDevice(&device));
  check(hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount, device));
  return std::clamp(wanted, 1, kGroupsPerProcessor * processors);
}

// Collective. Calls `launch`, and gives the seconds until every PE's kernels and puts have ended.
template <class Launch>
double seconds_for(Launch launch) {
  const auto when_all_are_idle = [] {
    check(hipGetLastError());
    check(hipDeviceSynchronize());
    rocshmem::rocshmem_barrier_all();
    return std::chrono::steady_clock::now();
  };
  const auto start = when_all_are_idle();
  launch();
  return std::chrono::duration<double>(when_all_are_idle() - start).count();
}

// Collective. PE 0 prints a line once every PE has found its answer right.
template <class... Values>
void report(bool is_right, const char* format, Values... values) {
  require(is_right, "the answer is wrong on PE " + std::to_string(rocshmem::rocshmem_my_pe()));
  rocshmem::rocshmem_barrier_all();
  if (rocshmem::rocshmem_my_pe() == 0) std::printf(format, values...);
}

}  // namespace example
