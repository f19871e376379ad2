#include <array>
#include <set>

#include "cli/commands.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace verilane::cli {

namespace {

/// A result must replace neither a file that the command reads nor another result.
void check_result_paths(const Arguments& arguments, const Design& design) {
  std::error_code ignored;
  const auto real = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::set<fs::path> taken;
  for (const SourceFile& file : design.files_read()) taken.insert(real(file.path));
  for (const auto* words : {&arguments.design, &arguments.against.files, &arguments.setup.stimulus.phases})
    for (const std::string& word : *words) taken.insert(real(word));
  const RunOptions& run = arguments.run;
  std::vector<fs::path> results = run.coverage;
  results.insert(results.end(), {run.rows, run.summary, run.junit, run.vcd, run.saved_stimulus,
                                 arguments.report, arguments.faults.summary});
  for (const fs::path& path : results)
    if (!path.empty() && !fs::is_other(path, ignored) && !taken.insert(real(path)).second)
      throw input_error("conflicting-options", path.string(), "this command also reads or writes that file",
                        "give each result a file of its own");
}

}  // namespace

Design Invocation::open_design() {
  if (arguments.design.empty())
    throw input_error("bad-usage", "", "no design was given", "name its Verilog files, or a .vlane file");
  if (!arguments.report.empty()) report_.emplace(arguments.report);
  const Stopwatch watch;
  Design design = Design::open(arguments.design, arguments.setup.engine.cache);
  elaborate_seconds_ = watch.seconds();
  check_result_paths(arguments, design);
  for (const Diagnostic& warning : design.warnings()) terminal.note(warning);
  return design;
}

void Invocation::record_as_run_does() {
  StimulusOptions& options = arguments.setup.stimulus;
  const bool asked = !arguments.run.rows.empty() || options.record_from;
  if (asked && arguments.no_rows)
    throw input_error("conflicting-options", "", "--no-rows excludes --out and --record-from");
  options.record = asked || !(options.random || options.exhaustive || arguments.no_rows);
}

Status compile_command(Invocation& call) {
  const fs::path& path = call.arguments.compiled;
  if (to_lower(path.extension().string()) != ".vlane")
    throw input_error("bad-usage", "", "compile needs -o and a file name that ends in .vlane");
  call.open_design().save(path);
  return Status::Success;
}

namespace {

struct Command {
  CommandSyntax (*syntax)(Arguments&);
  Status (*perform)(Invocation&);
};

constexpr std::array kCommands = {
    Command{run_syntax, run_command},         Command{check_syntax, check_command},
    Command{explain_syntax, explain_command}, Command{compile_syntax, compile_command},
    Command{bench_syntax, bench_command},     Command{equiv_syntax, equiv_command},
    Command{faults_syntax, faults_command},   Command{doctor_syntax, doctor_command}};

Status dispatch(Invocation& call) {
  std::vector<CommandSyntax> syntaxes;
  syntaxes.reserve(kCommands.size());
  for (const Command& command : kCommands) syntaxes.push_back(command.syntax(call.arguments));
  const std::optional<ParsedCommand> parsed = parse_options(syntaxes, call.arguments.words);
  if (!parsed) return Status::Success;
  call.arguments.design = parsed->design;
  return kCommands.at(parsed->index).perform(call);
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return environment_error("out-of-memory", "there is not enough memory for this job");
  } catch (const fs::filesystem_error& error) {
    return environment_error("file-system", error.what());
  } catch (const std::exception& error) {
    return internal_error(error.what());
  }
}

}  // namespace
}  // namespace verilane::cli

int main(int argc, char** argv) {
  verilane::clean_up_on_interrupt();
  try {
    verilane::cli::Invocation call;
    call.arguments.words.assign(argv + 1, argv + argc);
    return static_cast<int>(verilane::cli::dispatch(call));
  } catch (...) {
    const verilane::Error error = verilane::cli::current_error();
    verilane::cli::Terminal().note(error.diagnostic());
    return static_cast<int>(error.fault());
  }
}
