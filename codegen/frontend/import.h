#pragma once
#include "codegen/frontend/netlist.h"
#include "codegen/frontend/outline.h"
#include "codegen/frontend/source_map.h"
#include "codegen/ir/graph.h"
#include "support/diagnostic.h"

namespace verilane::frontend {

/// Turns Yosys's netlist into a sound word graph, simplifying nothing, and adds to `warnings`.
[[nodiscard]] Graph import_netlist(Netlist netlist, const Outline& outline,
                                   std::span<const std::string> forcible_nets, SourceMap& source_map,
                                   std::vector<Diagnostic>& warnings);

}  // namespace verilane::frontend
