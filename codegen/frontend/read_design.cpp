#include "codegen/frontend/read_design.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/frontend/branches.h"
#include "codegen/frontend/dependencies.h"
#include "codegen/frontend/import.h"
#include "codegen/frontend/rtlil.h"
#include "codegen/frontend/yosys.h"
#include "codegen/frontend/yosys_log.h"
#include "support/text.h"

namespace verilane::frontend {
namespace {

/// The top module's name, given slang's run. Its other errors can wait, as the older reader may be next.
std::string choose_top(const DesignSources& sources, const YosysRun& run, const SourceMap& source_map) {
  const std::vector<std::string>& tops = run.outline.tops;
  if (tops.size() > 1)
    throw input_error("ambiguous-top", "",
                      fmt::format("the top module could be any of {}", fmt::join(tops, ", ")),
                      "choose one with --top");
  if (tops.size() == 1) return tops[0];
  if (run.status == 0)
    throw input_error("unknown-top", "", "the design has no top module", "name one with --top");
  const Error failure = failure_of(run.status, run.log, source_map);
  if (sources.top.empty() || failure.diagnostic().name == "unknown-top") throw Error(failure);
  return sources.top;
}

void check_outline(const DesignSources& sources, const Outline& outline, const SourceMap& source_map) {
  if (const auto& net = outline.special_net; net && sources.reader == Reader::Slang)
    throw input_error("unsupported-net", source_map.first_mention(net->name, net->module),
                      fmt::format("'{}' is a tri0, tri1, trireg, wand or wor net", net->name),
                      "make it a wire, and write its value as one expression");
  if (const auto& variable = outline.timed_variable)
    throw input_error(
        "timing-control", source_map.first_mention(variable->name, variable->module),
        fmt::format("the process that assigns '{}' waits in its body", variable->name),
        "give each always one event, at its head; make a clock or a reset an input, and drive it with "
        "--clock or --reset");
  for (const Setting& parameter : sources.parameters)
    if (!outline.tops.empty() && std::ranges::count(outline.parameters, parameter.name) == 0)
      throw input_error(
          "unknown-parameter", source_map.declaration(parameter.name),
          fmt::format("'{}' has no parameter '{}' that can be set", outline.tops[0], parameter.name),
          suggest(parameter.name, outline.parameters));
}

/// What slang accepts, and gives a wrong netlist for.
void refuse_misreadings(const DesignSources& sources, const Outline& outline, const SourceMap& source_map) {
  if (const auto& select = outline.misread_select)
    throw input_error(
        "signed-select", source_map.first_mention(select->variable, select->module),
        fmt::format("Yosys misreads a select from '{}': it {}", select->variable, select->problem),
        select->help);
  if (const auto& variable = outline.skippable.write)
    throw input_error(
        "side-effect", source_map.first_mention(variable->name, variable->module),
        fmt::format("'{}' is assigned inside an operand of ?:, && or ||, which Yosys never skips",
                    variable->name),
        "move the assignment, or the call that makes it, into an if statement");
  if (const auto& function = outline.skippable.assertion;
      function && std::ranges::count(sources.reader_arguments, "--ignore-assertions") == 0)
    throw input_error(
        "side-effect", source_map.first_mention(function->name, function->module),
        fmt::format(
            "'{}' has an assertion, and is called inside an operand of ?:, && or ||, which Yosys never skips",
            function->name),
        "call it in an if statement, or drop all assertions with --frontend-arg=--ignore-assertions");
}

/// The first register with both an asynchronous set and a clear, if slang objects to nothing else.
std::optional<Diagnostic> older_reader_warning(std::vector<Diagnostic> errors) {
  std::erase_if(errors, [](const Diagnostic& found) { return found.severity != Severity::Error; });
  const auto is_set_clear = [](const Diagnostic& error) { return error.name == "async-set-clear"; };
  if (errors.empty() || !std::ranges::all_of(errors, is_set_clear)) return std::nullopt;
  return Diagnostic{
      Severity::Warning,
      "older-reader",
      errors[0].where,
      "a register has both an asynchronous set and a clear, so Yosys's older reader was used",
      "",
      "it misreads some Verilog (see docs/verilog.md); confirm the results with 'verilane check'"};
}

Error placed_failure(const YosysRun& run, const SourceMap& source_map) {
  Error failure = failure_of(run.status, run.log, source_map);
  const std::optional<Outline::Suspect>& suspect = run.outline.suspect;
  if (!suspect || !failure.diagnostic().where.empty()) return failure;
  return input_error(
      "verilog-error", source_map.first_mention(suspect->word.name, suspect->word.module),
      fmt::format("Yosys cannot read {}, such as '{}'", suspect->description, suspect->word.name));
}

void add_warnings(std::vector<Diagnostic>& warnings, const std::vector<Diagnostic>& more) {
  std::set<std::string> seen;  // Each instance of a module repeats its warnings.
  for (const Diagnostic& warning : more) {
    const bool is_said_once = warning.name == "sensitivity-list";  // slang warns of complete lists too.
    if (seen.insert(is_said_once ? warning.name : warning.where + warning.message).second)
      warnings.push_back(warning);
  }
}

}  // namespace

FreshElaboration read_design(const fs::path& yosys_program, const DesignSources& sources) {
  const Yosys yosys(yosys_program, sources);
  SourceMap source_map(sources);
  const bool wants_slang = sources.reader == Reader::Slang;
  YosysRun run = wants_slang ? yosys.run_slang() : yosys.outline_only();
  const Outline outline = run.outline;
  std::vector<fs::path> files = run.files;
  source_map.set_design(files, outline.modules);
  const std::string top = choose_top(sources, run, source_map);
  check_outline(sources, outline, source_map);

  const std::optional<Diagnostic> retry =
      wants_slang ? older_reader_warning(diagnostics_in(run.log, source_map)) : std::nullopt;
  Elaboration result;
  const bool uses_slang = wants_slang && !retry;
  if (!uses_slang) {
    if (retry) result.warnings.push_back(*retry);
    run = yosys.run_older_reader(top);
    files.insert(files.end(), run.files.begin(), run.files.end());
  }
  // A memory file that does not fit can crash Yosys, so it is looked at first.
  Dependencies dependencies = find_dependencies(sources, files, outline, source_map);
  if (run.status != 0) throw placed_failure(run, source_map);

  std::vector<Diagnostic> warnings = diagnostics_in(run.log, source_map);
  Netlist netlist = parse_rtlil(run.rtlil, source_map);
  if (uses_slang) {
    refuse_misreadings(sources, outline, source_map);
    remove_branch_guards(netlist);
    restore_reset_only_bits(netlist, outline.async_resets, source_map);
  }
  result.netlist = import_netlist(std::move(netlist), outline, sources.forcible_nets, source_map, warnings);
  result.netlist.name = top;
  add_warnings(result.warnings, warnings);
  result.files_read = std::move(dependencies.files_read);
  return {std::move(result), std::move(dependencies.watched)};
}

}  // namespace verilane::frontend
