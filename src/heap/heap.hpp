// One symmetric heap, which grows on demand at stable addresses.
#pragma once

#include <anyshmem/view.hpp>
#include <anyshmem/words.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "bootstrap/mesh.hpp"
#include "heap/allocator.hpp"
#include "heap/backing.hpp"
#include "sizes.hpp"

namespace anyshmem {

class Heap {
 public:
  // Collective. The first `library_bytes` are never handed out.
  Heap(const Mesh& mesh, std::unique_ptr<Backing> backing, std::size_t library_bytes);

  char* base() const { return backing_->window(mesh_.near_rank()); }

  // From now on at most `bytes` more may be in use. Every PE passes the same number.
  void cap(std::size_t bytes) { limit_ = allocator_.bytes_in_use() + bytes; }

  // Every PE makes the same calls in the same order; they talk only to grow the heap. `bytes` and
  // `alignment` are multiples of kBlockAlignment. Throws Refused on all PEs or on none.
  void* allocate(std::size_t bytes, std::size_t alignment);
  // Returns whether the block could have that size where it is.
  bool resize(const void* block, std::size_t bytes);
  std::size_t size_of(const void* block) const { return allocator_.size_of(offset_of(block)); }
  void release(const void* block);

  std::size_t offset_of(const void* address) const {
    return address_of(address) - address_of(base());
  }
  // The program's live block that holds the address, or an empty span. Any thread may ask.
  std::span<const char> block_at(const void* address) const;

  // The bytes that have memory behind them.
  std::size_t size() const { return allocator_.end(); }
  std::size_t capacity() const { return shape_.capacity; }

  // Whether `address` is in the window of any PE.
  bool spans(const void* address) const;

  template <int MaxPes>
  void describe(Segment<MaxPes>& segment, std::size_t size) const {
    segment.base = address_of(base());
    segment.size = size;
    for (int rank = 0; rank < mesh_.n_near(); ++rank) {
      segment.offsets[(mesh_.own_machine().first + rank) % MaxPes] =
          static_cast<std::ptrdiff_t>(offset_of(backing_->window(rank)));
    }
  }

 private:
  void grow(std::size_t bytes, std::size_t alignment);
  std::optional<std::string> add_chunk(std::size_t bytes);

  const Mesh& mesh_;
  std::unique_ptr<Backing> backing_;
  Backing::Shape shape_;
  std::size_t library_bytes_;
  mutable std::mutex blocks_mutex_;  // For block_at, and so not held while the heap grows.
  Allocator allocator_;
  std::size_t limit_ = SIZE_MAX;
  std::size_t max_alignment_;
};

}  // namespace anyshmem
