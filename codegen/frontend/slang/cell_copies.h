#pragma once
#include "codegen/frontend/slang/cell_instances.h"
#include "codegen/frontend/slang/cell_pattern.h"
#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {

/// A port of a model that has another signal on it in each copy.
struct VaryingPort {
  size_t position = 0;  ///< Among the connections, as they are written.
  const ast::PortSymbol* port = nullptr;
};

[[nodiscard]] std::vector<VaryingPort> varying_ports(const ast::InstanceSymbol& model);

/// Since `start`, the program must have got just the model's members and its other ports.
void lower_cell_copies(Design& design, const ast::InstanceSymbol& model,
                       const std::vector<VaryingPort>& ports, CellPattern::Mark start,
                       const CellCopies::mapped_type& copies);

}  // namespace verilane::lowering
