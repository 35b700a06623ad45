// Host memory for the bodies of messages. The network's lock guards it, and every buffer's release.
#pragma once

#include <memory>
#include <vector>

#include "net/wire.hpp"

namespace anyshmem {

class Buffers {
 public:
  using Buffer = std::shared_ptr<char[]>;

  // With a GPU the large ones are pinned. That is done now, since it can wait for running kernels.
  explicit Buffers(Gpu* gpu) {
    while (gpu != nullptr && spare_.size() < kSpare)
      spare_.push_back(gpu->allocate_pinned(kMostInBody));
    keeps_others_ = gpu == nullptr;
  }

  // It must not outlive this object.
  Buffer take(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (bytes <= kMostInStep || (spare_.empty() && !keeps_others_)) {
      return std::make_shared_for_overwrite<char[]>(bytes);
    }
    if (spare_.empty()) spare_.push_back(std::make_shared_for_overwrite<char[]>(kMostInBody));
    Gpu::Buffer memory = std::move(spare_.back());
    spare_.pop_back();
    return {static_cast<char*>(memory.get()), [this, memory](char* /*start*/) {
              if (spare_.size() < kSpare) spare_.push_back(memory);
            }};
  }

 private:
  static constexpr std::size_t kSpare = 3;

  std::vector<Gpu::Buffer> spare_;
  bool keeps_others_;
};

}  // namespace anyshmem
