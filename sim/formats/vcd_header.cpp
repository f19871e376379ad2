#include "sim/formats/vcd_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "support/text.h"

namespace verilane {
namespace {

/// Reads `[3]` or `[7:4]`.
bool read_range(std::string_view text, VcdPiece& piece) {
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  const std::vector<std::string_view> ends = split(text.substr(1, text.size() - 2), ':');
  const auto read = [](std::string_view digits, int64_t& index) {
    int32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    index = value;
    return error == std::errc() && end == digits.data() + digits.size();
  };
  return ends.size() <= 2 && read(ends.front(), piece.left) && read(ends.back(), piece.right);
}

}  // namespace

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

void VcdScope::declare(VcdScanner& scanner) {
  const std::vector<std::string_view> words = scanner.until_end();
  const std::optional<uint64_t> width = words.size() >= 4 ? parse_decimal(words[1]) : std::nullopt;
  if (!width) throw scanner.error("a $var needs a type, a width, a code and a name");
  if (words[0].starts_with("real") || words[0] == "string") return;
  VcdPiece piece{words[2], *width};
  const bool is_escaped = words[3].starts_with('\\');
  const std::string_view name = words[3].substr(is_escaped ? 1 : 0);
  if (words.size() > 4) read_range(words[4], piece);
  pieces_[name].push_back(piece);
  const size_t bracket = name.rfind('[');
  if (words.size() == 4 && bracket != std::string_view::npos && read_range(name.substr(bracket), piece))
    pieces_[name.substr(0, bracket)].push_back(piece);
}

const std::vector<VcdPiece>* VcdScope::pieces_named(const std::string& name) const {
  auto found = pieces_.find(name);
  if (found == pieces_.end() && is_in_lower_case) found = pieces_.find(to_lower(name));
  return found == pieces_.end() ? nullptr : &found->second;
}

VcdSignal VcdScope::find(const std::string& name, uint32_t width) const {
  const std::vector<VcdPiece>* declared = pieces_named(name);
  if (declared == nullptr) return {};
  if (const auto whole = std::ranges::find(*declared, width, &VcdPiece::width); whole != declared->end())
    return {{*whole}};

  VcdSignal signal{*declared};
  const bool ascends =
      std::ranges::any_of(*declared, [](const VcdPiece& piece) { return piece.left < piece.right; });
  const int64_t step = ascends ? 1 : -1;
  std::ranges::sort(signal.pieces, {}, [&](const VcdPiece& piece) { return piece.left * step; });
  int64_t next = signal.pieces[0].left;
  for (const VcdPiece& piece : signal.pieces) {
    if (piece.left != next || piece.width > width ||
        piece.right - piece.left + step != step * static_cast<int64_t>(piece.width))
      return {};
    next = piece.right + step;
  }
  if ((next - signal.pieces[0].left) * step != width) return {};
  signal.is_order_guessed = signal.pieces.size() == width && declared->front().left < declared->back().left;
  return signal;
}

VcdHeader read_vcd_header(VcdScanner& scanner) {
  VcdHeader header;
  bool is_ghdl = false;
  std::string path;
  std::vector<size_t> outer_lengths;
  for (std::string_view word = scanner.next(); word != "$enddefinitions"; word = scanner.next()) {
    if (word.empty()) throw scanner.error("the file ends before $enddefinitions");
    if (!word.starts_with('$'))
      throw scanner.error(fmt::format("{} is not a VCD declaration", excerpt(word)));
    if (word == "$var") {
      header.scopes[path].declare(scanner);
      continue;
    }
    const std::vector<std::string_view> words = scanner.until_end();
    if (word == "$version") {
      header.is_verilator =
          std::ranges::any_of(words, [](std::string_view each) { return each.starts_with("Verilated"); });
      is_ghdl = std::ranges::count(words, "GHDL") != 0;
    } else if (word == "$scope") {
      outer_lengths.push_back(path.size());
      if (words.size() > 1) path.append(path.empty() ? "" : ".").append(words[1]);
    } else if (word == "$upscope") {
      if (outer_lengths.empty()) throw scanner.error("$upscope has no scope to close");
      path.resize(outer_lengths.back());
      outer_lengths.pop_back();
    }
  }
  scanner.until_end();
  for (auto& [name, scope] : header.scopes) scope.is_in_lower_case = is_ghdl;
  return header;
}

}  // namespace verilane
