#include "workflows/sim/test_list.h"

#include <fmt/core.h>

#include <set>

#include "sim/formats/csv_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

/// Up to a `#` that begins a word. Quotes keep blanks in a word.
std::vector<std::string> words_of_test(std::string_view line, const std::string& where) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_between = true;
  for (const char c : line) {
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_between = true;
      continue;
    }
    if (is_between && c == '#') break;
    if (is_between) words.emplace_back();
    is_between = false;
    if (quote == 0 ? c == '"' : c == quote)
      quote = quote == 0 ? c : char{0};
    else
      words.back() += c;
  }
  if (quote != 0) throw input_error("bad-test-list", where, "a quote is never closed");
  return words;
}

}  // namespace

std::vector<SimTest> read_tests(const fs::path& path) {
  const std::string text = read_file(path);
  if (text.find('\0') != std::string::npos)
    throw input_error("bad-test-list", path, "this file is binary, or text in UTF-16", "save it as UTF-8");
  std::vector<SimTest> tests;
  std::set<std::string> names;
  std::string_view rest = without_byte_order_mark(text);
  for (size_t line = 1; !rest.empty(); ++line) {
    const std::string where = fmt::format("{}:{}", path.string(), line);
    const std::vector<std::string> words = words_of_test(take_line(rest), where);
    if (words.empty()) continue;
    const auto fault = [&](const std::string& word, std::string_view why) {
      return input_error("bad-test-list", where, fmt::format("{} {}", excerpt(word), why),
                         "a line has a test's name and then its plusargs, with spaces between them");
    };
    if (words[0].empty() || words[0].starts_with('+') || words[0].find('=') != std::string::npos)
      throw fault(words[0], "is no name for a test");
    if (!names.insert(words[0]).second) throw fault(words[0], "is the name of an earlier test");
    SimTest& test = tests.emplace_back(SimTest{words[0]});
    for (const std::string& word : std::span(words).subspan(1)) {
      if (!word.starts_with('+')) throw fault(word, "is no plusarg");
      test.plusargs.push_back(word.substr(1));
    }
  }
  if (tests.empty()) throw input_error("bad-test-list", path, "there is no test in this file");
  return tests;
}

}  // namespace verilane
