// Reductions by a core, with the widest vectors that it has.
#pragma once

#include <anyshmem/work.hpp>
#include <span>

namespace anyshmem {

// Combines the terms, in order, and writes that to each result, which may be one of the terms.
using HostReducer = void (*)(std::span<const char* const> terms, std::span<char* const> results,
                             std::size_t bytes);

// The fastest for that many bytes.
HostReducer host_reducer(ReductionId id, std::size_t bytes);

inline void reduce_on_host(ReductionId id, std::span<const char* const> terms,
                           std::span<char* const> results, std::size_t bytes) {
  host_reducer(id, bytes)(terms, results, bytes);
}

}  // namespace anyshmem
