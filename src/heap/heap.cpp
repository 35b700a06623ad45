#include "heap/heap.hpp"

#include <algorithm>

namespace anyshmem {
namespace {

// Growing takes milliseconds, so a heap grows by half its size, but never far past what is asked.
constexpr std::size_t kMaxSpare = 256 * kMiB;

constexpr const char* kLimits =
    "the GPU's memory (on AMD, ROCSHMEM_HEAP_SIZE) or a PE's share of the machine's; allocate "
    "less, "
    "or raise ulimit -v and -f if they are set";

}  // namespace

Heap::Heap(const Mesh& mesh, std::unique_ptr<Backing> backing, std::size_t library_bytes)
    : mesh_(mesh),
      backing_(std::move(backing)),
      shape_(backing_->shape()),
      library_bytes_(library_bytes) {
  if (const auto failure = add_chunk(round_up(library_bytes, shape_.granule))) {
    throw Error("cannot make the heap: ", *failure);
  }
  allocator_.allocate(library_bytes, kBlockAlignment);
  // An aligned offset is an aligned address only as far as every PE's window is aligned.
  const std::uintptr_t bits = address_of(base()) | kMaxAlignment;
  max_alignment_ = mesh.minimum(bits & -bits);
}

void* Heap::allocate(std::size_t bytes, std::size_t alignment) {
  if (alignment > max_alignment_) throw Refused("the largest alignment is ", max_alignment_);
  if (bytes > shape_.capacity) {
    throw Refused("the heap can hold at most ", shape_.capacity, " bytes, which is ", kLimits);
  }
  if (const std::size_t room = limit_ - allocator_.bytes_in_use(); bytes > room) {
    throw Refused("ROCSHMEM_HEAP_SIZE leaves room for ", room);
  }
  for (;; grow(bytes, alignment)) {
    const std::scoped_lock lock(blocks_mutex_);
    if (const auto offset = allocator_.allocate(bytes, alignment)) return base() + *offset;
  }
}

void Heap::release(const void* block) {
  const std::scoped_lock lock(blocks_mutex_);
  allocator_.release(offset_of(block));
}

std::span<const char> Heap::block_at(const void* address) const {
  const std::scoped_lock lock(blocks_mutex_);
  const auto block = allocator_.block_at(offset_of(address));
  if (!block || block->first == 0) return {};
  return {base() + block->first, block->second};
}

bool Heap::resize(const void* block, std::size_t bytes) {
  const std::scoped_lock lock(blocks_mutex_);
  return bytes <= limit_ - (allocator_.bytes_in_use() - size_of(block)) &&
         allocator_.resize(offset_of(block), bytes);
}

void Heap::grow(std::size_t bytes, std::size_t alignment) {
  // Free chunks that cannot be joined to the new one would only be wasted below it.
  while (allocator_.retract()) backing_->pop_chunk();

  const std::size_t start = shape_.seams ? size() : allocator_.free_tail();
  const std::size_t needed = round_up(round_up(start, alignment) + bytes - size(), shape_.granule);
  const std::size_t room = shape_.capacity - size();
  if (needed > room) {
    throw Refused("the heap can hold at most ", shape_.capacity,
                  " bytes, and has no such gap left; free other blocks first");
  }

  const std::size_t spare = std::min(
      {(size() - library_bytes_) / 2, kMaxSpare, room, limit_ - allocator_.bytes_in_use()});
  if (const std::size_t generous = round_up(spare, shape_.granule);
      generous > needed && !add_chunk(generous)) {
    return;
  }
  if (const auto failure = add_chunk(needed)) throw Refused(*failure);
}

std::optional<std::string> Heap::add_chunk(std::size_t bytes) {
  auto failure = backing_->push_chunk(size(), bytes);
  if (!failure) allocator_.extend(bytes, shape_.seams);
  return failure;
}

bool Heap::spans(const void* address) const {
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    if (address_of(address) - address_of(backing_->window(rank)) < shape_.capacity) return true;
  }
  return false;
}

}  // namespace anyshmem
