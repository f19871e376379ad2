// The text of $display and $sformatf, as IEEE 1800 defines it in 21.2. Where that leaves a choice, it is
// the one that Icarus makes.
#ifndef VL_FORMAT_H
#define VL_FORMAT_H

#include "runtime/portable.h"

namespace vl {

struct Characters {
  const char* data = nullptr;
  Long size = 0;
};

/// Where a format stands, and what $timeformat has set. Units are powers of ten of seconds.
struct FormatContext {
  Characters scope;
  int scope_unit = 0;
  int time_unit = 0;
  int time_decimals = 0;
  Characters time_suffix;
  int time_width = 20;
};

/// A number or a string, seen where it lies.
struct FormatValue {
  /// `u`nsigned, `s`igned, `r`eal, or `t` for a string. With `U` and `S` the value is the lowest third of the
  /// bits. The next third marks its x and z, and the last its z.
  char kind = 'u';
  unsigned width = 0;           ///< In bits or, of a string, in characters.
  const Long* words = nullptr;  ///< Low word first.
  const char* characters = nullptr;

  [[nodiscard]] VL_FUNCTION Long bits() const { return kind == 't' ? Long{width} * 8 : width; }
  /// Counted from the lowest, which is a string's last.
  [[nodiscard]] VL_FUNCTION unsigned byte(Long index) const {
    if (index * 8 >= bits()) return 0;
    if (kind == 't') return static_cast<unsigned char>(characters[width - 1 - index]);
    return words[index / 8] >> (index % 8 * 8) & (index * 8 + 8 > width ? (1U << width % 8) - 1 : 0xff);
  }
  /// Up to 8 bits.
  [[nodiscard]] VL_FUNCTION unsigned field(Long first, unsigned count) const {
    return (byte(first / 8) | byte(first / 8 + 1) << 8) >> (first % 8) & ((1U << count) - 1);
  }
  [[nodiscard]] VL_FUNCTION bool is_negative() const { return kind == 's' && field(width - 1, 1) != 0; }
};

/// A value without its sign.
class Magnitude {
 public:
  VL_FUNCTION explicit Magnitude(const FormatValue& value)
      : value_(value), is_negative_(value.is_negative()) {
    while (is_negative_ && value.byte(lowest_) == 0) ++lowest_;
  }
  [[nodiscard]] VL_FUNCTION Long bytes() const { return (value_.bits() + 7) / 8; }
  [[nodiscard]] VL_FUNCTION unsigned byte(Long index) const {
    if (!is_negative_ || index < lowest_ || index >= bytes()) return value_.byte(index);
    const Long left = value_.bits() - index * 8;
    return (~value_.byte(index) + (index == lowest_ ? 1 : 0)) & (left < 8 ? (1U << left) - 1 : 0xff);
  }
  [[nodiscard]] VL_FUNCTION double real() const {
    Long top = 0;
    double scale = 1;
    for (Long i = bytes(); i-- > 0;) {
      if (top >> 56 == 0) {
        top = top << 8 | byte(i);
      } else {
        top |= byte(i) != 0 ? 1 : 0;  // Enough for what is cut off to break a tie.
        scale *= 256;
      }
    }
    return static_cast<double>(top) * scale;
  }

 private:
  const FormatValue& value_;
  bool is_negative_;
  Long lowest_ = 0;  // The first byte that is not zero, where the carry of a negation ends.
};

/// The exact decimal digits of a finite real, without its sign: 0.DIGITS times 10 to the power `point`.
class RealDigits {
 public:
  int count = 0;  ///< The last of them is not 0.
  int point = 1;

  VL_FUNCTION explicit RealDigits(double real) {
    const int biased = static_cast<int>(bits_of(real) >> 52 & 0x7ff);
    Long whole = (bits_of(real) & ((Long{1} << 52) - 1)) | (biased != 0 ? Long{1} << 52 : 0);
    if (whole == 0) return;
    int exponent = (biased != 0 ? biased : 1) - 1075;
    for (; whole % 2 == 0; whole /= 2) ++exponent;
    for (; whole != 0; whole /= 10) digits_[count++] = static_cast<char>(whole % 10);
    // Halving is multiplying by 5 and moving the point.
    for (int left = exponent < 0 ? -exponent : exponent; left > 0;) {
      Long factor = 1;
      for (; left > 0 && factor < Long{1} << 56; --left) factor *= exponent < 0 ? 5 : 2;
      multiply(factor);
    }
    point = count + (exponent < 0 ? exponent : 0);
    keep(count);
  }

