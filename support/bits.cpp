#include "support/bits.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <charconv>

namespace verilane {

using DoubleWord = unsigned __int128;

Bits::Bits(size_t width, uint64_t value) : width_(width) {
  if (width > 64) wide_.resize(words_for(width));
  *data() = value & low_mask(width);
}

Bits Bits::from_words(size_t width, std::span<const uint64_t> words) {
  Bits result(width);
  std::copy_n(words.begin(), std::min(words.size(), words_for(width)), result.data());
  result.clear_excess();
  return result;
}

std::optional<Bits> Bits::from_hex(size_t width, std::string_view digits) {
  if (digits.empty()) return std::nullopt;
  Bits value(digits.size() * 4);
  for (uint64_t* word = value.data(); !digits.empty(); ++word) {
    const size_t count = std::min<size_t>(digits.size(), 16);
    const char* end = digits.data() + digits.size();
    if (std::from_chars(end - count, end, *word, 16).ptr != end) return std::nullopt;
    digits.remove_suffix(count);
  }
  if (value.significant_bits() > width) return std::nullopt;
  return value.resized(width);
}

void Bits::clear_excess() {
  if (width_ % 64 != 0) data()[width_ / 64] &= low_mask(width_ % 64);
}

uint64_t Bits::saturated() const { return significant_bits() > 64 ? ~uint64_t{0} : low_word(); }

size_t Bits::significant_bits() const {
  for (size_t i = words_for(width_); i-- > 0;)
    if (data()[i] != 0) return i * 64 + std::bit_width(data()[i]);
  return 0;
}

size_t Bits::count_ones() const {
  size_t count = 0;
  for (const uint64_t word : words()) count += std::popcount(word);
  return count;
}

std::string Bits::hex() const {
  size_t i = std::max<size_t>(words_for(significant_bits()), 1) - 1;
  std::string text = fmt::format("{:x}", data()[i]);
  while (i-- > 0) text += fmt::format("{:016x}", data()[i]);
  return text;
}

void Bits::set_bit(size_t index, bool value) {
  uint64_t& word = data()[index / 64];
  word = (word & ~(uint64_t{1} << index % 64)) | uint64_t{value} << index % 64;
}

Bits Bits::extract(uint64_t offset, size_t width) const {
  Bits result(width);
  if (offset >= width_) return result;
  const std::span<const uint64_t> source = words().subspan(offset / 64);
  for (size_t i = 0; i < std::min(words_for(width), source.size()); ++i) {
    const DoubleWord high = i + 1 < source.size() ? source[i + 1] : 0;
    result.data()[i] = static_cast<uint64_t>((high << 64 | source[i]) >> offset % 64);
  }
  result.clear_excess();
  return result;
}

void Bits::insert(uint64_t offset, const Bits& part) {
  if (offset >= width_) return;
  const size_t room = words_for(width_);
  for (size_t i = 0, at = offset / 64; i < words_for(part.width_) && at < room; ++i, ++at) {
    const DoubleWord mask = DoubleWord{low_mask(part.width_ - i * 64)} << offset % 64;
    const DoubleWord value = DoubleWord{part.data()[i]} << offset % 64;
    data()[at] = static_cast<uint64_t>((data()[at] & ~mask) | value);
    if (at + 1 < room) data()[at + 1] = static_cast<uint64_t>((data()[at + 1] & ~(mask >> 64)) | value >> 64);
  }
  clear_excess();
}

template <class Combine>
Bits Bits::zip(const Bits& other, Combine combine) const {
  assert(width_ == other.width_);
  Bits result(width_);
  for (size_t i = 0; i < words_for(width_); ++i) result.data()[i] = combine(data()[i], other.data()[i]);
  result.clear_excess();
  return result;
}

Bits Bits::operator~() const {
  return zip(*this, [](uint64_t a, uint64_t) { return ~a; });
}
Bits Bits::operator&(const Bits& other) const {
  return zip(other, [](uint64_t a, uint64_t b) { return a & b; });
}
Bits Bits::operator|(const Bits& other) const {
  return zip(other, [](uint64_t a, uint64_t b) { return a | b; });
}
Bits Bits::operator^(const Bits& other) const {
  return zip(other, [](uint64_t a, uint64_t b) { return a ^ b; });
}

Bits Bits::operator+(const Bits& other) const {
  return zip(other, [sum = DoubleWord{0}](uint64_t a, uint64_t b) mutable {
    sum = (sum >> 64) + a + b;
    return static_cast<uint64_t>(sum);
  });
}

Bits Bits::operator-(const Bits& other) const { return ~(~*this + other); }

Bits Bits::operator*(const Bits& other) const {
  assert(width_ == other.width_);
  Bits result(width_);
  const size_t count = words_for(width_);
  for (size_t i = 0; i < count; ++i) {
    DoubleWord sum = 0;
    for (size_t j = 0; i + j < count; ++j) {
      sum = (sum >> 64) + DoubleWord{data()[i]} * other.data()[j] + result.data()[i + j];
      result.data()[i + j] = static_cast<uint64_t>(sum);
    }
  }
  result.clear_excess();
  return result;
}

bool Bits::operator<(const Bits& other) const {
  assert(width_ == other.width_);
  const auto a = words();
  const auto b = other.words();
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

std::pair<Bits, Bits> Bits::divide(const Bits& divisor) const {
  if (divisor.is_zero()) return {Bits(width_), Bits(width_)};
  if (width_ <= 64) return {Bits(width_, narrow_ / divisor.narrow_), Bits(width_, narrow_ % divisor.narrow_)};
  Bits quotient(width_);
  Bits rest(width_);  // At most the dividend's bits seen so far, so doubling it cannot overflow.
  for (size_t i = significant_bits(); i-- > 0;) {
    rest = rest + rest;
    rest.set_bit(0, bit(i));
    if (rest < divisor) continue;
    rest = rest - divisor;
    quotient.set_bit(i, true);
  }
  return {quotient, rest};
}

size_t Bits::hash() const {
  const std::span<const std::byte> bytes = std::as_bytes(words());
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()}) + width_;
}

}  // namespace verilane
