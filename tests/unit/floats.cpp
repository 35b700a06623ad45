#include <gtest/gtest.h>

#include <anyshmem/floats.hpp>
#include <bit>

#include "../small_floats.hpp"

namespace anyshmem {
namespace {

// Every value, the midpoint to its successor, and the floats on either side of both.
template <class Format, class Model>
void check_every_value() {
  const auto value_of = [](int bits) {
    return static_cast<float>(std::bit_cast<Model>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; bits <= 0xffff; ++bits) {
    const float value = value_of(bits);
    const float widened = Format{static_cast<std::uint16_t>(bits)}.widen();
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(widened) && std::isnan(Format::narrow(widened).widen())) << bits;
      continue;
    }
    ASSERT_EQ(std::bit_cast<std::uint32_t>(widened), std::bit_cast<std::uint32_t>(value)) << bits;
    ASSERT_EQ(Format::narrow(value).bits, bits);
    if (std::isinf(value)) continue;
    const float step =
        std::isinf(value_of(bits + 1)) ? value - value_of(bits - 1) : value_of(bits + 1) - value;
    for (const float near : {value, value + step / 2}) {
      for (const float toward : {-INFINITY, near, INFINITY}) {
        const float probe = std::nextafter(near, toward);
        ASSERT_EQ(Format::narrow(probe).bits, Model(probe).bits) << probe;
      }
    }
  }
}

TEST(Floats, HalfRoundsToNearestEven) { check_every_value<Half, ModelHalf>(); }
TEST(Floats, BFloat16RoundsToNearestEven) { check_every_value<BFloat16, ModelBFloat16>(); }

}  // namespace
}  // namespace anyshmem
