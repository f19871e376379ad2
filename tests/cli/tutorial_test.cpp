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
  if (!have(Tool::Yosys) || !have(Tool::Iverilog)) return;
  const Workbench bench;
  fs::copy(source_path("rtl/tutorial"), bench.path(""), fs::copy_options::recursive);
  const std::vector<Step> steps = steps_in(read_file(source_path("docs/tutorials.md")));
  REQUIRE(steps.size() >= 10);
  for (const Step& step : steps) {
    const std::string printed = bench.shell(step.command + " 2>&1").out;
    CHECK_MESSAGE(matches_pattern(step.shown, printed), step.command, " printed:\n", printed);
  }
}

}  // namespace
}  // namespace verilane::testing
