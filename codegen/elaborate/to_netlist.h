#pragma once
#include "codegen/elaborate/design_files.h"
#include "codegen/ir/program/points.h"
#include "support/diagnostic.h"

namespace verilane {

struct NetlistOptions {
  std::vector<std::string> plusargs;
  std::vector<std::string> forcible_nets;
  /// If set, the design has four states, and these inputs may be given x or z.
  std::optional<std::vector<std::string>> unknown_inputs;
  CoverKinds marked;  ///< Whether lines and branches get statements. Bins and antecedents always do.
};

/// Runs a design's time 0 on the interpreter, and turns the rest into a graph that starts where that ended.
/// What time 0 printed and checked becomes statements that act in cycle 0.
/// Needs a program as the front end writes it for Reading::Run, and a large stack.
[[nodiscard]] Graph to_netlist(program::Program source, const NetlistOptions& options, DesignFiles& files,
                               std::vector<Diagnostic>& warnings);

}  // namespace verilane
