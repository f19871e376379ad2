#include "sim/formats/vcd_header.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/stimulus/value_text.h"
#include "support/text.h"

namespace verilane {
namespace {

/// Takes the words of `$var TYPE WIDTH CODE NAME [RANGE] $end`.
void declare(VcdScanner& scanner, VcdScope& scope) {
  const std::vector<std::string_view> words = scanner.until_end();
  const std::optional<uint64_t> width = words.size() >= 4 ? parse_decimal(words[1]) : std::nullopt;
  if (!width) throw scanner.error("a $var needs a type, a width, a code and a name");
  if (words[0].starts_with("real") || words[0] == "string") return;
  std::string_view name = words[3];
  const size_t bracket = name.rfind('[');
  if (name.starts_with('\\'))
    name.remove_prefix(1);
  else if (words.size() == 4 && name.find(':', bracket) != std::string_view::npos)
    name = name.substr(0, bracket);
  scope.emplace(name, VcdVariable{words[2], *width});
}

}  // namespace

std::string_view VcdScanner::next() {
  const auto in_word = [&] { return static_cast<unsigned char>(text_[at_]) > ' '; };
  while (at_ < text_.size() && !in_word()) ++at_;
  if (at_ == text_.size()) return {};
  word_start_ = at_;
  while (at_ < text_.size() && in_word()) ++at_;
  return text_.substr(word_start_, at_ - word_start_);
}

std::vector<std::string_view> VcdScanner::until_end() {
  std::vector<std::string_view> words;
  for (std::string_view word = next(); word != "$end"; word = next()) {
    if (word.empty()) throw error("the file ends where $end is expected");
    words.push_back(word);
  }
  return words;
}

std::string VcdScanner::where() const {
  return fmt::format("{}:{}", file_, std::ranges::count(text_.substr(0, word_start_), '\n') + 1);
}

Error VcdScanner::error(std::string message, std::string help) const {
  return input_error("bad-vcd", where(), std::move(message), std::move(help));
}

std::map<std::string, VcdScope> read_vcd_header(VcdScanner& scanner) {
  std::map<std::string, VcdScope> scopes;
  std::string path;
  std::vector<size_t> outer_lengths;
  for (std::string_view word = scanner.next(); word != "$enddefinitions"; word = scanner.next()) {
    if (word.empty()) throw scanner.error("the file ends before $enddefinitions");
    if (!word.starts_with('$'))
      throw scanner.error(fmt::format("{} is not a VCD declaration", excerpt(word)));
    if (word == "$var") {
      declare(scanner, scopes[path]);
      continue;
    }
    const std::vector<std::string_view> words = scanner.until_end();
    if (word == "$scope") {
      outer_lengths.push_back(path.size());
      if (words.size() > 1) path.append(path.empty() ? "" : ".").append(words[1]);
    } else if (word == "$upscope") {
      if (outer_lengths.empty()) throw scanner.error("$upscope has no scope to close");
      path.resize(outer_lengths.back());
      outer_lengths.pop_back();
    }
  }
  scanner.until_end();
  return scopes;
}

}  // namespace verilane
