#include "cli/command_line.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "cli/arguments.h"

namespace verilane::cli {
namespace {

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

std::string pasteable(const std::vector<std::string>& words) {
  std::string line = "verilane";
  for (const std::string& word : words) line += ' ' + quoted(word);
  return line;
}

/// The words for `command`: the operands of `words`, and the options that both commands have and `keep`
/// keeps.
std::vector<std::string> carry_over(std::span<const std::string> words, const std::string& command,
                                    const std::function<bool(const Option&)>& keep) {
  Arguments unused;
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(unused);
  const auto from = std::ranges::find(syntaxes, words[0], &CommandSyntax::name);
  const auto to = std::ranges::find(syntaxes, command, &CommandSyntax::name);
  if (from == syntaxes.end()) throw input_error("bad-usage", "", "there is no command '" + words[0] + "'");
  std::vector<std::string> kept = {command};
  for (const GivenOption& given : split_options(*from, words.subspan(1)))
    if (given.option == nullptr || (to->find(given.name) != nullptr && keep(*given.option)))
      kept.insert(kept.end(), given.words.begin(), given.words.end());
  return kept;
}

}  // namespace

std::string replay_command(std::span<const std::string> words, const std::vector<std::string>& more) {
  std::vector<std::string> replay = carry_over(
      words, words[0] == "sim" || (words[0] == "faults" && !has_stimulus(words)) ? "sim" : "run",
      [&](const Option& option) {
        return !option.is_incidental &&
               std::ranges::none_of(more, [&](const std::string& word) { return option.has_name(word); });
      });
  replay.insert(replay.end(), more.begin(), more.end());
  return pasteable(replay);
}

std::string shard_command(std::span<const std::string> words, const std::string& shard) {
  return pasteable(
             carry_over(words, words[0], [](const Option& option) { return !option.has_name("--shard"); })) +
         " --shard " + shard;
}

bool has_option(std::span<const std::string> words, std::string_view name) {
  return carry_over(words, words[0], [&](const Option& option) { return !option.has_name(name); }).size() <
         words.size();
}

bool has_stimulus(std::span<const std::string> words) {
  return std::ranges::any_of(std::array{"--stimulus", "--cycles", "--random", "--exhaustive"},
                             [&](const char* name) { return has_option(words, name); });
}

void require_fitting_options(std::span<const std::string> words, bool is_bench) {
  Arguments unused;
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(unused);
  const CommandSyntax& sim = *std::ranges::find(syntaxes, "sim", &CommandSyntax::name);
  const CommandSyntax& command = *std::ranges::find(syntaxes, words[0], &CommandSyntax::name);
  for (const GivenOption& given : split_options(command, words.subspan(1)))
    for (const OptionGroup& group : command.groups) {
      if (std::ranges::none_of(group.options, [&](const Option& option) { return &option == given.option; }))
        continue;
      const bool fits_bench =
          group.title == "Comparison" || group.title == "Faults" || given.option->is_incidental ||
          (sim.find(given.name) != nullptr &&
           (words[0] == "check" || !given.name.starts_with("--lane") || group.title == kBenchGroup));
      if (is_bench ? !fits_bench : group.title == kBenchGroup)
        throw input_error("conflicting-options", given.name,
                          is_bench ? "this goes with a stimulus, and the design is a bench that runs itself"
                                   : "this goes with a bench, which takes no stimulus");
    }
}

std::vector<std::string> benched_run(std::span<const std::string> words) {
  return carry_over(words, "run", [](const Option& option) {
    return !option.has_name("--report") && !option.has_name("--tune");
  });
}

}  // namespace verilane::cli
