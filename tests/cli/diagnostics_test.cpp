#include <set>

#include "support/diagnostic.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

std::string product_source() {
  std::string text;
  for (const char* folder : {"apps", "cli", "codegen", "cuda", "engine", "library", "native", "sim",
                             "support", "verilator_model", "workflows"})
    for (const fs::path& file : fs::recursive_directory_iterator(source_path(folder)))
      if (file.stem() != "diagnostic_table" &&
          (file.extension() == ".cpp" || file.extension() == ".h" || file.extension() == ".cu"))
        text += read_file(file);
  return text;
}

/// The string literals that stand where a diagnostic's name does.
std::set<std::string> names_in_source(std::string_view text) {
  std::set<std::string> names;
  for (const std::string_view lead :
       {"input_error(", "environment_error(", "Severity::Error,", "Severity::Warning,", "Severity::Note,",
        "Fault::Input, {.name =", "Advice{"}) {
    for (size_t at = 0; (at = text.find(lead, at)) != std::string_view::npos;) {
      at += lead.size();
      if (lead == "Advice{") at = text.find("\",", at) + 2;
      at = text.find_first_not_of(" \n", at);
      if (text[at] == '"') names.emplace(text.substr(at + 1, text.find('"', at + 1) - at - 1));
    }
  }
  return names;
}

TEST_CASE("docs/diagnostics.md is what verilane doctor --diagnostics prints") {
  CHECK(read_file(source_path("docs/diagnostics.md")) == diagnostics_page());
}

TEST_CASE("the table lists the diagnostics of the source, and no others") {
  const std::string source = product_source();
  const std::string page = diagnostics_page();
  std::set<std::string> listed;
  for (const std::string_view line : split(page, '\n'))
    if (line.starts_with("| `")) listed.emplace(split(line, '`')[1]);

  const std::set<std::string> raised = names_in_source(source);
  REQUIRE(raised.contains("comb-loop"));
  for (const std::string& name : raised) CHECK_MESSAGE(listed.contains(name), name, " has no row");
  for (const std::string& name : listed)
    CHECK_MESSAGE(contains(source, '"' + name + '"'), name, " is not in the source");
}

}  // namespace
}  // namespace verilane::testing
