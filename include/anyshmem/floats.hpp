// The 16-bit floating-point types. Reductions work on their bits, so that they need no vendor's
// header, and add up in single precision.
#pragma once

#include <anyshmem/words.hpp>

namespace anyshmem {

// Both conversions are free of branches, so that the host's loops over them are vectorised.
struct Half {
  std::uint16_t bits;

  ANYSHMEM_HD float widen() const {
    const std::uint32_t sign = std::uint32_t{bits & 0x8000U} << 16;
    const std::uint32_t magnitude = bits & 0x7fffU;
    // An exponent of all ones stays so. Subnormals are scaled as integers, since a flush to zero
    // may be in force.
    const std::uint32_t normal = (magnitude << 13) + (magnitude < 0x7c00 ? 112U << 23 : 224U << 23);
    const float subnormal = static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F;
    return bit_cast<float>(sign |
                           pick(magnitude < 0x400, bit_cast<std::uint32_t>(subnormal), normal));
  }

  // To the nearest, and on a tie to the even one.
  static ANYSHMEM_HD Half narrow(float value) {
    const auto wide = bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = wide & 0x7fffffffU;
    const std::uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // The last place of one half is that of a subnormal, so the addition does the rounding.
    const std::uint32_t subnormal =
        bit_cast<std::uint32_t>(bit_cast<float>(magnitude) + 0.5F) - (126U << 23);
    const std::uint32_t finite = pick(magnitude < 113U << 23, subnormal, lesser(normal, 0x7c00));
    return {static_cast<std::uint16_t>((wide >> 16 & 0x8000) |
                                       pick(magnitude > 0x7f800000, 0x7e00, finite))};
  }

 private:
  static ANYSHMEM_HD std::uint32_t pick(bool condition, std::uint32_t yes, std::uint32_t no) {
    return no ^ ((no ^ yes) & -static_cast<std::uint32_t>(condition));
  }
};

struct BFloat16 {
  std::uint16_t bits;

  ANYSHMEM_HD float widen() const { return bit_cast<float>(std::uint32_t{bits} << 16); }

  static ANYSHMEM_HD BFloat16 narrow(float value) {
    const auto wide = bit_cast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffffU) > 0x7f800000;
    return {static_cast<std::uint16_t>(is_nan ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16)};
  }
};

}  // namespace anyshmem
