// A set of a GPU's large pages, which only grows. Any thread may use it.
#pragma once

#include <anyshmem/words.hpp>
#include <atomic>
#include <mutex>
#include <set>

#include "sizes.hpp"

namespace anyshmem {

class PageSet {
 public:
  void add(const void* start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (auto page = address_of(start) / kPage; page * kPage < address_of(start) + bytes; ++page) {
      pages_.insert(page);
    }
    is_empty_ = false;
  }

  bool holds(const void* address) const {
    if (is_empty_) return false;
    const std::scoped_lock lock(mutex_);
    return pages_.contains(address_of(address) / kPage);
  }

 private:
  static constexpr std::size_t kPage = 2 * kMiB;

  mutable std::mutex mutex_;
  std::set<std::uintptr_t> pages_;
  std::atomic<bool> is_empty_ = true;
};

}  // namespace anyshmem
