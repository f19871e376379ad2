#include <algorithm>
#include <map>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/result_paths.h"
#include "codegen/frontend/design_arguments.h"
#include "codegen/frontend/exchange.h"
#include "support/program.h"
#include "support/text.h"

namespace verilane::cli {

Status compile_command(Invocation& call) {
  const fs::path& path = call.arguments.compiled;
  if (to_lower(path.extension().string()) != ".vlane")
    throw input_error("bad-usage", "", "compile needs -o and a file name that ends in .vlane");
  const std::vector<std::string>& design = call.arguments.design;
  if (call.arguments.compiled_for == program::Reading::Run) {
    if (std::ranges::none_of(design, names_compiled_design) && !design.empty())
      call.arguments.design.insert(design.end(), {"--frontend-arg", std::string(frontend::kMarkLines)});
    call.open_design().save(path);
  } else if (std::ranges::any_of(design, names_compiled_design)) {
    throw input_error("no-source", "", "--for sim needs the Verilog source, not a compiled design");
  } else {
    std::vector<Diagnostic> warnings;
    const std::string text = compile_for_sim(read_design_arguments(design), warnings);
    for (const Diagnostic& warning : warnings) call.terminal.note(warning);
    write_file(path, text);
  }
  return Status::Success;
}

namespace {

Status completion_command(Invocation& call) {
  print(bash_completion(all_syntaxes(call.arguments)));
  return Status::Success;
}

Status dispatch(Invocation& call) {
  const std::map<std::string, Status (*)(Invocation&)> commands = {
      {"run", run_command},         {"sim", sim_command},         {"check", check_command},
      {"explain", explain_command}, {"compile", compile_command}, {"emit", emit_command},
      {"bench", bench_command},     {"equiv", equiv_command},     {"faults", faults_command},
      {"merge", merge_command},     {"doctor", doctor_command},   {"completion", completion_command}};
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(call.arguments);
  const std::optional<ParsedCommand> parsed = parse_options(syntaxes, call.arguments.words);
  if (!parsed) return Status::Success;
  call.arguments.design = parsed->design;
  check_result_names(call.arguments);
  return commands.at(syntaxes[parsed->index].name)(call);
}

}  // namespace
}  // namespace verilane::cli

int main(int argc, char** argv) {
  try {
    verilane::prepare_program();
    verilane::cli::Invocation call;
    call.arguments.words.assign(argv + 1, argv + argc);
    return static_cast<int>(verilane::cli::dispatch(call));
  } catch (...) {
    const verilane::Error error = verilane::current_error();
    verilane::cli::Terminal().note(error.diagnostic());
    return static_cast<int>(error.fault());
  }
}
