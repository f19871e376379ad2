#include "codegen/frontend/rtlil.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "codegen/frontend/scanning.h"
#include "codegen/ir/verify.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

/// All wires together. Each bit takes some 50 bytes while the design is imported.
constexpr uint64_t kMaxWireBits = uint64_t{1} << 28;

/// `12`, which has 32 bits, or `4'10xz`, where a lone x fills the width.
Sig parse_constant(std::string_view text) {
  const size_t tick = text.find('\'');
  const int64_t number = leading_number(text);
  if (tick == std::string_view::npos) {
    Sig bits(32);
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = number >> i & 1;
    return bits;
  }
  std::string_view digits = text.substr(tick + 1);
  if (digits.starts_with('s')) digits.remove_prefix(1);
  Sig bits(number, kUndefined);
  for (size_t i = 0; i < std::min(bits.size(), digits.size()); ++i)
    if (const char digit = digits[digits.size() - 1 - i]; digit == '0' || digit == '1') bits[i] = digit - '0';
  return bits;
}

int64_t parse_parameter(std::string_view text) {
  const size_t tick = text.find('\'');
  if (tick == std::string_view::npos) return leading_number(text);
  uint64_t value = 0;
  for (const char digit : text.substr(tick + 1)) value = value << 1 | (digit == '1' ? 1 : 0);
  return static_cast<int64_t>(value);
}

std::string_view unquoted(std::string_view text) { return text.substr(1, text.size() - 2); }
std::string_view plain_name(std::string_view id) { return id.starts_with('\\') ? id.substr(1) : id; }

/// The older reader also gives public names to the temporaries of function calls.
bool is_source_name(std::string_view id) {
  return id.starts_with('\\') && id.find("$func$") == std::string_view::npos;
}

class Parser {
 public:
  Parser(std::string_view text, SourceMap& source_map) : text_(text), source_map_(source_map) {}

  Netlist parse() {
    while (next_line()) {
      const std::string_view keyword = word();
      if (keyword == "attribute") {
        parse_attribute();
        continue;
      }
      if (in_top_ && keyword == "end") return std::move(netlist_);
      if (in_top_) parse_item(keyword);
      if (keyword == "module" && attributes_.is_top) {
        in_top_ = true;
        netlist_.source = attributes_.source;
      }
      attributes_ = {};
    }
    throw internal_error("Yosys wrote no top module");
  }

 private:
  struct Attributes {
    std::string_view source;
    std::string_view initial;
    bool is_top = false;
  };

