#include "codegen/frontend/statements.h"

#include <fmt/core.h>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

/// slang names a cell after its label only outside procedures. Inside them, the label is the first word of
/// the statement's source text.
class LabelFinder {
 public:
  std::string label_of(const Cell& cell) {
    if (cell.name.starts_with('\\')) return std::string(cell.name.substr(1));
    const std::string_view text = text_from(cell.source.substr(cell.source.rfind('|') + 1));
    const std::string_view word = trim(text.substr(0, text.find(':')));
    const bool is_label =
        word.find_first_of(" \t(`") == std::string_view::npos && text.find(':') != std::string_view::npos;
    return is_label ? std::string(word) : "";
  }

 private:
  /// The rest of the line from `FILE:LINE.COLUMN-...` on; empty if there is no such place.
  std::string_view text_from(std::string_view source) {
    const size_t colon = source.rfind(':');
    const std::string file = unescape(source.substr(0, colon));
    const std::string_view range = source.substr(colon + 1);
    const std::vector<std::string_view> start = split(range.substr(0, range.find('-')), '.');
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return {};
    const auto [known, is_new] = files_.try_emplace(file);
    auto& [text, lines] = known->second;
    if (is_new) lines = split(text = read_file(file), '\n');
    const uint64_t line = parse_decimal(start.front()).value_or(0) - 1;
    const uint64_t column = parse_decimal(start.back()).value_or(0) - 1;
    return line < lines.size() && column < lines[line].size() ? lines[line].substr(column) : "";
  }

  std::map<std::string, std::pair<std::string, std::vector<std::string_view>>> files_;
};

Statement import_check(Draft& draft, const Cell& cell, std::string label) {
  using Kind = Statement::Kind;
  if (cell.text != "assert" && cell.text != "assume" && cell.text != "cover")
    throw input_error("assertion", draft.source_map().location(cell.source, ""),
                      fmt::format("a '{}' property cannot be decided in a finite run", cell.text),
                      "bound it with a counter, or use --until");
  const Kind kind = cell.text == "assert" ? Kind::Assert : cell.text == "assume" ? Kind::Assume : Kind::Cover;
  Builder& build = draft.builder();
  const NodeId holds = draft.read(cell.input("A"));
  return {
      kind, std::move(label),
      build.binary(Op::And, draft.read(cell.input("EN")), kind == Kind::Cover ? holds : build.invert(holds))};
}

Statement import_print(Draft& draft, const Cell& cell) {
  const Sig& arguments = cell.input("ARGS");
  return {.kind = Statement::Kind::OldPrint,
          .text = unescape(cell.text),
          .fires = draft.read(cell.input("EN")),
          .arguments = arguments.empty() ? NodeId::None : draft.read(arguments)};
}

}  // namespace

void import_statements(Draft& draft) {
  LabelFinder labels;
  for (const Cell& cell : draft.netlist().cells) {
    if (cell.type != "$check" && cell.type != "$print") continue;
    const Location location = draft.locate(cell.source);
    Statement statement =
        cell.type == "$check" ? import_check(draft, cell, labels.label_of(cell)) : import_print(draft, cell);
    statement.location = location;
    const Sig& triggers = cell.input("TRG");
    statement.once = triggers.empty() && cell.flag("TRG_ENABLE");
    if (triggers.empty()) draft.graph().statements.push_back(statement);
    for (size_t i = 0; i < triggers.size(); ++i) {
      const NodeId level = draft.read_bit(triggers[i]);
      statement.clock = (cell.number("TRG_POLARITY") >> i & 1) != 0 ? level : draft.builder().invert(level);
      draft.graph().statements.push_back(statement);
    }
  }
}

}  // namespace verilane::frontend
