#pragma once
#include "codegen/frontend/netlist.h"

namespace verilane::frontend {

/// slang gives the result of each `if` or `case` a wire of its own, which matters only while the statements
/// around it are taken. Yosys guards that wire with a multiplexer against x for each of those statements, so
/// their number grows with the square of the nesting. This removes the guards. Not for the older reader.
void remove_branch_guards(Netlist& netlist);

}  // namespace verilane::frontend
