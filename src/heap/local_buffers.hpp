// Buffers that the program has registered as local operands. No path needs them, so this only
// lets the calls answer as they should.
#pragma once

#include <anyshmem/words.hpp>
#include <functional>
#include <map>
#include <mutex>

namespace anyshmem {

class LocalBuffers {
 public:
  // False for a range that is empty or overlaps another.
  bool add(const void* buffer, std::size_t bytes) {
    const std::uintptr_t start = address_of(buffer);
    if (start == 0 || start + bytes <= start) return false;
    const std::scoped_lock lock(mutex_);
    const auto before_end = ends_.upper_bound(start + bytes);
    if (before_end != ends_.end() && before_end->second > start) return false;
    ends_.emplace(start, start + bytes);
    return true;
  }

  // Takes any address within the buffer.
  bool remove(const void* address) {
    const std::scoped_lock lock(mutex_);
    const auto buffer = ends_.lower_bound(address_of(address));
    if (buffer == ends_.end() || buffer->second <= address_of(address)) return false;
    ends_.erase(buffer);
    return true;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    ends_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, std::uintptr_t, std::greater<>> ends_;  // By start, the highest first.
};

}  // namespace anyshmem
