#include "support/bits.h"

#include "tests/random/dice.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

using Wide = __uint128_t;

Bits bits_of(size_t width, Wide value) {
  return Bits::from_words(width,
                          std::vector{static_cast<uint64_t>(value), static_cast<uint64_t>(value >> 64)});
}

Wide wide_of(const Bits& bits) { return Wide{bits.extract(64, 64).low_word()} << 64 | bits.low_word(); }

TEST_CASE("Bits computes as the compiler's own integers do, wrapping at its width") {
  Dice dice(0);
  for (size_t width = 1; width <= 128; ++width) {
    CAPTURE(width);
    for (int i = 0; i < 30; ++i) {
      const Bits a = dice.telling_bits(width);
      const Bits b = dice.telling_bits(dice.between(1, width)).resized(width);
      const Wide x = wide_of(a);
      const Wide y = wide_of(b);
      REQUIRE(~a == bits_of(width, ~x));
      REQUIRE((a & b) == bits_of(width, x & y));
      REQUIRE((a | b) == bits_of(width, x | y));
      REQUIRE((a ^ b) == bits_of(width, x ^ y));
      REQUIRE(a + b == bits_of(width, x + y));
      REQUIRE(a - b == bits_of(width, x - y));
      REQUIRE(a * b == bits_of(width, x * y));
      REQUIRE((a < b) == (x < y));
      REQUIRE(a.divide(b).first == bits_of(width, y == 0 ? 0 : x / y));
      REQUIRE(a.divide(b).second == bits_of(width, y == 0 ? 0 : x % y));
    }
  }
}

TEST_CASE("a wide quotient and remainder make up the dividend") {
  Dice dice(1);
  for (const size_t width : {129, 192, 193, 1000}) {
    for (int i = 0; i < 20; ++i) {
      const Bits a = dice.telling_bits(width);
      const Bits b = dice.bits(dice.between(1, width)).resized(width) | Bits(width, 1);
      const auto [quotient, rest] = a.divide(b);
      REQUIRE(rest < b);
      REQUIRE(quotient * b + rest == a);
    }
  }
}

TEST_CASE("extract and insert move bits at any offset, and stop at the top") {
  Dice dice(2);
  for (int i = 0; i < 1000; ++i) {
    const Bits whole = dice.bits(dice.between(1, 200));
    const Bits part = dice.bits(dice.between(1, 200));
    const size_t offset = dice.below(220);
    Bits extracted(part.width());
    Bits expected = whole;
    for (size_t bit = 0; bit < part.width() && offset + bit < whole.width(); ++bit) {
      extracted.set_bit(bit, whole.bit(offset + bit));
      expected.set_bit(offset + bit, part.bit(bit));
    }
    Bits inserted = whole;
    inserted.insert(offset, part);
    REQUIRE(whole.extract(offset, part.width()) == extracted);
    REQUIRE(inserted == expected);
  }
  Bits value = Bits::ones(70);
  value.insert(UINT64_MAX, Bits(70));
  CHECK(value.is_ones());
  CHECK(value.extract(UINT64_MAX, 70).is_zero());
}

TEST_CASE("hex reads back, and refuses what does not fit") {
  const Bits value = Bits::from_hex(70, "0020000000000000ABcd").value();
  CHECK(value.hex() == "20000000000000abcd");
  CHECK(value.significant_bits() == 70);
  CHECK(value.count_ones() == 11);
  CHECK(value.saturated() == UINT64_MAX);
  CHECK(Bits(70).hex() == "0");
  CHECK_FALSE(Bits::from_hex(69, value.hex()));
  CHECK_FALSE(Bits::from_hex(8, "0x1"));
  CHECK_FALSE(Bits::from_hex(8, ""));
}

}  // namespace
}  // namespace verilane::testing