  /// Counted from the first. Those outside are 0.
  [[nodiscard]] VL_FUNCTION int operator[](int index) const {
    return index < 0 || index >= count ? 0 : digits_[lowest_ + count - 1 - index];
  }

  /// Rounds to that many digits, with halves to even, or else away from zero.
  VL_FUNCTION void round(int wanted, bool to_even = true) {
    if (wanted >= count) return;
    const int next = (*this)[wanted];
    const bool is_tie = next == 5 && wanted + 1 == count && to_even;
    if (is_tie ? (*this)[wanted - 1] % 2 == 0 : next < 5) return keep(wanted < 0 ? 0 : wanted);
    while (wanted > 0 && (*this)[wanted - 1] == 9) --wanted;
    if (wanted == 0) {
      count = 1;
      digits_[lowest_] = 1;
      ++point;
      return;
    }
    ++digits_[lowest_ + count - wanted];
    keep(wanted);
  }

 private:
  VL_FUNCTION void multiply(Long factor) {
    Long carry = 0;
    for (int i = 0; i < count || carry != 0; ++i, carry /= 10) {
      if (i == count) digits_[count++] = 0;
      carry += static_cast<Long>(digits_[i]) * factor;
      digits_[i] = static_cast<char>(carry % 10);
    }
  }
  VL_FUNCTION void keep(int wanted) {
    lowest_ += count - wanted;
    for (count = wanted; count > 0 && digits_[lowest_] == 0; --count) ++lowest_;
  }

  unsigned char digits_[768];  // Lowest first. No double has more than 767.
  int lowest_ = 0;
};

/// Appends to a Text, which has `size`, `resize`, `push_back` and `[]` as a std::string does.
template <class Text>
class Formatter {
 public:
  VL_FUNCTION Formatter(Text& out, const FormatContext& context) : out_(out), context_(context) {}

  /// A specifier that is unknown, or has no value left, is shown as `<%q>`. Values that are left over
  /// follow, as $display prints those that have no specifier. A Value is, or derives from, FormatValue.
  template <class Value>
  VL_FUNCTION void format(Characters format, const Value* values, Long count) {
    Long used = 0;
    for (Long at = 0; at < format.size;) {
      const Long first = at++;
      if (format.data[first] != '%' || at == format.size) {
        out_.push_back(format.data[first]);
        continue;
      }
      begin_field();
      read_specifier(format, at);
      if (letter_ == '%') {
        out_.push_back('%');
      } else if (letter_ == 'm') {
        put(context_.scope);
        pad(width_, false);
      } else if (used < count && put_value(values[used])) {
        ++used;
      } else {
        out_.push_back('<');
        put({format.data + first, at - first});
        out_.push_back('>');
      }
    }
    for (; used < count; ++used) {
      begin_field();
      letter_ = values[used].kind == 't' ? 's' : values[used].kind == 'r' ? 'g' : 'd';
      put_value(values[used]);
    }
  }

 private:
  static constexpr int kUnstated = -1;
  static constexpr int kWidest = 1 << 20;

  VL_FUNCTION void begin_field() {
    start_ = out_.size();
    width_ = precision_ = kUnstated;
    letter_ = plus_ = 0;
    is_left_ = has_zeros_ = is_upper_ = is_alternate_ = false;
  }

  VL_FUNCTION static int read_number(Characters format, Long& at, int number) {
    for (; at < format.size && format.data[at] >= '0' && format.data[at] <= '9'; ++at) {
      number = (number < 0 ? 0 : number * 10) + (format.data[at] - '0');
      if (number > kWidest) number = kWidest;
    }
    return number;
  }

