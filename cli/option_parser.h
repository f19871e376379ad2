// A command line described as data. Only option_parser.cpp sees CLI11, which is slow to compile.
#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace verilane::cli {

struct Option {
  std::string names;  ///< Such as "-o,--out".
  std::string value;  ///< What the help calls its value; empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;
  bool repeatable = false;
  bool takes_several = false;  ///< Of the words after it, up to the next option.
  std::string choices;         ///< The words that complete its value, joined by `|`.
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

struct CommandSyntax {
  std::string name;
  std::string operands;  ///< For the usage line; empty if the command takes none.
  std::string purpose;
  std::string examples;  ///< A line each. They run in rtl/tutorial.
  std::vector<OptionGroup> groups;

  [[nodiscard]] bool takes_design() const { return operands.starts_with("DESIGN"); }
};

/// The options that are part of DESIGN. They have no `take`, since the front end reads them.
[[nodiscard]] std::vector<Option> design_options();

struct ParsedCommand {
  size_t index = 0;
  std::vector<std::string> design;  ///< The words that are no option of the command, in order.
};

/// Calls `take` for each option given. Empty if help or the version was asked for, and has been printed.
[[nodiscard]] std::optional<ParsedCommand> parse_options(std::span<const CommandSyntax> commands,
                                                         std::span<const std::string> words);

}  // namespace verilane::cli
