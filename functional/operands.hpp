// The two ends of a put or get. The remote one is symmetric; -localbuftype places the other.
#pragma once

#include "run.hpp"

namespace functional {

template <class T>
struct Operands {
  Operands(const Run& run, bool is_put, std::size_t source_count, std::size_t dest_count)
      : dest(dest_count, is_put ? Memory::heap : run.options.local_memory),
        source(inputs<T>(run.me, source_count + Buffer<T>::kGuard),
               is_put ? run.options.local_memory : Memory::heap) {}

  Buffer<T> dest;
  Buffer<T> source;  // With data to spare, or a copy that overran would put zeros on zeros.
};

}  // namespace functional
