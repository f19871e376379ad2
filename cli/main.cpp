#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/completion.h"
#include "codegen/frontend/design_arguments.h"
#include "support/program.h"
#include "support/text.h"

namespace verilane::cli {

Status compile_command(Invocation& call) {
  const fs::path& path = call.arguments.compiled;
  if (to_lower(path.extension().string()) != ".vlane")
    throw input_error("bad-usage", "", "compile needs -o and a file name that ends in .vlane");
  const std::vector<std::string>& design = call.arguments.design;
  if (call.arguments.compiled_for == program::Reading::Run) {
    call.open_design().save(path);
  } else if (std::ranges::any_of(design, names_compiled_design)) {
    throw input_error("no-source", "", "--for sim needs the Verilog source, not a compiled design");
  } else {
    std::vector<Diagnostic> warnings;
    const std::string text = compile_for_sim(parse_design_arguments(design), warnings);
    for (const Diagnostic& warning : warnings) call.terminal.note(warning);
    write_file(path, text);
  }
  return Status::Success;
}

namespace {

struct Command {
  CommandSyntax (*syntax)(Arguments&);
  Status (*perform)(Invocation&);
};

Status completion_command(Invocation& call);

constexpr std::array kCommands = {
    Command{run_syntax, run_command},         Command{sim_syntax, sim_command},
    Command{check_syntax, check_command},     Command{explain_syntax, explain_command},
    Command{compile_syntax, compile_command}, Command{emit_syntax, emit_command},
    Command{bench_syntax, bench_command},     Command{equiv_syntax, equiv_command},
    Command{faults_syntax, faults_command},   Command{merge_syntax, merge_command},
    Command{doctor_syntax, doctor_command},   Command{completion_syntax, completion_command}};

std::vector<CommandSyntax> all_syntaxes(Arguments& arguments) {
  std::vector<CommandSyntax> syntaxes;
  syntaxes.reserve(kCommands.size());
  for (const Command& command : kCommands) syntaxes.push_back(command.syntax(arguments));
  return syntaxes;
}

Status completion_command(Invocation& call) {
  print(bash_completion(all_syntaxes(call.arguments)));
  return Status::Success;
}

Status dispatch(Invocation& call) {
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(call.arguments);
  const std::optional<ParsedCommand> parsed = parse_options(syntaxes, call.arguments.words);
  if (!parsed) return Status::Success;
  call.arguments.design = parsed->design;
  return kCommands.at(parsed->index).perform(call);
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