  static std::string_view take(std::string_view& text, char separator) {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), taken.size() + 1));
    return taken;
  }
  bool next_line() {
    if (text_.empty()) return false;
    line_ = trim(take(text_, '\n'));
    return true;
  }
  std::string_view word() { return take(line_, ' '); }

  void parse_attribute() {
    const std::string_view name = word();
    if (name == "\\src") attributes_.source = unquoted(line_);
    if (name == "\\init") attributes_.initial = line_;
    if (name == "\\top") attributes_.is_top = true;
  }

  void parse_item(std::string_view keyword) {
    if (keyword == "wire") return parse_wire();
    if (keyword == "memory") return parse_array();
    if (keyword == "cell") return parse_cell();
    if (keyword == "connect") return parse_connection();
    if (keyword == "process") throw internal_error("Yosys left a process in the netlist");
  }

  void check_size(std::string_view name, uint64_t bits, uint64_t limit) {
    if (bits <= limit) return;
    throw input_error("too-large", source_map_.location(attributes_.source, name),
                      fmt::format("'{}' has {} bits, but the limit is {}", name, bits, limit));
  }

  void parse_wire() {
    Wire wire = {.source = attributes_.source};
    while (line_.find(' ') != std::string_view::npos) {
      const std::string_view option = word();
      if (option == "upto") {
        wire.ascending = true;
      } else if (option == "signed") {
        wire.is_signed = true;
      } else if (option == "width") {
        wire.width = leading_number(word());
      } else if (option == "offset") {
        wire.first_index = leading_number(word());
      } else {
        wire.direction = option == "input" ? Direction::Input : Direction::Output;
        if (option == "inout") wire.direction = Direction::Inout;
        wire.port_number = leading_number(word());
      }
    }
    wire.name = plain_name(line_);
    wire.is_named = is_source_name(line_);
    check_size(wire.name, wire.width, kMaxValueBits);
    check_size("the design", uint64_t{netlist_.bit_count} + wire.width, kMaxWireBits);
    if (!attributes_.initial.empty()) {
      wire.initial = parse_constant(attributes_.initial);
      wire.initial.resize(wire.width, kUndefined);
    }
    wire_numbers_[line_] = netlist_.wires.size();
    netlist_.add_wire(std::move(wire));
  }

  void parse_array() {
    Array& array = netlist_.arrays.emplace_back(Array{.source = attributes_.source});
    while (line_.find(' ') != std::string_view::npos) {
      const std::string_view option = word();
      const int64_t value = leading_number(word());
      if (option == "width") array.width = value;
      if (option == "size") array.depth = value;
      if (option == "offset") array.first_index = value;
    }
    array.name = plain_name(line_);
    array.is_named = is_source_name(line_);
    check_size(array.name, uint64_t{array.width} * array.depth, kMaxMemoryBits);
  }

  void parse_cell() {
    Cell& cell = netlist_.cells.emplace_back(Cell{word(), word(), attributes_.source});
    for (std::string_view keyword; next_line() && (keyword = word()) != "end";) {
      std::string_view name = word();
      while (name == "signed" || name == "real" || name == "unsized") name = word();
      name = plain_name(name);
      if (keyword == "parameter" && name == "MEMID") {
        cell.array = plain_name(unescape(unquoted(line_)));
      } else if (keyword == "parameter" && name == (cell.type == "$check" ? "FLAVOR" : "FORMAT")) {
        cell.text = unquoted(line_);
      } else if (keyword == "parameter" && name != "ARST_VALUE") {
        cell.parameters.emplace_back(name, parse_parameter(line_));
      } else if (name == "Y" || name == "Q" || (name == "DATA" && cell.type.starts_with("$memrd"))) {
        cell.output = parse_signal();
      } else {
        cell.inputs.emplace_back(name, parse_signal());
      }
    }
  }

  /// A constant counts as a driver, so that a second driver of the same net is noticed.
  void parse_connection() {
    const Sig left = parse_signal();
    const Sig right = parse_signal();
    Sig tied;
    Sig values;
    for (size_t i = 0; i < left.size(); ++i) {
      if (is_constant(right[i])) {
        tied.push_back(left[i]);
        values.push_back(right[i]);
      } else {
        netlist_.joins.emplace_back(left[i], right[i]);
      }
    }
    if (!tied.empty()) netlist_.cells.push_back({.type = "$buf", .output = tied, .inputs = {{"A", values}}});
  }

  Sig parse_signal() {
    const std::string_view first = word();
    if (first != "{") return parse_chunk(first);
    Sig bits;
    for (std::string_view next; (next = word()) != "}";) {
      const Sig chunk = parse_chunk(next);
      bits.insert(bits.end(), chunk.rbegin(), chunk.rend());
    }
    std::ranges::reverse(bits);
    return bits;
  }

  Sig parse_chunk(std::string_view text) {
    if (text.empty()) throw internal_error("Yosys wrote an incomplete signal");
    if (text[0] != '\\' && text[0] != '$') return parse_constant(text);
    const Wire& wire = netlist_.wires[wire_numbers_.at(text)];
    if (!line_.starts_with('[')) return wire.bits();
    const std::string_view range = word().substr(1);
    const int64_t high = leading_number(range);
    const int64_t low = leading_number(range.substr(range.find(':') + 1));
    return Wire{.first = static_cast<Bit>(wire.first + low), .width = static_cast<uint32_t>(high - low + 1)}
        .bits();
  }

  std::string_view text_;
  SourceMap& source_map_;
  std::string_view line_;
  Attributes attributes_;
  bool in_top_ = false;
  std::unordered_map<std::string_view, size_t> wire_numbers_;
  Netlist netlist_;
};

}  // namespace

Netlist parse_rtlil(std::string_view text, SourceMap& source_map) { return Parser(text, source_map).parse(); }

}  // namespace verilane::frontend
