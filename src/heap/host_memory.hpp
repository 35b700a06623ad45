// A heap in shared host memory: one anonymous file for the near PEs, with a window for each.
#pragma once

#include <vector>

#include "bootstrap/mesh.hpp"
#include "heap/backing.hpp"

namespace anyshmem {

class Gpu;

class HostMemory final : public Backing {
 public:
  static constexpr std::size_t kGranule = 64 * kKiB;

  // Collective. Chunks are pinned for `gpu`, if there is one. The first, of `library_bytes`, is
  // not, and takes pages only as they are touched, since most teams' slots never are.
  HostMemory(const Mesh& mesh, Gpu* gpu, std::size_t library_bytes);
  ~HostMemory() override;

  Shape shape() const override;
  char* window(int rank) const override { return first_window_ + rank * stride_; }
  std::optional<std::string> push_chunk(std::size_t offset, std::size_t bytes) override;
  void pop_chunk() override;

 private:
  struct Chunk {
    std::size_t offset;
    std::size_t bytes;
    int pinned_windows;
  };

  void take_pages(std::size_t offset, std::size_t bytes);
  void take_small_pages(std::size_t offset, std::size_t bytes);
  off_t in_file(int rank, std::size_t offset) const;
  void map(const Chunk& chunk);
  void pin(Chunk& chunk);
  void unpin(const Chunk& chunk);

  const Mesh& mesh_;
  Gpu* gpu_;
  Mapping<void> reservation_;
  char* first_window_ = nullptr;
  std::size_t stride_;
  std::size_t capacity_;
  Descriptor file_;
  std::vector<Chunk> chunks_;
};

}  // namespace anyshmem
