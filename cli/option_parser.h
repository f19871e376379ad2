// A command line described as data. Only option_parser.cpp sees CLI11, which is slow to compile.
#pragma once
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace verilane {
enum class ResultKind;
}

namespace verilane::cli {

struct Option {
  std::string names;  ///< Such as "-o,--out".
  std::string value;  ///< What the help calls its value; empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;
  bool repeatable = false;
  bool takes_several = false;  ///< Of the words after it, up to the next option.
  std::string choices;         ///< The words that complete its value, joined by `|`.
  /// It says how a job runs or where its results go, and not what the job is. A replay leaves it out.
  bool is_incidental = false;
  /// If it names files to write: where their names are kept. No such file may replace an input or another.
  std::function<std::span<std::filesystem::path>()> results;
  ResultKind result_kind{};

  [[nodiscard]] bool has_name(std::string_view name) const;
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
  /// Among its own options and those of DESIGN; null if it has none of that name.
  [[nodiscard]] const Option* find(std::string_view option) const;
};

/// The options that are part of DESIGN. They have no `take`, since the front end reads them.
[[nodiscard]] const std::vector<Option>& design_options();

/// An option with its values as they were typed, or one word that is no option.
struct GivenOption {
  const Option* option = nullptr;
  std::string name;
  std::span<const std::string> words;
};

[[nodiscard]] std::vector<GivenOption> split_options(const CommandSyntax& syntax,
                                                     std::span<const std::string> words);

struct ParsedCommand {
  size_t index = 0;
  std::vector<std::string> design;  ///< The words that are no option of the command, in order.
};

/// Calls `take` for each option given. Empty if help or the version was asked for, and has been printed.
[[nodiscard]] std::optional<ParsedCommand> parse_options(std::span<const CommandSyntax> commands,
                                                         std::span<const std::string> words);

}  // namespace verilane::cli
