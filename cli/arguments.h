#pragma once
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
};

// The options of each command. They write to `arguments`, which must outlive them.
[[nodiscard]] CommandSyntax run_syntax(Arguments& arguments);
[[nodiscard]] CommandSyntax compile_syntax(Arguments& arguments);

}  // namespace verilane::cli
