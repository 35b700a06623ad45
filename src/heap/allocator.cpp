#include "heap/allocator.hpp"

#include <algorithm>

#include "sizes.hpp"

namespace anyshmem {
namespace {

std::size_t room_in(std::size_t offset, std::size_t bytes, std::size_t alignment) {
  return bytes - std::min(bytes, round_up(offset, alignment) - offset);
}

void add_room(auto& rooms, std::size_t offset, std::size_t bytes, std::size_t alignment) {
  if (const std::size_t room = room_in(offset, bytes, alignment); room != 0)
    rooms.emplace(room, offset);
}

}  // namespace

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
  const Rooms& rooms = rooms_for(alignment);
  const auto best = rooms.lower_bound({bytes, 0});
  if (best == rooms.end()) return std::nullopt;

  const auto gap = gaps_.find(best->second);
  const auto [start, size] = *gap;
  const std::size_t offset = round_up(start, alignment);
  remove_gap(gap);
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

const Allocator::Rooms& Allocator::rooms_for(std::size_t alignment) {
  const auto [place, is_new] = rooms_.try_emplace(alignment);
  if (is_new) {
    for (const auto& [offset, bytes] : gaps_) add_room(place->second, offset, bytes, alignment);
  }
  return place->second;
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
  for (auto& [alignment, rooms] : rooms_) add_room(rooms, offset, bytes, alignment);
}

void Allocator::remove_gap(Gaps::iterator gap) {
  for (auto& [alignment, rooms] : rooms_)
    rooms.erase({room_in(gap->first, gap->second, alignment), gap->first});
  gaps_.erase(gap);
}

}  // namespace anyshmem
