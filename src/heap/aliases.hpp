// Second addresses for the program's own memory, in this process and in others. Failures throw
// Error.
#pragma once

#include <cstddef>
#include <memory>

#include "descriptor.hpp"

namespace anyshmem {

class Aliases {
 public:
  // The whole piece of memory that holds a buffer.
  struct Piece {
    Descriptor memory;
    char* start;
    std::size_t bytes;
  };

  Aliases() = default;
  Aliases(const Aliases&) = delete;
  Aliases& operator=(const Aliases&) = delete;
  virtual ~Aliases() = default;

  // The most that one PE could have to register, and what a piece is aligned to.
  virtual std::size_t capacity() const = 0;
  virtual std::size_t granule() const = 0;

  // Null if there is no room. The addresses are given back with this object.
  virtual char* reserve(std::size_t bytes, std::size_t alignment) = 0;

  virtual Piece share(char* buffer, std::size_t bytes) = 0;
  // Leaves the piece as it was before it was shared, but for its contents.
  virtual void unshare(const Piece& /*piece*/) noexcept {}

  virtual void map(char* at, std::size_t bytes, const Descriptor& memory) = 0;
  virtual void unmap(char* at, std::size_t bytes) noexcept = 0;
};

// For whole pages of private host memory.
std::unique_ptr<Aliases> make_host_aliases();

}  // namespace anyshmem
