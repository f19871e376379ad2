#include "cli/option_parser.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "codegen/frontend/other_simulators.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::cli {
namespace {

constexpr size_t kHelpColumn = 36;

std::string help_footer(const CommandSyntax& syntax) {
  std::string text;
  if (syntax.takes_design()) {
    text = "DESIGN is one .vlane file, or Verilog files with these, as Verilator spells them:\n";
    for (const Option& option : design_options())
      text += fmt::format("{:{}}{}\n", "  " + option.names + " " + option.value, kHelpColumn, option.help);
    text += "A +PLUSARG goes to the design's $test$plusargs and $value$plusargs.\n\n";
  }
  text += "Examples:";
  for (const std::string_view line : split(syntax.examples, '\n')) text += fmt::format("\n  {}", line);
  return text;
}

/// CLI11 knows nothing of the design's words, so the usage lines are our own.
class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(kHelpColumn); }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: verilane " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return " " + option->get_type_name();
  }

 private:
  std::string usage_;
};

void add_option(CLI::App& command, const Option& option, const std::string& group) {
  if (option.value.empty()) {
    command
        .add_flag_callback(
            option.names, [&option] { option.take(""); }, option.help)
        ->group(group);
    return;
  }
  const CLI::callback_t take_each = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.take(value);
    return true;
  };
  CLI::Option* added = command.add_option(option.names, take_each, option.help);
  added->type_name(option.value)->group(group);
  if (option.repeatable) added->take_all();
  if (option.takes_several) added->allow_extra_args();
}

void add_command(CLI::App& app, const CommandSyntax& syntax) {
  CLI::App* command = app.add_subcommand(syntax.name, syntax.purpose)->group("Commands");
  command->allow_extras(!syntax.operands.empty());
  command->formatter(std::make_shared<HelpFormatter>(syntax.name + " " + syntax.operands));
  command->footer(help_footer(syntax));
  for (const OptionGroup& group : syntax.groups)
    for (const Option& option : group.options) add_option(*command, option, group.title);
}

/// A misspelt option would otherwise be taken for part of the design.
void refuse_unknown_options(const CLI::App& command, const CommandSyntax& syntax) {
  const std::vector<std::string> words = command.remaining();
  std::vector<std::string> known;
  for (const Option& option : syntax.takes_design() ? design_options() : std::vector<Option>())
    for (const std::string_view name : split(option.names, ',')) known.emplace_back(name);
  for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  for (const GivenOption& given : split_options(syntax, words)) {
    if (given.option != nullptr || !given.name.starts_with("--")) continue;
    if (syntax.takes_design() && idle_option(given.name, false).has_value()) continue;
    const std::string nearest = suggest(given.name, known);
    throw input_error("unknown-option", "", syntax.name + " has no option '" + given.name + "'",
                      nearest.empty() ? "see verilane " + syntax.name + " --help" : nearest);
  }
}

}  // namespace

bool Option::has_name(std::string_view name) const {
  return std::ranges::count(split(names, ','), name) != 0;
}

const Option* CommandSyntax::find(std::string_view option) const {
  for (const OptionGroup& group : groups)
    for (const Option& own : group.options)
      if (own.has_name(option)) return &own;
  for (const Option& shared : design_options())
    if (takes_design() && shared.has_name(option)) return &shared;
  return nullptr;
}

std::vector<GivenOption> split_options(const CommandSyntax& syntax, std::span<const std::string> words) {
  std::vector<GivenOption> given;
  while (!words.empty()) {
    const bool is_whole = words[0].starts_with("--") || syntax.find(words[0]) != nullptr;
    const std::string name = words[0].substr(0, is_whole ? words[0].find('=') : 2);
    const Option* option = syntax.find(name);
    size_t count = option != nullptr && !option->value.empty() && name == words[0] ? 2 : 1;
    while (option != nullptr && option->takes_several && count < words.size() &&
           !words[count].starts_with('-'))
      ++count;
    count = std::min(count, words.size());
    given.push_back({option, name, words.first(count)});
    words = words.subspan(count);
  }
  return given;
}

const std::vector<Option>& design_options() {
  static const std::vector<Option> options = {
      {"--top,--top-module", "NAME", "The top module, if there are several candidates"},
      {"-G", "NAME=VALUE", "Set a parameter of the top module"},
      {"-D", "NAME[=VALUE]", "Define a macro; also +define+NAME"},
      {"-U", "NAME", "Leave out a macro that verilane defines, such as SYNTHESIS"},
      {"-I", "DIR", "Look for includes there; also +incdir+DIR"},
      {"-y", "DIR", "Look for modules there; +libext+.EXT adds an ending"},
      {"-v", "FILE", "Look for modules in that file"},
      {"-f,-F", "FILE", "Read more arguments; -F takes paths from the file's folder"},
      {"-c", "FILE", "Read a command file of Icarus's"},
      {"--timescale", "UNIT/PRECISION", "The time scale of modules that have none"},
      {"--no-assert", "", "Leave out all assertions"},
      {"--no-timing", "", "Has no effect, as Verilator's options for its own build have none"},
      {"-CFLAGS,--CFLAGS", "FLAGS", "Compile the C files of DPI imports with these"},
      {"-LDFLAGS,--LDFLAGS", "FLAGS", "Link them with these"},
      {"--allow-impure-dpi", "", "Let several lanes call imports that are not pure, and share their state"},
      {"--allow-system", "", "Let $system run commands"},
      {.names = "--frontend",
       .value = "slang|verilog",
       .help = "Has no effect: there is one reader",
       .choices = "slang|verilog"},
      {"--skip-unsupported-assertions", "", "Leave out the assertions that would be refused, and list them"},
      {"--frontend-arg", "ARG", "Pass an argument to the reader, such as --ignore-assertions"}};
  return options;
}

std::optional<ParsedCommand> parse_options(std::span<const CommandSyntax> commands,
                                           std::span<const std::string> words) {
  CLI::App app("Simulates Verilog in many lanes at once, on CPU vectors and GPUs.", "verilane");
  app.set_version_flag("--version", "verilane " VERILANE_VERSION);
  app.formatter(std::make_shared<HelpFormatter>("COMMAND ..."));
  app.require_subcommand(1);
  std::vector<std::string> names;
  for (const CommandSyntax& command : commands) {
    add_command(app, command);
    names.push_back(command.name);
  }
  app.footer("verilane COMMAND --help lists a command's options, with examples.");

  if (words.empty() || (!words[0].starts_with('-') && std::ranges::count(names, words[0]) == 0)) {
    const std::string nearest = words.empty() ? "" : suggest(words[0], names);
    throw input_error("bad-usage", "",
                      words.empty() ? "no command was given" : "there is no command '" + words[0] + "'",
                      nearest.empty() ? "choose from " + CLI::detail::join(names, ", ") : nearest);
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw input_error("bad-usage", "", error.what(), "see verilane --help");
  }
  const CLI::App& chosen = *app.get_subcommands().front();
  const size_t index = std::ranges::find(names, chosen.get_name()) - names.begin();
  refuse_unknown_options(chosen, commands[index]);
  return ParsedCommand{index, chosen.remaining()};
}

}  // namespace verilane::cli
