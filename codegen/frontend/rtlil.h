#pragma once
#include "codegen/frontend/netlist.h"
#include "codegen/frontend/source_map.h"

namespace verilane::frontend {

/// Reads the top module of Yosys's RTLIL text, which is a quarter the size of its JSON. The text must
/// outlive the result. Refuses wires and arrays past the graph's limits.
[[nodiscard]] Netlist parse_rtlil(std::string_view text, SourceMap& source_map);

}  // namespace verilane::frontend
