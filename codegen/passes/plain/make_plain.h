#pragma once
#include <vector>

#include "codegen/ir/program/program.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// Turns forces, nets, x and z into two-state loads and stores. Needs a verified program. Scopes, ports and
/// variables keep their numbers, and what it adds is hidden. Throws an input error for what it refuses.
[[nodiscard]] Program make_plain(Program program, std::vector<Diagnostic>& warnings);

}  // namespace verilane::program
