// A 16-bit floating-point type for where no vendor supplies one. Arithmetic goes through float.
#pragma once

#include <anyshmem/floats.hpp>

namespace anyshmem {

template <class Format>
class Float16 {
 public:
  Float16() = default;
  // NOLINTBEGIN(google-explicit-constructor): the vendors' types convert silently.
  ANYSHMEM_HD Float16(float value) : stored_(Format::narrow(value)) {}
  ANYSHMEM_HD operator float() const { return stored_.widen(); }
  // NOLINTEND(google-explicit-constructor)

 private:
  Format stored_;
};

}  // namespace anyshmem