  VL_FUNCTION void read_specifier(Characters format, Long& at) {
    for (; at < format.size; ++at) {
      const char flag = format.data[at];
      if (flag != '-' && flag != '+' && flag != '#' && flag != '0') break;
      is_left_ |= flag == '-';
      is_alternate_ |= flag == '#';
      has_zeros_ |= flag == '0';
      if (flag == '+') plus_ = '+';
    }
    width_ = read_number(format, at, has_zeros_ ? 0 : kUnstated);
    if (at < format.size && format.data[at] == '.') precision_ = read_number(format, ++at, 0);
    if (at == format.size) return;
    letter_ = format.data[at++];
    is_upper_ = letter_ >= 'A' && letter_ <= 'Z';
    if (is_upper_) letter_ = static_cast<char>(letter_ - 'A' + 'a');
  }

  VL_FUNCTION bool put_value(FormatValue value) {
    marked_ = {};
    if (value.kind == 'U' || value.kind == 'S') {
      marked_ = value;
      value = {value.kind == 'S' ? 's' : 'u', value.width / 3, value.words};
    }
    if (letter_ == 'p') letter_ = value.kind == 't' ? 'p' : value.kind == 'r' ? 'g' : 'd';
    if (letter_ == 's' && value.kind == 'r') letter_ = 'g';
    switch (letter_) {
      case 'd': put_integer(value); return true;
      case 't': put_time(value); return true;
      case 'e':
      case 'f':
      case 'g': put_real(real_in(value)); return true;
      default: break;
    }
    if (value.kind != 'r') return put_bits(value);
    const double real = real_in(value);
    const auto halves = real > -4e18 && real < 4e18 ? static_cast<long long>(real * 2) : 0;
    const Long whole = halves / 2 + halves % 2;
    if (width_ == kUnstated) width_ = 0;
    return put_bits({'s', 64, &whole});
  }

  /// The letter for some bits of the value at hand, or 0 if all are known. A capital says that not all are
  /// alike.
  [[nodiscard]] VL_FUNCTION char unknown_letter(Long first, Long count) const {
    const Long width = marked_.width / 3;
    Long bits = 0;
    Long unknown = 0;
    Long floating = 0;
    for (; bits < count && first + bits < width; ++bits) {
      unknown += marked_.field(width + first + bits, 1);
      floating += marked_.field(2 * width + first + bits, 1);
    }
    if (unknown == 0) return 0;
    if (floating == unknown) return floating == bits ? 'z' : 'Z';
    return unknown == bits && floating == 0 ? 'x' : 'X';
  }

  VL_FUNCTION void put_unformatted(const FormatValue& value) {
    for (Long first = 0; first < value.bits(); first += 32) {
      unsigned halves[2] = {0, 0};  // As in the C interface, x is 1 in both.
      for (unsigned bit = 0; bit < 32; ++bit) {
        const char letter = letter_ == 'z' ? unknown_letter(first + bit, 1) : '\0';
        halves[0] |= (letter == 'x' ? 1 : value.field(first + bit, 1)) << bit;
        halves[1] |= (letter != 0 ? 1U : 0) << bit;
      }
      for (unsigned i = 0; i < (letter_ == 'u' ? 4 : 8); ++i)
        out_.push_back(static_cast<char>(halves[i / 4] >> i % 4 * 8));
    }
  }

  VL_FUNCTION bool put_bits(const FormatValue& value) {
    switch (letter_) {
      case 'b': put_radix(value, 1); break;
      case 'o': put_radix(value, 3); break;
      case 'h':
      case 'x': put_radix(value, 4); break;
      case 'c': out_.push_back(static_cast<char>(value.byte(0))); break;
      case 's': put_string(value); break;
      case 'p':
        out_.push_back('"');
        put_string(value);
        out_.push_back('"');
        break;
      case 'v':
        for (Long i = value.bits(); i-- > 0;) {
          const char letter = unknown_letter(i, 1);
          const char* known = value.field(i, 1) != 0 ? "St1_" : "St0_";
          put({letter == 0 ? known : letter == 'x' ? "StX_" : "HiZ_", i > 0 ? 4U : 3U});
        }
        break;
      case 'u':
      case 'z': put_unformatted(value); return true;
      default: return false;
    }
    pad(width_, has_zeros_ && letter_ == 'c');
    return true;
  }

