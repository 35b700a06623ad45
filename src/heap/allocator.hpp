// Best-fit bookkeeping of offsets. It is deterministic, so PEs that make the same calls get the
// same offsets without talking, and it keeps nothing in the heap, where a stray put could hit it.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace anyshmem {

class Allocator {
 public:
  // One past the last offset.
  std::size_t end() const { return end_; }
  std::size_t bytes_in_use() const { return in_use_; }
  // Where the free space that reaches `end()` starts; `end()` if there is none.
  std::size_t free_tail() const;

  // Adds free space at the end. No block will straddle the old end if `seam` is set.
  void extend(std::size_t bytes, bool seam);
  // Removes the space after the last seam if all of it is free. Returns whether it did.
  bool retract();

  std::optional<std::size_t> allocate(std::size_t bytes, std::size_t alignment);
  bool is_block(std::size_t offset) const { return blocks_.contains(offset); }
  std::size_t size_of(std::size_t offset) const { return blocks_.at(offset); }
  // The offset and size of the live block that holds `offset`.
  std::optional<std::pair<std::size_t, std::size_t>> block_at(std::size_t offset) const;
  // Returns whether the block could have that size where it is.
  bool resize(std::size_t offset, std::size_t bytes);
  void release(std::size_t offset);

 private:
  using Gaps = std::map<std::size_t, std::size_t>;
  // For one alignment, the largest block that each gap can hold and the gap's offset.
  using Rooms = std::set<std::pair<std::size_t, std::size_t>>;

  const Rooms& rooms_for(std::size_t alignment);
  void add_gap(std::size_t offset, std::size_t bytes);
  void merge_gap(std::size_t offset, std::size_t bytes);
  void remove_gap(Gaps::iterator gap);

  Gaps gaps_;                                  // Offset to size.
  std::map<std::size_t, Rooms> rooms_;         // By each alignment that has been asked for.
  std::map<std::size_t, std::size_t> blocks_;  // Offset to size.
  std::set<std::size_t> seams_;
  std::size_t end_ = 0;
  std::size_t in_use_ = 0;
};

}  // namespace anyshmem
