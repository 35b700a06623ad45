// What the tests of <shmem.h> have in common. They run on every PE, of any number.
#pragma once

#include <gtest/gtest.h>
#include <shmem.h>

#include <span>
#include <vector>

inline int me() { return shmem_my_pe(); }
inline int pes() { return shmem_n_pes(); }
inline int next_pe() { return (me() + 1) % pes(); }
inline int previous_pe() { return (me() + pes() - 1) % pes(); }

// Zeros in the symmetric heap.
template <class T>
struct Block : std::span<T> {
  explicit Block(std::size_t count)
      : std::span<T>(static_cast<T*>(shmem_calloc(count, sizeof(T))), count) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { shmem_free(this->data()); }

  std::vector<T> values() const { return {this->begin(), this->end()}; }
};
