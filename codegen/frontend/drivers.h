#pragma once
#include "codegen/frontend/netlist.h"
#include "codegen/frontend/source_map.h"

namespace verilane::frontend {

/// Leaves each net with at most one driver, and no `$buf` cells. A tri-state bus becomes the OR of its
/// drivers, each 0 while it floats. Other shared nets are `conflicting-drivers` errors, unless no output
/// or memory depends on them, as with a loop counter that two blocks use: those are removed.
void resolve_drivers(Netlist& netlist, SourceMap& source_map);

}  // namespace verilane::frontend
