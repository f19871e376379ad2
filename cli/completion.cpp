#include "cli/completion.h"

#include <fmt/core.h>

#include <algorithm>

namespace verilane::cli {
namespace {

constexpr std::string_view kCompletionScript =
    R"(# Completion for verilane, as `verilane completion` prints it.
_verilane() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "$COMP_CWORD ${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
    "1 "*) words="{}--help --version" ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _verilane verilane
)";

std::string spaced(std::string text, char separator) {
  std::ranges::replace(text, separator, ' ');
  return text;
}

std::string cases_for(const CommandSyntax& command) {
  std::vector<Option> options = command.takes_design() ? design_options() : std::vector<Option>();
  for (const OptionGroup& group : command.groups)
    options.insert(options.end(), group.options.begin(), group.options.end());
  std::string cases;
  std::string names;
  for (const Option& option : options) {
    names += spaced(option.names, ',') + ' ';
    if (!option.choices.empty())
      cases += fmt::format("    *\" {} {} \"*) words=\"{}\" ;;\n", command.name, option.names,
                           spaced(option.choices, '|'));
  }
  return cases + fmt::format("    *[0-9]\" {} \"*\" -\"*) words=\"{}--help\" ;;\n", command.name, names);
}

}  // namespace

std::string bash_completion(std::span<const CommandSyntax> commands) {
  std::string names;
  std::string cases;
  for (const CommandSyntax& command : commands) {
    names += command.name + ' ';
    cases += cases_for(command);
  }
  return fmt::format(kCompletionScript, names, cases);
}

}  // namespace verilane::cli
