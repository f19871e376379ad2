// slang misreads some selects from signed values, and the netlist cannot be mended without its syntax.
#pragma once
#include <optional>
#include <string>

#include "codegen/frontend/syntax_tree.h"

namespace verilane::frontend {

struct MisreadSelect {
  std::string variable;
  std::string problem;
  std::string help;
  std::string module;
};

/// Looks at one expression and its operands. It passes over a select whose misreading changes no value.
[[nodiscard]] std::optional<MisreadSelect> find_misread_select(const SyntaxTree& tree,
                                                               const Item& expression);

}  // namespace verilane::frontend
