#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verilane {

[[nodiscard]] constexpr uint64_t ceil_div(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
[[nodiscard]] constexpr uint64_t round_up(uint64_t a, uint64_t step) { return ceil_div(a, step) * step; }
[[nodiscard]] constexpr size_t words_for(uint64_t bits) { return ceil_div(bits, 64); }
[[nodiscard]] constexpr uint64_t low_mask(uint64_t bits) {
  return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

/// An unsigned two-state value of any width. Arithmetic wraps; binary operators need equal widths.
class Bits {
 public:
  Bits() = default;
  explicit Bits(size_t width, uint64_t value = 0);
  [[nodiscard]] static Bits ones(size_t width) { return ~Bits(width); }
  /// Low word first. Missing words are zero and excess bits are dropped.
  [[nodiscard]] static Bits from_words(size_t width, std::span<const uint64_t> words);
  /// Bare hex digits; empty if there is another character or the value does not fit.
  [[nodiscard]] static std::optional<Bits> from_hex(size_t width, std::string_view digits);

  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] std::span<const uint64_t> words() const { return {data(), words_for(width_)}; }
  [[nodiscard]] uint64_t low_word() const { return *data(); }
  /// The value, or the largest uint64_t if it is larger.
  [[nodiscard]] uint64_t saturated() const;
  /// The position of the highest set bit, plus one.
  [[nodiscard]] size_t significant_bits() const;
  [[nodiscard]] bool is_zero() const { return significant_bits() == 0; }
  [[nodiscard]] bool is_ones() const { return count_ones() == width_; }
  [[nodiscard]] size_t count_ones() const;
  /// Lower-case digits without a prefix or leading zeros.
  [[nodiscard]] std::string hex() const;

  [[nodiscard]] bool bit(size_t index) const { return (data()[index / 64] >> (index % 64) & 1) != 0; }
  void set_bit(size_t index, bool value);
  /// Bits past the top read as zero.
  [[nodiscard]] Bits extract(uint64_t offset, size_t width) const;
  [[nodiscard]] Bits resized(size_t width) const { return extract(0, width); }
  /// Overwrites bits from `offset` up; those that would land past the top are dropped.
  void insert(uint64_t offset, const Bits& part);

  Bits operator~() const;
  Bits operator&(const Bits& other) const;
  Bits operator|(const Bits& other) const;
  Bits operator^(const Bits& other) const;
  Bits operator+(const Bits& other) const;
  Bits operator-(const Bits& other) const;
  Bits operator*(const Bits& other) const;
  bool operator<(const Bits& other) const;
  bool operator==(const Bits& other) const = default;
  /// Quotient and remainder; both are zero for a zero divisor.
  [[nodiscard]] std::pair<Bits, Bits> divide(const Bits& divisor) const;
  [[nodiscard]] size_t hash() const;

 private:
  [[nodiscard]] const uint64_t* data() const { return width_ <= 64 ? &narrow_ : wide_.data(); }
  uint64_t* data() { return width_ <= 64 ? &narrow_ : wide_.data(); }
  void clear_excess();
  template <class Combine>
  Bits zip(const Bits& other, Combine combine) const;

  size_t width_ = 0;
  uint64_t narrow_ = 0;  // Most values fit here, which spares an allocation.
  std::vector<uint64_t> wide_;
};

}  // namespace verilane
