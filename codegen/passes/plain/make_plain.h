#pragma once
#include <vector>

#include "codegen/ir/program/program.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// Turns forces, nets, x and z into two-state loads and stores. Needs a verified program. Scopes, ports and
/// variables keep their numbers, and the variables that it adds are hidden. An Inout port `p` becomes an
/// Input, and if the design drives it, the Outputs `p__out` and `p__en` are added. Throws an input error for
/// what it refuses.
[[nodiscard]] Program make_plain(Program program, std::vector<Diagnostic>& warnings);

}  // namespace verilane::program
