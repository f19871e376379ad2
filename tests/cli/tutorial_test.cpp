#include <algorithm>

#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

struct Step {
  std::string command;
  std::string shown;  ///< With `*` where the page has `...`.
};

/// The `$` lines of a page's console blocks, each with the lines below it.
std::vector<Step> steps_in(std::string_view page) {
  std::vector<Step> steps;
  bool in_console = false;
  for (const std::string_view line : split(page, '\n')) {
    if (line.starts_with("```")) {
      in_console = line == "```console";
    } else if (in_console && line.starts_with("$ ")) {
      steps.push_back({std::string(line.substr(2))});
    } else if (in_console) {
      std::string& shown = steps.back().shown.append(line).append("\n");
      for (size_t at = 0; (at = shown.find("...")) != std::string::npos;) shown.replace(at, 3, "*");
    }
  }
  return steps;
}

TEST_CASE("the tutorials' commands print what the page shows" * doctest::test_suite("tutorials")) {
  if (!have(Tool::Frontend) || !have_recent(Tool::Iverilog)) return;
  const Workbench bench;
  fs::copy(source_path("rtl/tutorial"), bench.path(""), fs::copy_options::recursive);
  for (const char* page : {"docs/tutorials.md", "docs/clusters.md"}) {
    const std::vector<Step> steps = steps_in(read_file(source_path(page)));
    REQUIRE(steps.size() >= 4);
    for (const Step& step : steps) {
      const std::string printed = bench.shell(step.command + " 2>&1").out;
      CHECK_MESSAGE(matches_pattern(step.shown, printed), step.command, " printed:\n", printed);
    }
  }
}

/// The lines below a title of the help, up to an empty one.
std::vector<std::string> help_section(const std::string& help, const std::string& title) {
  std::vector<std::string> lines;
  for (const std::string_view line :
       split(std::string_view(help).substr(help.find(title) + title.size()), '\n')) {
    if (line.empty()) break;
    lines.emplace_back(trim(line));
  }
  return lines;
}

TEST_CASE("the examples in each command's help run" * doctest::test_suite("tutorials")) {
  if (!have(Tool::Frontend) || !have(Tool::Iverilog)) return;
  const Workbench bench;
  fs::copy(source_path("rtl/tutorial"), bench.path(""), fs::copy_options::recursive);
  const std::vector<std::string> commands = help_section(bench.verilane("--help").out, "Commands:\n");
  REQUIRE(commands.size() >= 10);
  for (const std::string& entry : commands) {
    const std::string name(split(entry, ' ')[0]);
    const std::vector<std::string> examples =
        help_section(bench.verilane(name + " --help").out, "Examples:\n");
    CHECK(std::ranges::any_of(examples,
                              [&](const std::string& line) { return contains(line, "verilane " + name); }));
    for (const std::string& example : examples) {
      bench.write("example", example);
      const Outcome outcome = bench.shell("bash example");
      CHECK_MESSAGE(outcome.status == 0, example, ": ", outcome.err);
    }
  }
}

TEST_CASE("bash completes commands, their options and fixed values, and leaves the rest to file names") {
  const Workbench bench;
  bench.write("complete", R"(source <(verilane completion)
    COMP_WORDS=(verilane "$@") COMP_CWORD=$#
    _verilane
    echo -n "${COMPREPLY[*]}")");
  const auto completed = [&](const std::string& words) { return bench.shell("bash complete " + words).out; };
  CHECK(completed("me") == "merge");
  CHECK(completed("run a.v --sh") == "--shard");
  CHECK(completed("run --to") == "--top --top-module");
  CHECK(completed("merge --to").empty());
  CHECK(completed("faults a.v --model ''") == "stuck seu");
  CHECK(completed("equiv --backend av") == "avx2 avx512");
  CHECK(completed("run --out ''").empty());
}

}  // namespace
}  // namespace verilane::testing
