#include "codegen/frontend/read_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/exchange.h"
#include "codegen/ir/program/text.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/tools.h"

namespace verilane {
namespace {

constexpr size_t kMaxErrorsShown = 50;

/// A module's fault is found once for each of its instances.
std::vector<Diagnostic> distinct(std::vector<Diagnostic> diagnostics) {
  std::set<std::pair<std::string, std::string>> seen;
  std::erase_if(diagnostics,
                [&](const Diagnostic& each) { return !seen.emplace(each.where, each.message).second; });
  return diagnostics;
}

void throw_errors(std::vector<Diagnostic> errors) {
  std::erase_if(errors, [](const Diagnostic& each) { return each.severity != Severity::Error; });
  if (errors.empty()) return;
  Diagnostic first = errors[0];
  for (size_t i = 1; i < std::min(errors.size(), kMaxErrorsShown); ++i) {
    if (!first.detail.empty() && !first.detail.ends_with('\n')) first.detail += '\n';
    if (errors[i].help == first.help) errors[i].help.clear();
    first.detail += to_string(errors[i]);
  }
  if (errors.size() > kMaxErrorsShown)
    first.detail += fmt::format("\nand {} more errors", errors.size() - kMaxErrorsShown);
  throw Error(Fault::Input, std::move(first));
}

}  // namespace

DesignSources with_lines_marked(DesignSources sources) {
  sources.reader_arguments.emplace_back(frontend::kMarkLines);
  return sources;
}

SourceProgram read_program(const DesignSources& sources, program::Reading reading) {
  const TempDir folder;
  frontend::write_request(folder.path(), {sources, reading});
  // Huge pages save a large netlist most of its page faults.
  const ProcessResult result = run_process({.arguments = {require_tool(Tool::Frontend), folder.path()},
                                            .environment = {"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"},
                                            .memory_limit = memory_allowed()});
  check_resources("the front end", result);
  if (result.status != 0 || !fs::exists(folder / "reply"))
    throw environment_error("tool-failed",
                            fmt::format("the front end ended with {}", describe_status(result.status)), "",
                            result.output);

  frontend::Reply reply = frontend::read_reply(folder.path());
  std::vector<Diagnostic> diagnostics = distinct(std::move(reply.diagnostics));
  throw_errors(diagnostics);
  return {program::parse_program(reply.program, "the front end's program"), std::move(diagnostics),
          std::move(reply.files_read), std::move(reply.watched), std::move(reply.program)};
}

}  // namespace verilane
