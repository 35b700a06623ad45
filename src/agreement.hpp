// A host barrier that also checks that every PE is in the same call, with the same arguments. PEs
// that disagreed about an allocation would go on with heaps that are no longer symmetric.
#pragma once

#include <anyshmem/request.hpp>
#include <array>
#include <cstdint>

namespace anyshmem {

struct Intent {
  enum Kind : std::uint32_t {
    allocate,
    reallocate,
    release,
    release_null,
    register_buffer,
    unregister_buffer,
    finalize
  };

  Kind kind;
  std::uint32_t segment = 0;
  std::uint64_t amount = 0;  // A size, or the offset of a block.
  std::uint64_t detail = 0;  // An alignment, or the new size of that block.
  std::uint64_t zeroed = 0;

  bool operator==(const Intent&) const = default;
};

// Lives in the host heap, and starts as zeros.
class Agreement {
 public:
  // Throws Error on a PE that sees another's intent differ.
  void meet(Call call, Intent intent);

 private:
  struct alignas(64) Note {
    std::uint64_t epoch;
    Intent intent;
  };

  // A peer can be one barrier behind, still reading the other note, but never two.
  std::array<Note, 2> notes_;
  std::array<Note, 2> from_next_machine_;
  std::uint64_t meetings_;
};

}  // namespace anyshmem
