#include "tests/syllables/workbench.h"

namespace verilane::syllables::testing {
namespace {

std::vector<uint16_t> symbols_of(const Word& word, uint64_t first, size_t count) {
  std::vector<uint16_t> symbols(count);
  word.read(first, symbols);
  return symbols;
}

TEST_CASE("any whitespace separates numbers, and a byte-order mark is passed over") {
  for (const std::string text : {"9 4 5 4\n1 2 0 3\n1 0 0 1\n",
                                 "\xef\xbb\xbf"
                                 "9 4 5 4\r\n1 2 0 3\r\n1 0 0 1\r\n",
                                 "\xef\xbb\xbf\n 9\t4\v5\f4\r1 2\n\n0 03 1 0 0 1"}) {
    CAPTURE(text);
    const Problem problem = parse_problem(text);
    CHECK(problem.length == 9);
    CHECK(problem.vowels == Bits(4, 0b1001));
    CHECK(symbols_of(*problem.word, 0, 4) == std::vector<uint16_t>{1, 2, 0, 3});
    CHECK(count_plainly(problem) == sample_answers("tiny"));
  }
}

TEST_CASE("bad input is refused with its line and cause") {
  struct Case {
    std::string text, name, where, cause;
  };
  for (const Case& bad : std::vector<Case>{
           {"\n", "missing-number", "input:1", "before N"},
           {"3 2 0 2\n1\n", "missing-number", "input:2", "before A[1]"},
           {"3 2 0 1\n1\n1\n\n", "missing-number", "input:3", "before V[1]"},
           {"3 2 0 1\r\n1\r\n1 0\r\n7", "extra-input", "input:4", "'7'"},
           {"3 2 0 1\r1.5\r1 0", "bad-number", "input:2", "A[0] must be a decimal number, not '1.5'"},
           {"3,2,0,1", "bad-number", "input:1", "N must"},
           {"3 2 - 1", "bad-number", "input:1", "the seed"},
           {std::string(100000, '\0'), "bad-number", "input:1", "N must"},
           {"-3 2 0 1", "number-out-of-range", "input:1", "N must"},
           {"8589934591 2 0 1", "number-out-of-range", "input:1", "N must be from 0 to 8589934590"},
           {"3 0 0 1", "number-out-of-range", "input:1", "K must be from 1 to 2300"},
           {"3 2301 0 1", "number-out-of-range", "input:1", "K must"},
           {"3 2 18446744073709551616 1", "number-out-of-range", "input:1", "the seed"},
           {"3 2 0 4", "number-out-of-range", "input:1", "M must be from 0 to 3"},
           {"3 2 0 2\n1 2\n1 0", "number-out-of-range", "input:2", "A[1] must be from 0 to 1"},
           {"3 2 0 0\n\n1 2", "number-out-of-range", "input:3", "V[1] must be from 0 to 1"}}) {
    CAPTURE(bad.cause);
    const Diagnostic found = diagnostic_of([&] { std::ignore = parse_problem(bad.text); });
    CHECK(found.name == bad.name);
    CHECK(found.where == bad.where);
    CHECK(contains(found.message, bad.cause));
  }
}

TEST_CASE("a file that cannot be read is refused") {
  for (const std::string path : {"no-such-file", "."})
    CHECK(diagnostic_of([&] { std::ignore = read_problem(path); }).name == "unreadable-file");
}

TEST_CASE("the remainder is exact for the largest values") {
  for (uint32_t size = 1; size <= kLargestAlphabet; ++size)
    for (const uint32_t value :
         {UINT32_MAX, UINT32_MAX / size * size, UINT32_MAX / size * size - 1, size, 0U}) {
      const uint64_t shifted = uint64_t{value} << 27;  // Then undo the generator's own mixing.
      REQUIRE(Alphabet{size}.symbol(shifted ^ shifted >> 18 ^ shifted >> 36 ^ shifted >> 54) == value % size);
    }
}

TEST_CASE("a word reads the same from any place, in memory, on disk or generated") {
  constexpr uint64_t kGiven = (1 << 23) + 100;
  Word word(2300, 7);
  for (uint64_t i = 0; i < kGiven; ++i) word.give(i % 2300);
  const std::vector<uint16_t> whole = symbols_of(word, kGiven - 200, 500);
  uint64_t state = 7;
  for (size_t i = 0; i < whole.size(); ++i) {
    CHECK(whole[i] == (i < 200 ? (kGiven - 200 + i) % 2300 : word.alphabet().symbol(state)));
    if (i >= 200) state = Jump::over(1)(state);
    CHECK(symbols_of(word, kGiven - 200 + i, whole.size() - i) ==
          std::vector(whole.begin() + i, whole.end()));
  }
}

}  // namespace
}  // namespace verilane::syllables::testing
