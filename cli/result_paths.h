// The files that a command will write, and the checks that keep them off those that it reads.
#pragma once
#include "cli/arguments.h"

namespace verilane::cli {

struct ResultPath {
  fs::path* path;
  ResultKind kind = ResultKind::Other;
};

/// Those that were given.
[[nodiscard]] std::vector<ResultPath> result_paths(Arguments& arguments);

/// Refuses those that were probably meant as part of the design.
void check_result_names(Arguments& arguments);

/// Refuses a result that would replace one of those files, or another result.
void protect_inputs(Arguments& arguments, const std::vector<fs::path>& inputs);
void protect_inputs(Arguments& arguments, const Design& design);
void protect_inputs(Arguments& arguments, const Testbench& bench);

}  // namespace verilane::cli
