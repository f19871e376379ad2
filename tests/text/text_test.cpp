#include "codegen/ir/interpret/text.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/testing.h"

namespace verilane::program {
namespace {

struct Operand {
  char kind;
  Bits value;
};
Operand unsigned_of(size_t width, uint64_t value) { return {'u', Bits(width, value)}; }
Operand signed_of(size_t width, int64_t value) {
  return {'s', value < 0 ? Bits(width) - Bits(width, 0 - static_cast<uint64_t>(value)) : Bits(width, value)};
}
Operand real(double value) { return {'r', Bits(64, vl::bits_of(value))}; }

/// Gives the one value to each specifier, in a scope whose unit is 1 ns.
std::string shown(std::string_view format, const FormatArgument& argument, const TimeFormat& time = {-12}) {
  std::string out;
  format_text(out, format, std::vector(std::ranges::count(format, '%'), argument), {"tb.core", -9, time});
  return out;
}
std::string shown(std::string_view format, const Operand& operand, const TimeFormat& time = {-12}) {
  return shown(format, FormatArgument(operand.kind, operand.value), time);
}

Tokens scanned(std::string_view input, std::string_view format) {
  return scan(input, format, {"tb.core", -9, {-6, 2}});
}

TEST_CASE("a number is as wide as its type, unless a width is given") {
  const Operand v = unsigned_of(12, 0xa5);
  CHECK(shown("%d|%h|%o|%b|%X", v) == " 165|0a5|0245|000010100101|0a5");
  CHECK(shown("%0d|%0h|%0o|%0b", v) == "165|a5|245|10100101");
  CHECK(shown("%7d|%07d|%-7d|%2d|%+d", v) == "    165|0000165|165    |165|+165");
  CHECK(shown("%08h|%5h|%1h|%-4h|", v) == "000000a5|000a5|a5|a5  |");
  CHECK(shown("%0h|%0b|%d", unsigned_of(64, 0)) == "0|0|                   0");
  CHECK(shown("%d|%05d|%-5d|%h", signed_of(8, -7)) == "  -7|-0007|-7   |f9");
  CHECK(shown("%d", signed_of(1, -1)) == "-1");
  CHECK(shown("%d", signed_of(64, INT64_MIN)) == "-9223372036854775808");
  CHECK(shown("%0d|%.0f", signed_of(131, -65536)) == "-65536|-65536");
  const Bits wide = *Bits::from_hex(100, "900000001deadbeef0000002a");
  CHECK(shown("%d", Operand{'u', wide}) == " 713053462662871473396702511146");
  CHECK(shown("%0d|%0o", Operand{'s', wide}) ==
        "-554597137565357928100000694230|1100000000003572555756740000000052");
  CHECK(shown("%.9e", Operand{'s', wide}) == "-5.545971376e+29");
}

TEST_CASE("characters, strengths and unformatted words") {
  CHECK(shown("%s|%0s|%7s|%-6s|%c|%3c", unsigned_of(48, 0x61006263)) == "  a bc|a bc|   a bc|a bc  |c|  c");
  CHECK(shown("%s|%5s|%h|%0d|%p", FormatArgument("ab")) == "ab|   ab|6162|24930|\"ab\"");
  CHECK(shown("%v", unsigned_of(2, 1)) == "St0_St1");
  CHECK(shown("%u", unsigned_of(36, 0x5'4443'4241)) == std::string("ABCD\5\0\0\0", 8));
  CHECK(shown("%z", unsigned_of(8, 'A')) == std::string("A\0\0\0\0\0\0\0", 8));
}

TEST_CASE("a format computed at run time may not suit its values") {
  const auto with = [](std::string_view format, size_t count) {
    std::string out;
    const Bits value(8, 5);
    format_text(out, format, std::vector(count, FormatArgument('u', value)), {"tb.core", 0, {}});
    return out;
  };
  CHECK(with("%m|%9m|100%%|%", 0) == "tb.core|  tb.core|100%|%");
  CHECK(with("%0d %4h", 1) == "5 <%4h>");
  CHECK(with("%q %0d:", 2) == "<%q> 5:  5");
  CHECK(with("%-0", 0) == "<%-0>");
}

TEST_CASE("reals are printed as C prints them") {
  std::mt19937_64 random(1);
  std::vector<double> values = {0,    -0.0, 0.5, 1.5, 2.5,    0.125,   9.9999999,
                                1e-4, 1e-5, 1e6, 100, 5e-324, 1.7e308, HUGE_VAL};
  values.push_back(vl::real_of(0x001f'ffff'ffff'ffff));  // It has the most digits.
  for (int i = 0; i < 300; ++i) {
    if (const double any = vl::real_of(random()); !std::isnan(any)) values.push_back(any);
    values.push_back(static_cast<double>(static_cast<int32_t>(random())) / std::pow(10, random() % 16));
  }
  for (const double value : values)
    for (const char* format :
         {"%f", "%e", "%g", "%.0f", "%.0e", "%.0g", "%012.2f", "%-14.3E", "%+.17g", "%#.0f", "%.30f"}) {
      char expected[400];
      std::snprintf(expected, sizeof expected, format, value);
      REQUIRE(shown(format, real(value)) == expected);
    }
  CHECK(shown("%d|%5d|%h|%f", real(-2.5)) == "-3|   -3|fffffffffffffffd|-2.500000");
  CHECK(shown("%d", real(-0.4)) == "0");
  CHECK(shown("%f", real(-NAN)) == "nan");
}

TEST_CASE("times follow $timeformat") {
  CHECK(shown("%t|%0t|%08t", unsigned_of(64, 165)) == "              165000|165000|00165000");
  CHECK(shown("%0t", unsigned_of(64, 0)) == "0");
  CHECK(shown("%0t", real(1.23456)) == "1235");
  const TimeFormat micro{-6, 2, " us", 10};
  CHECK(shown("%t|%0t", unsigned_of(64, 1999), micro) == "   1.99 us|1.99 us");
  CHECK(shown("%0t", unsigned_of(64, 5), micro) == "0.00 us");
  CHECK(shown("%0t", unsigned_of(64, 50), micro) == "0.05 us");
  CHECK(shown("%0t", real(1236.0), micro) == "1.24 us");
}

TEST_CASE("a scan gives a token for each field until one does not match") {
  CHECK(scanned("add 0x1 -1_0 7f\n1.5e3", "%s %h %d %2x %f") ==
        Tokens{"sadd", "h0x1", "d-1_0", "h7f", "f1.5e3"});
  CHECK(scanned("12,34 5% z", "%1d%*d,%c%d %d%% %d") == Tokens{"d1", "s3", "d4", "d5", "dz"});
  CHECK(scanned("102", "%b%b") == Tokens{"b10"});
  CHECK(scanned("a", "%d").empty());
  CHECK(scanned("1", "%*d %d").empty());
  CHECK(scanned(" ", "%d") == Tokens{""});
  CHECK(scanned("1.236 St1", "%t %v%m") == Tokens{"f1240", "b1", "stb.core"});
  CHECK(scanned("ABCD", "%12u") == Tokens{"b001001000001"});
  CHECK(testing::diagnostic_of([] { (void)scanned("1", "%q"); }).name == "run-time-error");
}

TEST_CASE("a token's value is that of its leading digits") {
  CHECK(bits_of_token("d-1_0 apples", 8) == Bits(8, 246));
  CHECK(bits_of_token("d12x", 8) == Bits(8, 12));
  CHECK(bits_of_token("h0x1F", 8) == Bits(8, 31));
  CHECK(bits_of_token("b1z1", 8) == Bits(8, 5));
  CHECK(bits_of_token("d18446744073709551617", 65).hex() == "10000000000000001");
  CHECK(bits_of_token("f-2.5", 8) == Bits(8, 253));
  CHECK(bits_of_token("sabc", 16) == Bits(16, 0x6263));
  CHECK(real_of_token("f+1_0.5e1s") == 105);
  CHECK(real_of_token("d-3") == -3);
  CHECK(real_of_token("finf") == 0);
}

TEST_CASE("the first plusarg that begins as the format does is taken") {
  const std::vector<std::string> plusargs = {"verbose", "n=12", "n=13", "name=", "50%=1.5"};
  CHECK(has_plusarg(plusargs, "verb"));
  CHECK_FALSE(has_plusarg(plusargs, "verbosely"));
  CHECK(scan_plusarg(plusargs, "n=%0X") == "h12");
  CHECK(scan_plusarg(plusargs, "name=%s") == "s");
  CHECK(scan_plusarg(plusargs, "50%%=%g") == "f1.5");
  CHECK(scan_plusarg(plusargs, "m=%d").empty());
}

TEST_CASE("strings and bits") {
  CHECK(string_of_bits(bits_of_string("nine long", 80).words()) == "nine long");
  CHECK(string_of_bits(Bits(32, 0x610062).words()) == "ab");
  CHECK(substring("abcd", 1, 2) == "bc");
  CHECK(substring("abcd", 1, 4).empty());
  CHECK(compare_strings("a", "z") == -1);
  CHECK(change_case("aB_1", true) == "AB_1");
}

}  // namespace
}  // namespace verilane::program
