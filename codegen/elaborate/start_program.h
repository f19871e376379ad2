#pragma once
#include <set>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// What runs of a design before its first cycle.
struct StartProgram {
  /// The Initializer and Initial routines, and the logic that they read. The design's tables keep their
  /// numbers. Where a routine would wait for time to pass, it fails a Check with the label kWaits.
  /// A process that does nothing but print fails one with kPrintsEarly instead, and goes on past a delay.
  Program program;
  std::set<VariableId> assigned;  ///< The static variables that those two kinds of routine may store to.

  static constexpr std::string_view kWaits = "$waits";
  static constexpr std::string_view kPrintsEarly = "$prints-early";
};

/// Needs a plain program.
[[nodiscard]] StartProgram start_program(const Program& design);

}  // namespace verilane::program
