#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/result_paths.h"
#include "codegen/frontend/design_arguments.h"
#include "codegen/frontend/other_simulators.h"
#include "workflows/shards/job_facts.h"

namespace verilane::cli {
namespace {

/// The second design is read as the first is, except where an `--against` option says otherwise.
Design open_second(Invocation& call, const Design& first) {
  const Arguments& arguments = call.arguments;
  const SecondDesign& second = arguments.against;
  std::vector<std::string> words = second.files;
  for (const std::string& parameter : second.parameters) words.push_back("-G" + parameter);
  for (const std::string& define : second.defines) words.push_back("-D" + define);
  if (!second.top.empty()) words.push_back("--top=" + second.top);
  if (words.empty())
    throw input_error("bad-usage", "", "equiv needs a second design", "name it with --against FILE...");
  const Cache& cache = arguments.setup.engine.cache;
  std::ranges::copy_if(arguments.design, std::back_inserter(words), is_plusarg);
  if (!first.sources() || names_compiled_design(words[0])) return Design::open(words, cache);

  const DesignArguments given = read_design_arguments(words);
  const DesignSources& own = given.sources;
  DesignSources sources = parse_design_arguments(arguments.design);
  if (!own.files.empty()) sources.files = own.files;
  if (!own.top.empty()) sources.top = own.top;
  if (!own.top.empty() || !own.parameters.empty()) sources.parameters = own.parameters;
  if (!own.defines.empty()) sources.defines = own.defines;
  sources.plusargs.insert(sources.plusargs.begin(), own.plusargs.begin(), own.plusargs.end());
  Design design = Design::elaborate(sources, cache);
  for (const Diagnostic& remark : remarks_on(given, design.files_read(), false)) call.terminal.note(remark);
  return design;
}

std::string describe_counterexample(const Counterexample& found, uint32_t latency) {
  std::string text = fmt::format("not equivalent: lane {}, cycle {}\ninputs{}\n", found.lane, found.cycle,
                                 latency == 0 ? "" : fmt::format(" in cycle {}", found.cycle - latency));
  for (const auto& [name, value] : found.inputs) text += fmt::format("  {} = {}\n", name, value);
  text += "outputs\n";
  for (size_t i = 0; i < found.first.size(); ++i)
    text += fmt::format("  {} = {} against {}{}\n", found.first[i].name, found.first[i].value,
                        found.second[i].value,
                        found.first[i].value == found.second[i].value ? "" : "  <- differs");
  return text;
}

}  // namespace

Status show_equiv(Invocation& call, const EquivResult& result) {
  const Arguments& arguments = call.arguments;
  if (result.counterexample) {
    print(describe_counterexample(*result.counterexample, arguments.equiv.latency));
    return Status::DesignFailed;
  }
  print(result.proven()
            ? fmt::format("equivalent: the outputs{} agree on all {} combinations of the inputs\n",
                          arguments.equiv.ignored.empty() ? "" : " not ignored", result.effort.lanes)
            : fmt::format("no difference in {}\n", counted(result.vectors, "vector")));
  return Status::Success;
}

Status equiv_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  const Design first = call.open_design();
  Design second = open_second(call, first);
  if (first.has_four_states()) {
    std::vector<std::string> unknown;
    for (const Signal& input : first.netlist().inputs)
      if (input.is_marked) unknown.push_back(input.name);
    second = second.in_four_states(std::move(unknown), arguments.setup.engine.cache);
  }
  protect_inputs(call.arguments, second);
  call.claim_results([&] { return job_facts(first, second, arguments.setup, arguments.equiv); });
  for (const Diagnostic& warning : second.warnings()) call.terminal.note(warning);
  const EquivResult result = compare_designs(first, second, arguments.setup, arguments.equiv, call.terminal);
  call.report(result);
  return show_equiv(call, result);
}

}  // namespace verilane::cli
