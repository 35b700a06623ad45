// The buffers of collectives that are under way together, in kernels or on streams.
#pragma once

#include <climits>

#include "operands.hpp"

namespace functional {

using bench::Collective;

// The calls' counts are ints.
template <class T>
int element_count(std::size_t bytes) {
  if (bytes / sizeof(T) > INT_MAX) throw Refusal("a collective's count must fit an int; lower -s");
  return static_cast<int>(bytes / sizeof(T));
}

template <class T>
struct CollectiveData : Operands<T> {
  CollectiveData(const Run& run, const bench::Layout& layout)
      : Operands<T>(run, true, layout.calls * layout.source_count(),
                    layout.calls * layout.dest_count()),
        layout(layout) {}

  T* dest_of(std::size_t call) const { return this->dest.get() + call * layout.dest_count(); }
  const T* source_of(std::size_t call) const {
    return this->source.get() + call * layout.source_count();
  }

  void check(Run& run) const { run.expect("result", this->dest, layout.results<T>(run.me)); }

  bench::Layout layout;
};

}  // namespace functional
