#include <fmt/core.h>

#include "api/explain.h"
#include "cli/commands.h"

namespace verilane::cli {
namespace {

std::string lines(const Remarks& remarks, std::string_view indent) {
  std::string text;
  for (const Remark& remark : remarks) text += fmt::format("{}{:12} {}\n", indent, remark.pass, remark.text);
  return text;
}

std::string account(const Explanation& explanation) {
  std::string text = lines(explanation.design, "") + "\npasses\n";
  for (const PassLog::Entry& entry : explanation.passes)
    text += fmt::format("  {:16} {:8} word operations {:8.3f} s\n", entry.pass, entry.nodes, entry.seconds);
  for (size_t i = 0; i < explanation.kernels.size(); ++i)
    text += fmt::format("\nkernel {}: {}\n{}", i, explanation.kernels[i].title,
                        lines(explanation.kernels[i].remarks, "  "));
  return text;
}

}  // namespace

Status explain_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (!arguments.graph.empty() && arguments.source)
    throw input_error("conflicting-options", "", "--graph and --source exclude each other");
  call.record_as_run_does();
  call.arguments.setup.model.verdicts = true;
  const Design design = call.open_design();
  if (!arguments.graph.empty()) {
    print(graph_after(design, arguments.setup, arguments.graph));
    return Status::Success;
  }
  const Explanation explanation = explain(design, arguments.setup);
  if (arguments.source >= explanation.kernels.size())
    throw input_error("bad-option", "--source",
                      fmt::format("the last kernel is {}", explanation.kernels.size() - 1));
  print(arguments.source ? explanation.kernels[*arguments.source].source : account(explanation));
  return Status::Success;
}

}  // namespace verilane::cli
