// Other PEs' copies of the library's own state in the host heap, near or far.
#pragma once

#include <anyshmem/far.hpp>

namespace anyshmem {

// A far PE's copy is there after a quiet of the call's context.
template <class T>
void start_reading(Call call, T& copy, const T& mine, int pe) {
  if (is_near(pe)) {
    copy = *reinterpret_cast<const T*>(translate(kHostHeap, &mine, pe));
  } else {
    library::get_far(
        call, {reinterpret_cast<char*>(&copy), far_address(kHostHeap, &mine, pe), sizeof copy},
        Done::after_quiet);
  }
}

template <class T>
T peers_copy(Call call, const T& mine, int pe) {
  T copy;
  start_reading(call, copy, mine, pe);
  if (!is_near(pe)) library::quiet_far(call);
  return copy;
}

// It is there after the next barrier, if not before.
inline void write_to_peer(Call call, std::uint64_t& mine, std::uint64_t value, int pe) {
  if (!is_near(pe)) return put_far_word(call, far_address(kHostHeap, &mine, pe), value);
  target::store_relaxed(reinterpret_cast<std::uint64_t*>(translate(kHostHeap, &mine, pe)), value);
}

}  // namespace anyshmem