  VL_FUNCTION void put(Characters text) {
    for (Long i = 0; i < text.size; ++i) out_.push_back(text.data[i]);
  }
  VL_FUNCTION void put_digit(int digit) { out_.push_back(static_cast<char>('0' + digit)); }
  VL_FUNCTION void put_sign(bool is_negative) {
    if (is_negative || plus_ != 0) out_.push_back(is_negative ? '-' : plus_);
  }
  VL_FUNCTION void insert(Long at, Long count, char fill) {
    const Long end = out_.size();
    out_.resize(end + count);
    for (Long i = end; i-- > at;) out_[i + count] = out_[i];
    for (Long i = 0; i < count; ++i) out_[at + i] = fill;
  }

  /// Brings the field up to a width. Zeros go after a sign.
  VL_FUNCTION void pad(long long width, bool with_zeros) {
    const long long missing = width - static_cast<long long>(out_.size() - start_);
    if (missing <= 0) return;
    if (is_left_) return insert(out_.size(), missing, ' ');
    const bool has_sign = with_zeros && out_.size() > start_ && (out_[start_] == '-' || out_[start_] == '+');
    insert(start_ + (has_sign ? 1 : 0), missing, with_zeros ? '0' : ' ');
  }

  VL_FUNCTION void put_radix(const FormatValue& value, unsigned bits) {
    Long digits = (value.bits() + bits - 1) / bits;
    const auto digit = [&](Long at) {
      const char letter = unknown_letter(at * bits, bits);
      return letter != 0 ? letter : "0123456789abcdef"[value.field(at * bits, bits)];
    };
    while (width_ != kUnstated && digits > 1 && digit(digits - 1) == '0') --digits;
    while (digits-- > 0) out_.push_back(digit(digits));
    pad(width_, true);
  }

  VL_FUNCTION void put_string(const FormatValue& value) {
    if (value.kind == 't') return put({value.characters, value.width});
    Long bytes = (value.bits() + 7) / 8;
    while (width_ != kUnstated && bytes > 0 && value.byte(bytes - 1) == 0) --bytes;
    while (bytes-- > 0) out_.push_back(value.byte(bytes) == 0 ? ' ' : static_cast<char>(value.byte(bytes)));
  }

  /// The digits are worked out where they will stand, lowest first, so that no width needs other memory.
  VL_FUNCTION void put_decimal(const FormatValue& value) {
    const Magnitude magnitude(value);
    const Long first = out_.size();
    out_.push_back(0);
    for (Long chunk = (magnitude.bytes() + 6) / 7; chunk-- > 0;) {
      Long carry = 0;
      for (unsigned i = 7; i-- > 0;) carry = carry << 8 | magnitude.byte(chunk * 7 + i);
      for (Long i = first; i < out_.size() || carry != 0; ++i, carry /= 10) {
        if (i == out_.size()) out_.push_back(0);
        carry += static_cast<Long>(out_[i]) << 56;
        out_[i] = static_cast<char>(carry % 10);
      }
    }
    for (Long low = first, high = out_.size(); low < high--; ++low) {
      const char digit = out_[low];
      out_[low] = static_cast<char>('0' + out_[high]);
      out_[high] = static_cast<char>('0' + digit);
    }
  }

  VL_FUNCTION void put_integer(const FormatValue& value) {
    if (value.kind == 'r') {
      const double real = real_in(value);
      if (put_unless_finite(real)) return;
      RealDigits digits(real);
      digits.round(digits.point, false);
      put_sign(real < 0 && digits.count > 0);
      put_fixed(digits, 0);
      return pad(width_, has_zeros_);
    }
    if (const char letter = unknown_letter(0, value.bits())) {
      out_.push_back(letter);
    } else {
      put_sign(value.is_negative());
      put_decimal(value);
    }
    const int sign = value.kind == 's' ? 1 : 0;
    constexpr double kDigitsInBit = 0.30102999566398120;
    const auto widest = static_cast<long long>(static_cast<double>(value.bits() - sign) * kDigitsInBit) + 1;
    pad(width_ != kUnstated ? width_ : widest + sign, has_zeros_);
  }

  VL_FUNCTION static double real_in(const FormatValue& value) {
    if (value.kind == 'r') return real_of(value.words[0]);
    return value.is_negative() ? -Magnitude(value).real() : Magnitude(value).real();
  }

  VL_FUNCTION bool put_unless_finite(double real) {
    if ((bits_of(real) >> 52 & 0x7ff) != 0x7ff) return false;
    const bool is_infinite = bits_of(real) << 12 == 0;
    put_sign(real < 0);  // Processors disagree on the sign of a NaN.
    put({is_infinite ? (is_upper_ ? "INF" : "inf") : (is_upper_ ? "NAN" : "nan"), 3});
    pad(width_, false);
    return true;
  }

