#include "heap/allocator.hpp"

#include <algorithm>

#include "sizes.hpp"

namespace anyshmem {

std::size_t Allocator::free_tail() const {
  if (gaps_.empty()) return end_;
  const auto [offset, bytes] = *gaps_.rbegin();
  return offset + bytes == end_ ? offset : end_;
}

void Allocator::extend(std::size_t bytes, bool seam) {
  if (seam) seams_.insert(end_);
  merge_gap(end_, bytes);
  end_ += bytes;
}

bool Allocator::retract() {
  if (seams_.empty() || free_tail() != *seams_.rbegin()) return false;
  end_ = *seams_.rbegin();
  seams_.erase(end_);
  remove_gap(gaps_.find(end_));
  return true;
}

std::optional<std::size_t> Allocator::allocate(std::size_t bytes, std::size_t alignment) {
  const auto fits = [&](const std::pair<std::size_t, std::size_t>& gap) {
    return round_up(gap.second, alignment) + bytes <= gap.second + gap.first;
  };
  const auto smallest = by_size_.lower_bound({bytes, 0});
  auto gap = smallest;
  if (gap != by_size_.end() && !fits(*gap)) {
    // A gap with room for any padding is sure to fit. Only without one are the others searched.
    gap = by_size_.lower_bound({bytes + alignment, 0});
    if (gap == by_size_.end()) gap = std::find_if(smallest, by_size_.end(), fits);
  }
  if (gap == by_size_.end()) return std::nullopt;

  const auto [size, start] = *gap;
  const std::size_t offset = round_up(start, alignment);
  remove_gap(gaps_.find(start));
  add_gap(start, offset - start);
  add_gap(offset + bytes, start + size - (offset + bytes));
  blocks_.emplace(offset, bytes);
  in_use_ += bytes;
  return offset;
}

std::optional<std::pair<std::size_t, std::size_t>> Allocator::block_at(std::size_t offset) const {
  const auto after = blocks_.upper_bound(offset);
  if (after == blocks_.begin()) return std::nullopt;
  const auto [start, bytes] = *std::prev(after);
  if (offset - start >= bytes) return std::nullopt;
  return std::pair{start, bytes};
}

bool Allocator::resize(std::size_t offset, std::size_t bytes) {
  std::size_t& size = blocks_.at(offset);
  std::size_t room = size;
  const auto after = seams_.contains(offset + size) ? gaps_.end() : gaps_.find(offset + size);
  if (after != gaps_.end()) room += after->second;
  if (bytes > room) return false;
  if (after != gaps_.end()) remove_gap(after);
  add_gap(offset + bytes, room - bytes);
  in_use_ += bytes - size;
  size = bytes;
  return true;
}

void Allocator::release(std::size_t offset) {
  const std::size_t bytes = blocks_.extract(offset).mapped();
  in_use_ -= bytes;
  merge_gap(offset, bytes);
}

void Allocator::merge_gap(std::size_t offset, std::size_t bytes) {
  if (const auto after = gaps_.find(offset + bytes);
      after != gaps_.end() && !seams_.contains(after->first)) {
    bytes += after->second;
    remove_gap(after);
  }
  if (auto before = gaps_.lower_bound(offset);
      before != gaps_.begin() && !seams_.contains(offset)) {
    --before;
    if (before->first + before->second == offset) {
      offset = before->first;
      bytes += before->second;
      remove_gap(before);
    }
  }
  add_gap(offset, bytes);
}

void Allocator::add_gap(std::size_t offset, std::size_t bytes) {
  if (bytes == 0) return;
  gaps_.emplace(offset, bytes);
  by_size_.emplace(bytes, offset);
}

void Allocator::remove_gap(Gaps::iterator gap) {
  by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

}  // namespace anyshmem
