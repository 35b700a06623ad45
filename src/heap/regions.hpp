// The segment of buffers that the program has registered as symmetric.
#pragma once

#include <anyshmem/view.hpp>
#include <anyshmem/words.hpp>
#include <map>
#include <mutex>
#include <span>

#include "bootstrap/mesh.hpp"
#include "heap/aliases.hpp"
#include "heap/allocator.hpp"

namespace anyshmem {

class Regions {
 public:
  // Collective. Reserves a window for each PE, or throws Refused.
  Regions(const Mesh& mesh, const std::function<std::unique_ptr<Aliases>()>& make_aliases);
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;
  ~Regions();

  // Collective. Returns the buffer's symmetric address, or throws Refused. Every PE has passed the
  // same `bytes`; `objection` is this PE's reason, if it has one, to refuse.
  void* add(void* buffer, std::size_t bytes, const char* objection);

  // Where in the segment the region that `add` gave this address is.
  std::optional<std::size_t> offset_of(const void* address) const;
  // The buffer that holds the address, or an empty span. Any thread may ask.
  std::span<const char> block_at(const void* address) const;
  // No PE is using the region.
  void remove(const void* address);

  template <int MaxPes>
  void describe(Segment<MaxPes>& segment) const {
    segment.base = address_of(window(mesh_.near_rank()));
    for (int rank = 0; rank < mesh_.n_near(); ++rank)
      segment.offsets[(mesh_.own_machine().first + rank) % MaxPes] =
          window(rank) - window(mesh_.near_rank());
    // Releases the above to threads that are making calls meanwhile.
    __atomic_store_n(&segment.size, slots_.end(), __ATOMIC_RELEASE);
  }

 private:
  struct Region {
    std::uintptr_t buffer;
    std::size_t bytes;
    Aliases::Piece piece;
    std::optional<std::size_t> offset{};
    int mapped_windows = 0;
  };

  char* window(int rank) const { return first_window_ + rank * stride_; }
  void map_everywhere(Region& region);
  void release(const Region& region) noexcept;

  const Mesh& mesh_;
  std::unique_ptr<Aliases> aliases_;
  char* first_window_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t granule_ = 0;
  Allocator slots_;
  mutable std::mutex regions_mutex_;
  std::map<const void*, Region> regions_;  // By symmetric address.
};

}  // namespace anyshmem
