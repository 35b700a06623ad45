// Arrays for calls to work on. The CPU may be unable to load or store them, so it copies.
#pragma once

#include <vector>

#include "device.hpp"

namespace functional {

template <class T>
class Buffer {
 public:
  // Zeros after the last element, where a call that overruns leaves its mark.
  static constexpr std::size_t kGuard = 16;

  explicit Buffer(std::size_t count, Memory memory = Memory::heap)
      : count_(count), block_((count + kGuard) * sizeof(T), memory) {}

  explicit Buffer(const std::vector<T>& values, Memory memory = Memory::heap)
      : Buffer(values.size(), memory) {
    copy_bytes(block_.get(), static_cast<const void*>(values.data()), count_ * sizeof(T));
  }

  T* get() const { return static_cast<T*>(block_.get()); }
  std::size_t size() const { return count_; }

  std::vector<T> read() const { return read(0, count_); }
  // The range may take in the guard.
  std::vector<T> read(std::size_t start, std::size_t end) const {
    std::vector<T> values(end - start);
    copy_bytes(values.data(), get() + start, values.size() * sizeof(T));
    return values;
  }

 private:
  std::size_t count_;
  Block block_;
};

}  // namespace functional
