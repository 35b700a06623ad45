#include <anyshmem/cpu/memory.hpp>
#include <anyshmem/path.hpp>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

namespace anyshmem::cpu {
namespace {

constexpr std::size_t kAlignment = 256;

struct Blocks {
  std::mutex mutex;
  std::map<std::uintptr_t, std::size_t, std::greater<>> sizes;
};

// Never destroyed: the program's own destructors may free blocks.
Blocks& blocks() {
  static auto* const instance = new Blocks;
  return *instance;
}

bool is_in_a_window(const void* address) {
  for (const auto& segment : target::view().segments) {
    for (int pe = 0; pe < target::view().n_pes; ++pe) {
      if (address_of(address) - segment.base - segment.offsets[pe] < target::size_of(segment)) {
        return true;
      }
    }
  }
  return false;
}

bool is_pageable(const void* address) {
  const std::scoped_lock lock(blocks().mutex);
  const auto block = blocks().sizes.lower_bound(address_of(address));
  const bool allocated =
      block != blocks().sizes.end() && address_of(address) - block->first < block->second;
  return !allocated && !is_in_a_window(address);
}

}  // namespace

void* allocate(std::size_t bytes) {
  void* block = nullptr;
  if (posix_memalign(&block, kAlignment, bytes) != 0) return nullptr;
  const std::scoped_lock lock(blocks().mutex);
  blocks().sizes.emplace(address_of(block), bytes);
  return block;
}

bool release(void* block) {
  const std::scoped_lock lock(blocks().mutex);
  if (blocks().sizes.erase(address_of(block)) == 0) return false;
  std::free(block);
  return true;
}

void enqueue_copy(Stream* stream, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const bool is_eager = !is_capturing(stream);
  const bool waits = is_eager && is_pageable(to);
  if (is_eager && !waits && is_pageable(from)) {
    const auto* first = static_cast<const char*>(from);
    enqueue(stream, [to, staged = std::vector(first, first + bytes)] {
      std::memcpy(to, staged.data(), staged.size());
    });
    return;
  }
  const Completion copied = enqueue(stream, [=] { std::memmove(to, from, bytes); });
  if (waits) copied.wait();
}

}  // namespace anyshmem::cpu
