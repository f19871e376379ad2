#pragma once
#include "api/check.h"
#include "api/run.h"
#include "cli/option_parser.h"

namespace verilane::cli {

/// All that a command line can say. Each command reads the parts that its options fill.
struct Arguments {
  std::vector<std::string> words;   ///< As typed, from the command's name on.
  std::vector<std::string> design;  ///< Those that name the design.
  Setup setup;
  RunFiles files;
  fs::path report;
  fs::path compiled;
  CheckOptions check;
  std::string graph;               ///< The pass after which `explain` prints the graph.
  std::optional<uint64_t> source;  ///< The kernel that it prints.
};

// The options of each command. They write to `arguments`, which must outlive them.
[[nodiscard]] CommandSyntax run_syntax(Arguments& arguments);
[[nodiscard]] CommandSyntax check_syntax(Arguments& arguments);
[[nodiscard]] CommandSyntax explain_syntax(Arguments& arguments);
[[nodiscard]] CommandSyntax compile_syntax(Arguments& arguments);
[[nodiscard]] CommandSyntax doctor_syntax(Arguments& arguments);

}  // namespace verilane::cli
