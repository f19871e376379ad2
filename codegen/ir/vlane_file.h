// A `.vlane` file is the line `vlane VERSION CHECKSUM`, then a netlist's text form.
#pragma once
#include "codegen/ir/graph.h"

namespace verilane {

[[nodiscard]] std::string vlane_text(const Graph& netlist);

/// Throws the input error `bad-vlane` or `bad-graph`.
[[nodiscard]] Graph parse_vlane(std::string text, const std::string& file_name);

}  // namespace verilane
