// What tests that run on every PE have in common. They pass with any number of PEs, one included.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <rocshmem/rocshmem.hpp>
#include <vector>

using namespace rocshmem;

// Static, because each target has its own body for these.
static ANYSHMEM_HD int me() { return rocshmem_my_pe(); }
static ANYSHMEM_HD int pes() { return rocshmem_n_pes(); }
static ANYSHMEM_HD int next_pe() { return (me() + 1) % pes(); }
static ANYSHMEM_HD int previous_pe() { return (me() + pes() - 1) % pes(); }

// As the test was started, not as the library says. Each machine has the same number.
inline int pes_per_machine() {
  const char* number = std::getenv("TEST_PES_PER_MACHINE");
  return number == nullptr ? pes() : std::stoi(number);
}
inline int machine_of(int pe) { return pe / pes_per_machine(); }
inline bool is_near(int pe) { return machine_of(pe) == machine_of(me()); }

// Never zero and never kGuard.
static ANYSHMEM_HD unsigned char pattern(int pe, std::size_t index) {
  return 1 + (index * 7 + index / 251 + std::size_t{13} * pe) % 251;
}
constexpr unsigned char kGuard = 0xff;

// Symmetric memory, zeroed, and visible so on every PE.
template <class T>
class Symmetric {
 public:
  explicit Symmetric(std::size_t count = 1, long hints = 0)
      : count_(count),
        data_(static_cast<T*>(rocshmem_malloc_with_hints(count * sizeof(T), hints))) {
    EXPECT_NE(data_, nullptr);
    assign(std::vector<T>(count));
  }
  Symmetric(const Symmetric&) = delete;
  Symmetric& operator=(const Symmetric&) = delete;
  ~Symmetric() { rocshmem_free(data_); }

  T* get() const { return data_; }

  // Collective.
  void assign(const std::vector<T>& values) const {
    rocshmem_barrier_all();
    rocshmem_putmem(data_, values.data(), count_ * sizeof(T), me());
    rocshmem_barrier_all();
  }

  std::vector<T> values() const {
    std::vector<T> values(count_);
    rocshmem_getmem(values.data(), data_, count_ * sizeof(T), me());
    return values;
  }
  T value() const { return values().front(); }

 private:
  std::size_t count_;
  T* data_;
};

inline std::vector<unsigned char> pattern_bytes(int pe, std::size_t count) {
  std::vector<unsigned char> bytes(count);
  for (std::size_t i = 0; i < count; ++i) bytes[i] = pattern(pe, i);
  return bytes;
}

// Names the first difference, where EXPECT_EQ would print megabytes.
template <class T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  const auto [seen, wanted] =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  if (seen == actual.end() && wanted == expected.end()) return testing::AssertionSuccess();
  if (seen == actual.end() || wanted == expected.end()) {
    return testing::AssertionFailure() << "the sizes differ";
  }
  return testing::AssertionFailure()
         << "element " << seen - actual.begin() << " is " << +*seen << ", not " << +*wanted;
}

// A suite that runs on the default heap and on the host heap.
class OnBothHeaps : public testing::TestWithParam<long> {
 protected:
  static long heap() { return GetParam(); }
};

#define SUITE_ON_BOTH_HEAPS(Suite)                        \
  using Suite = OnBothHeaps;                              \
  INSTANTIATE_TEST_SUITE_P(                               \
      , Suite, testing::Values(0L, ROCSHMEM_MALLOC_HOST), \
      [](const auto& test) { return test.param == 0 ? "DefaultHeap" : "HostHeap"; })
