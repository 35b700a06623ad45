// Executes an atomic for another agent: in the service thread, or in the library's kernel.
#pragma once

#include <anyshmem/target.hpp>

namespace anyshmem {
inline namespace ANYSHMEM_TARGET {

template <class W>
ANYSHMEM_HD W execute_on_word(const AtomicRequest& request) {
  W* at = static_cast<W*>(request.address);
  const auto operand = static_cast<W>(request.operand);
  const auto expected = static_cast<W>(request.expected);
  switch (request.op) {
    case AtomicOp::swap:
      return target::fetch_atomic<AtomicOp::swap>(at, operand, expected);
    case AtomicOp::compare_swap:
      return target::fetch_atomic<AtomicOp::compare_swap>(at, operand, expected);
    case AtomicOp::add:
      return target::fetch_atomic<AtomicOp::add>(at, operand, expected);
    case AtomicOp::bit_and:
      return target::fetch_atomic<AtomicOp::bit_and>(at, operand, expected);
    case AtomicOp::bit_or:
      return target::fetch_atomic<AtomicOp::bit_or>(at, operand, expected);
    case AtomicOp::bit_xor:
      return target::fetch_atomic<AtomicOp::bit_xor>(at, operand, expected);
    case AtomicOp::read:
      break;
  }
  return target::fetch_atomic<AtomicOp::read>(at, operand, expected);
}

// Returns the earlier value.
ANYSHMEM_HD std::uint64_t execute(const AtomicRequest& request) {
  return request.bytes == sizeof(std::uint64_t) ? execute_on_word<std::uint64_t>(request)
                                                : execute_on_word<std::uint32_t>(request);
}

}  // namespace ANYSHMEM_TARGET
}  // namespace anyshmem
