#pragma once
#include "codegen/frontend/netlist.h"
#include "codegen/frontend/source_map.h"
#include "support/diagnostic.h"

namespace verilane::frontend {

/// Where an `always_comb` block leaves a variable unassigned, slang feeds the variable back into its own
/// multiplexers. This makes each such loop the latch that a simulator shows, with a warning.
void restore_latches(Netlist& netlist, SourceMap& source_map, std::vector<Diagnostic>& warnings);

}  // namespace verilane::frontend
