// One symmetric heap, which grows on demand at stable addresses.
#pragma once

#include <anyshmem/view.hpp>
#include <anyshmem/words.hpp>
#include <memory>
#include <optional>

#include "bootstrap/mesh.hpp"
#include "heap/allocator.hpp"
#include "heap/backing.hpp"

namespace anyshmem {

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

class Heap {
 public:
  static constexpr std::size_t kBlockAlignment = 128;

  // Collective.
  Heap(const Mesh& mesh, std::unique_ptr<Backing> backing);

  // From now on at most `bytes` more may be in use. Every PE passes the same number.
  void cap(std::size_t bytes) { limit_ = allocator_.bytes_in_use() + bytes; }

  // Every PE makes the same calls in the same order; they talk only to grow the heap. `bytes` and
  // `alignment` are multiples of kBlockAlignment. Throws OutOfMemory on all PEs or on none.
  void* allocate(std::size_t bytes, std::size_t alignment);
  void release(const void* block) { allocator_.release(offset_of(block)); }

  std::size_t offset_of(const void* address) const {
    return address_of(address) - address_of(base());
  }
  bool is_block(const void* address) const { return allocator_.is_block(offset_of(address)); }

  // The bytes that have memory behind them.
  std::size_t size() const { return allocator_.end(); }
  std::size_t capacity() const { return shape_.capacity; }

  // Whether `address` is in the window of any PE.
  bool spans(const void* address) const;

  template <int MaxPes>
  void describe(Segment<MaxPes>& segment, std::size_t size) const {
    segment.base = address_of(base());
    segment.size = size;
    for (int pe = 0; pe < mesh_.n_pes(); ++pe) {
      segment.offsets[pe] = static_cast<std::ptrdiff_t>(offset_of(backing_->window(pe)));
    }
  }

 private:
  char* base() const { return backing_->window(mesh_.my_pe()); }
  void grow(std::size_t bytes, std::size_t alignment);
  std::optional<std::string> add_chunk(std::size_t bytes);

  const Mesh& mesh_;
  std::unique_ptr<Backing> backing_;
  Backing::Shape shape_;
  Allocator allocator_;
  std::size_t limit_ = SIZE_MAX;
  std::size_t max_alignment_;
};

}  // namespace anyshmem