  VL_FUNCTION void put_fixed(RealDigits& digits, int decimals) {
    digits.round(digits.point + decimals);
    if (digits.point <= 0 || digits.count == 0) put_digit(0);
    for (int i = 0; i < digits.point && digits.count > 0; ++i) put_digit(digits[i]);
    if (decimals > 0 || is_alternate_) out_.push_back('.');
    for (int i = 0; i < decimals; ++i) put_digit(digits[digits.point + i]);
  }

  VL_FUNCTION void put_scientific(RealDigits& digits, int decimals) {
    digits.round(1 + decimals);
    const int exponent = digits.point - 1;
    const int size = exponent < 0 ? -exponent : exponent;
    digits.point = 1;
    put_fixed(digits, decimals);
    out_.push_back(is_upper_ ? 'E' : 'e');
    out_.push_back(exponent < 0 ? '-' : '+');
    if (size >= 100) put_digit(size / 100);
    put_digit(size / 10 % 10);
    put_digit(size % 10);
  }

  VL_FUNCTION void put_real(double real) {
    if (put_unless_finite(real)) return;
    put_sign(bits_of(real) >> 63 != 0);
    RealDigits digits(real);
    int decimals = precision_ == kUnstated ? 6 : precision_;
    bool is_scientific = letter_ == 'e';
    if (letter_ == 'g') {
      const int significant = decimals == 0 ? 1 : decimals;
      digits.round(significant);
      is_scientific = digits.point < -3 || digits.point > significant;
      decimals = (is_alternate_ ? significant : digits.count) - (is_scientific ? 1 : digits.point);
      if (decimals < 0) decimals = 0;
    }
    if (is_scientific)
      put_scientific(digits, decimals);
    else
      put_fixed(digits, decimals);
    pad(width_, has_zeros_);
  }

  /// A whole time is scaled by moving its point, and loses the digits past the last that is shown.
  VL_FUNCTION void put_whole_time(const FormatValue& value, int shift, int decimals) {
    put_sign(value.is_negative());
    const Long first = out_.size();
    put_decimal(value);
    const Long digits = out_.size() - first;
    const int more = shift + decimals;
    if (more < 0) out_.resize(digits > static_cast<Long>(-more) ? out_.size() + more : first);
    if (more > 0 && out_[first] != '0') insert(out_.size(), more, '0');
    const Long least = static_cast<Long>(decimals) + 1;
    if (out_.size() - first < least) insert(first, least - (out_.size() - first), '0');
    if (decimals > 0) insert(out_.size() - decimals, 1, '.');
  }

  VL_FUNCTION void put_time(const FormatValue& value) {
    const int shift = context_.scope_unit - context_.time_unit;
    int decimals = precision_ != kUnstated ? precision_ : context_.time_decimals;
    decimals = decimals < 0 ? 0 : decimals > kWidest ? kWidest : decimals;
    if (const char letter = unknown_letter(0, value.bits())) {
      out_.push_back(letter);
    } else if (value.kind != 'r') {
      put_whole_time(value, shift, decimals);
    } else if (const double real = real_in(value); !put_unless_finite(real)) {
      double scale = 1;
      for (int i = shift < 0 ? -shift : shift; i > 0; --i) scale *= 10;
      put_sign(real < 0);
      RealDigits digits(shift < 0 ? real / scale : real * scale);
      put_fixed(digits, decimals);
    }
    put(context_.time_suffix);
    pad(width_ != kUnstated             ? width_
        : context_.time_width > kWidest ? kWidest
                                        : context_.time_width,
        has_zeros_);
  }

  Text& out_;
  const FormatContext& context_;

  // The field that is being written.
  FormatValue marked_;  // Its value, if that has marks for x and z.
  Long start_ = 0;
  int width_ = kUnstated;
  int precision_ = kUnstated;
  char letter_ = 0;
  char plus_ = 0;
  bool is_left_ = false;
  bool has_zeros_ = false;
  bool is_upper_ = false;
  bool is_alternate_ = false;
};

}  // namespace vl

#endif
