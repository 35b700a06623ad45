// The 16-bit floating-point formats, worked out by arithmetic rather than by shifting bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

template <int FractionBits>
struct SmallFloat {
  static constexpr int kOne = 1 << FractionBits;
  static constexpr int kInfinity = 0x8000 - kOne;
  static constexpr int kLeastExponent = 1 - kInfinity / kOne / 2;

  std::uint16_t bits;

  SmallFloat() = default;
  // To the nearest, and on a tie to the even one. Not for NaN.
  explicit SmallFloat(float value) {
    const double magnitude = std::min<double>(std::fabs(value), 0x1p200);
    const int exponent =
        magnitude == 0 ? kLeastExponent : std::max(std::ilogb(magnitude), kLeastExponent);
    const int steps =
        static_cast<int>(std::nearbyint(std::ldexp(magnitude, FractionBits - exponent)));
    bits = std::min((exponent - kLeastExponent) * kOne + steps, kInfinity) |
           (std::signbit(value) ? 0x8000 : 0);
  }

  explicit operator float() const {
    const int rest = bits & 0x7fff;
    const int binade = std::max(rest / kOne - 1, 0);
    float magnitude = std::ldexp(static_cast<float>(rest - binade * kOne),
                                 binade + kLeastExponent - FractionBits);
    if (rest >= kInfinity) magnitude = rest == kInfinity ? INFINITY : NAN;
    return bits == rest ? magnitude : -magnitude;
  }
};

using ModelHalf = SmallFloat<10>;
using ModelBFloat16 = SmallFloat<7>;
