// Coverage, as ordinary variables of a bench.
#pragma once
#include "codegen/ir/program/points.h"

namespace verilane::program {

/// Removes the marks of those lines, branches and antecedents that are not wanted. It comes before
/// make_plain, so that a design runs alike whatever its front end has marked.
void choose_marks(Program& program, CoverKinds kinds);

/// Where a lane counts. Its *counters* are numbered in this order: each 32 bits of `counts`, each bit of
/// `flags`, and then the rises and the falls of each watched bit. Any of the variables may be None.
struct Counters {
  VariableId counts = VariableId::None;  ///< Each stops at its largest value.
  VariableId flags = VariableId::None;
  /// Their changes count from the end of one time step to that of the next, starting from 0.
  std::vector<VariableId> watched;
  /// A Final routine, which may also run at any other time, puts those side by side in this, in whole words.
  VariableId sample = VariableId::None;

  uint32_t first_flag = 0;
  uint32_t first_change = 0;
  uint32_t size = 0;
  std::vector<std::pair<Point, uint32_t>> points;  ///< A point may have several counters.
};

/// Needs a plain program whose marks were chosen for the same kinds. It runs as before, races included.
[[nodiscard]] Counters add_counters(Program& program, CoverKinds kinds);

}  // namespace verilane::program
