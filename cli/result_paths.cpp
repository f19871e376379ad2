#include "cli/result_paths.h"

#include <fmt/core.h>

#include <array>
#include <fstream>
#include <set>

#include "codegen/elaborate/elaborate.h"
#include "codegen/frontend/design_arguments.h"
#include "sim/stimulus/stimulus_files.h"
#include "support/text.h"

namespace verilane::cli {
namespace {

/// The front end takes a file of any name for Verilog, so the start of its text counts too.
bool looks_like_input(const fs::path& file) {
  constexpr std::array kInputEndings = {".v",   ".sv",   ".vh",   ".svh", ".vl",  ".vlane", ".vlt",  ".vhd",
                                        ".f",   ".vc",   ".scr",  ".c",   ".cc",  ".cpp",   ".h",    ".hex",
                                        ".mem", ".elf",  ".vg",   ".vp",  ".svp", ".svi",   ".vlib", ".inc",
                                        ".cxx", ".core", ".vhdl", ".hpp", ".o",   ".a",     ".so"};
  constexpr std::array kOpenings = {"module ", "package ",   "interface ", "program ",
                                    "class ",  "checker ",   "primitive ", "bind ",
                                    "import ", "`timescale", "`include",   "`define"};
  constexpr size_t kStartBytes = 1 << 16;
  if (std::ranges::count(kInputEndings, to_lower(file.extension().string())) != 0) return true;
  std::string start(kStartBytes, '\0');
  std::ifstream(file).read(start.data(), kStartBytes);
  return std::ranges::any_of(split(start, '\n'), [&](std::string_view line) {
    return std::ranges::any_of(kOpenings, [&](const char* opening) { return line.starts_with(opening); });
  });
}

/// An option whose value was forgotten takes the next word, which the design then lacks.
void refuse_borrowed_name(const fs::path& result) {
  const std::string& name = result.native();
  std::error_code ignored;
  if (name.size() > 1 && (name[0] == '-' || name[0] == '+'))
    throw input_error("conflicting-options", name,
                      "this looks like an option, but stands for a result's name",
                      fmt::format("name the result first or, if this is its name, write ./{}", name));
  if (fs::is_regular_file(result, ignored) && looks_like_input(result))
    throw input_error("conflicting-options", name, "a result would replace this source",
                      "put the result's own name after its option");
}

}  // namespace

std::vector<ResultPath> result_paths(Arguments& arguments) {
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(arguments);
  std::vector<ResultPath> results;
  for (const OptionGroup& group :
       std::ranges::find(syntaxes, arguments.words[0], &CommandSyntax::name)->groups)
    for (const Option& option : group.options)
      for (fs::path& path : option.results ? option.results() : std::span<fs::path>()) {
        const bool is_npz = option.result_kind == ResultKind::Rows && names_npz(path);
        results.push_back({&path, is_npz ? ResultKind::Arrays : option.result_kind});
      }
  std::ranges::stable_sort(results, {}, &ResultPath::kind);
  return results;
}

void check_result_names(Arguments& arguments) {
  for (const auto& [path, kind] : result_paths(arguments)) refuse_borrowed_name(*path);
}

void protect_inputs(Arguments& arguments, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  const auto real = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::set<fs::path> taken;
  for (const fs::path& path : inputs) taken.insert(real(path));
  for (const fs::path& path : {arguments.run.coverage.exclusions, arguments.sim.coverage.exclusions})
    taken.insert(real(path));
  for (const auto& [path, kind] : result_paths(arguments))
    if (!fs::is_other(*path, ignored) && !taken.insert(real(*path)).second)
      throw input_error("conflicting-options", path->string(), "this command also reads or writes that file",
                        "give each result a file of its own");
}

void protect_inputs(Arguments& arguments, const Design& design) {
  if (result_paths(arguments).empty()) return;
  std::vector<fs::path> inputs = stimulus_files(arguments.setup.stimulus);
  for (const auto* words : {&arguments.design, &arguments.against.files})
    inputs.insert(inputs.end(), words->begin(), words->end());
  std::ranges::copy(read_design_arguments(arguments.design).lists, std::back_inserter(inputs));
  for (const SourceFile& file : design.files_read()) inputs.push_back(file.path);
  protect_inputs(arguments, inputs);
}

void protect_inputs(Arguments& arguments, const Testbench& bench) {
  std::vector<fs::path> inputs = read_design_arguments(arguments.design).lists;
  inputs.insert(inputs.end(), arguments.design.begin(), arguments.design.end());
  inputs.push_back(arguments.sim.tests);
  inputs.insert(inputs.end(), bench.foreign.files.begin(), bench.foreign.files.end());
  if (const size_t equals = arguments.sim.map.find('='); equals != std::string::npos)
    std::ranges::copy(files_matching(arguments.sim.map.substr(equals + 1), "--map"),
                      std::back_inserter(inputs));
  for (const SourceFile& file : bench.files_read) inputs.push_back(file.path);
  for (const auto& [name, where] : named_images(bench.program)) inputs.emplace_back(name);
  protect_inputs(arguments, inputs);
}

}  // namespace verilane::cli
