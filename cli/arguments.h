#pragma once
#include "cli/option_parser.h"
#include "workflows/bench/bench.h"
#include "workflows/check/check.h"
#include "workflows/equiv/equiv.h"
#include "workflows/faults/faults.h"
#include "workflows/run/run.h"
#include "workflows/sim/sim.h"

namespace verilane::cli {

/// In the name of a result, it stands for the shard's index.
inline constexpr std::string_view kShardMark = "{shard}";

/// The title of the options that `check` and `faults` have for a design that runs itself.
inline constexpr const char* kBenchGroup = "A bench in place of a stimulus";

/// How the second design of `equiv` differs from the first.
struct SecondDesign {
  std::vector<std::string> files;
  std::string top;
  std::vector<std::string> parameters;
  std::vector<std::string> defines;
};

struct EmitArguments {
  std::optional<Isa> target;
  fs::path folder;
  std::string prefix;
  fs::path depfile;
};

/// All that a command line can say. Each command reads the parts that its options fill.
struct Arguments {
  std::vector<std::string> words;   ///< As typed, from the command's name on.
  std::vector<std::string> design;  ///< Those that name the design, or the results to merge.
  Setup setup;
  std::string shard;
  RunOptions run;
  SimOptions sim;
  bool four_state = false;
  bool no_rows = false;
  fs::path report;
  fs::path compiled;
  program::Reading compiled_for = program::Reading::Run;
  EmitArguments emit;
  CheckOptions check;
  BenchOptions bench;
  fs::path earlier_bench;
  SecondDesign against;
  EquivOptions equiv;
  FaultOptions faults;
  std::string graph;               ///< The pass after which `explain` prints the graph.
  std::optional<uint64_t> source;  ///< The kernel that it prints.
  bool profile = false;
  bool lists_diagnostics = false;
};

/// The table of commands and their options, from which parsing, help, completion and replay commands all
/// come. The options write to `arguments`, which must outlive them.
[[nodiscard]] std::vector<CommandSyntax> all_syntaxes(Arguments& arguments);

}  // namespace verilane::cli
