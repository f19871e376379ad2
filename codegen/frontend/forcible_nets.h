#pragma once
#include "codegen/frontend/netlist.h"

namespace verilane::frontend {

/// Puts a multiplexer between each named net and its driver, as codegen/ir/forcing.h describes. Only Yosys's
/// netlist still says who reads which name: in the graph, equal logic and aliases are one node.
/// Returns the text of the new inputs' names, which must outlive the netlist.
[[nodiscard]] std::deque<std::string> make_forcible(Netlist& netlist, std::span<const std::string> nets);

}  // namespace verilane::frontend
