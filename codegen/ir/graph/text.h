// The graph's text form, an item a line; docs/architecture.md gives the grammar.
#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

[[nodiscard]] std::string to_text(const Graph& graph);

/// Reads and verifies a graph. Throws the input error `bad-graph`, placed in `file_name`.
[[nodiscard]] Graph parse_graph(std::string_view text, const std::string& file_name = "graph");

}  // namespace verilane
