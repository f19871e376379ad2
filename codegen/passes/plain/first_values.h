#pragma once
#include <vector>

#include "codegen/ir/program/program.h"

namespace verilane::program {

struct FirstValues {
  /// By variable: nothing can read it, or wait for it, before it has been stored to.
  std::vector<bool> is_never_seen;
  /// By routine: it is combinational, has no effects and is in no cycle.
  std::vector<bool> is_simple_logic;
};

/// Finds the variables whose starting value cannot matter: the temporaries that each use first assigns, and
/// whatever logic has assigned before any process runs. Needs a program with no nets and no forces.
[[nodiscard]] FirstValues find_first_values(const Program& program);

}  // namespace verilane::program
