#include <fmt/core.h>

#include <set>

#include "cli/commands.h"
#include "codegen/frontend/design_arguments.h"
#include "sim/stimulus/stimulus_files.h"
#include "workflows/emit/emit.h"

namespace verilane::cli {
namespace {

/// Every file whose contents the kernel depends on.
std::set<fs::path> emit_inputs(const Arguments& arguments, const Design& design) {
  std::vector<fs::path> files = stimulus_files(arguments.setup.stimulus);
  for (const SourceFile& file : design.files_read()) files.push_back(file.path);
  const std::vector<fs::path> named =
      design.sources()
          ? read_design_arguments(arguments.design).lists
          : std::vector<fs::path>{*std::ranges::find_if(arguments.design, names_compiled_design)};
  files.insert(files.end(), named.begin(), named.end());
  std::set<fs::path> absolute;
  for (const fs::path& file : files) absolute.insert(fs::absolute(file));
  return absolute;
}

/// A path as Make, Ninja and CMake read it in a rule.
std::string in_rule(const fs::path& path) {
  std::string text;
  for (const char c : path.string()) {
    if (c == '\n' || c == '\r')
      throw input_error("not-embeddable", "--depfile", "a rule cannot name a path with a line break in it");
    if (c == ' ' || c == '\t' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

Status emit_command(Invocation& call) {
  const EmitArguments& arguments = call.arguments.emit;
  if (!arguments.target || arguments.folder.empty())
    throw input_error("bad-usage", "", "emit needs --target and -o",
                      "add, for example, --target portable -o kernel");
  call.record_as_run_does();
  const Design design = call.open_design();
  const EmittedKernel kernel =
      emit(design, call.arguments.setup, {*arguments.target, arguments.prefix}, call.terminal);

  const fs::path source = arguments.folder / kernel.source_name;
  std::vector<std::pair<fs::path, std::string>> results = {
      {source, kernel.source}, {arguments.folder / kernel.header_name, kernel.header}};
  const std::set<fs::path> inputs = emit_inputs(call.arguments, design);
  if (!arguments.depfile.empty()) {
    std::string rule = in_rule(fs::absolute(source)) + ":";
    for (const fs::path& input : inputs) rule += " \\\n  " + in_rule(input);
    results.emplace_back(arguments.depfile, rule + "\n");
  }
  // A Verilog include may well end in .h.
  std::error_code failure;
  for (const auto& [path, text] : results)
    for (const fs::path& input : inputs)
      if (fs::equivalent(path, input, failure))
        throw input_error("conflicting-options", path.string(), "this command also reads that file",
                          "choose another folder or prefix");
  fs::create_directories(arguments.folder, failure);
  if (failure)
    throw input_error("unwritable-file", arguments.folder.string(),
                      fmt::format("cannot make this folder: {}", failure.message()));
  for (const auto& [path, text] : results) write_file(path, text);
  return Status::Success;
}

}  // namespace verilane::cli
