#include "heap/regions.hpp"

#include "heap/backing.hpp"

namespace anyshmem {
namespace {

void refuse_on(const std::optional<std::string>& failure) {
  if (failure) throw Refused(*failure);
}

}  // namespace

Regions::Regions(const Mesh& mesh, const std::function<std::unique_ptr<Aliases>()>& make_aliases)
    : mesh_(mesh) {
  refuse_on(mesh.first_failure([&] {
    aliases_ = make_aliases();
    granule_ = aliases_->granule();
    stride_ = reserve_windows(aliases_->capacity(), [&](std::size_t window, std::size_t alignment) {
      first_window_ = aliases_->reserve(window * mesh.n_near(), alignment);
      return first_window_ != nullptr;
    });
  }));
  granule_ = std::ranges::max(mesh.gather(granule_));
  slots_.extend(mesh.minimum(stride_), false);
}

Regions::~Regions() {
  for (const auto& [address, region] : regions_) release(region);
}

void* Regions::add(void* buffer, std::size_t bytes, const char* objection) {
  Region region{address_of(buffer), bytes, {}};
  try {
    refuse_on(mesh_.first_failure([&] {
      if (objection != nullptr) throw Error(objection);
      for (const auto& [address, other] : regions_) {
        if (region.buffer - other.buffer < other.bytes || other.buffer - region.buffer < bytes) {
          throw Error("the buffer overlaps a registered one");
        }
      }
      region.piece = aliases_->share(static_cast<char*>(buffer), bytes);
    }));
    map_everywhere(region);
  } catch (const Refused&) {
    release(region);
    throw;
  }
  char* address = window(mesh_.near_rank()) + region.offset.value_or(0) +
                  (static_cast<char*>(buffer) - region.piece.start);
  const std::scoped_lock lock(regions_mutex_);
  regions_.emplace(address, std::move(region));
  return address;
}

void Regions::map_everywhere(Region& region) {
  using Shape = std::array<std::size_t, 2>;
  const Shape mine{region.buffer - address_of(region.piece.start), region.piece.bytes};
  if (const std::vector<Shape> all = mesh_.gather(mine);
      std::ranges::count(all, mine) != std::ssize(all)) {
    throw Refused("the buffers are not at the same place in allocations of the same size");
  }
  const std::optional<std::size_t> offset =
      slots_.allocate(round_up(region.piece.bytes, granule_), granule_);
  if (!offset) throw Refused("registered buffers can have at most ", slots_.end(), " bytes");
  region.offset = offset;

  const std::vector<Descriptor> memories = mesh_.gather_descriptors(region.piece.memory);
  refuse_on(mesh_.first_failure([&] {
    for (int& rank = region.mapped_windows; rank < mesh_.n_near(); ++rank) {
      aliases_->map(window(rank) + *offset, region.piece.bytes, memories[rank]);
    }
  }));
}

std::optional<std::size_t> Regions::offset_of(const void* address) const {
  const auto found = regions_.find(address);
  return found == regions_.end() ? std::nullopt : found->second.offset;
}

std::span<const char> Regions::block_at(const void* address) const {
  const std::scoped_lock lock(regions_mutex_);
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return {};
  const auto& [start, region] = *std::prev(after);
  if (address_of(address) - address_of(start) >= region.bytes) return {};
  return {static_cast<const char*>(start), region.bytes};
}

void Regions::remove(const void* address) {
  std::unique_lock lock(regions_mutex_);
  const auto removed = regions_.extract(address);
  lock.unlock();
  release(removed.mapped());
}

void Regions::release(const Region& region) noexcept {
  if (region.offset) {
    for (int rank = 0; rank < region.mapped_windows; ++rank)
      aliases_->unmap(window(rank) + *region.offset, region.piece.bytes);
    slots_.release(*region.offset);
  }
  if (region.piece.bytes != 0) aliases_->unshare(region.piece);
}

}  // namespace anyshmem
