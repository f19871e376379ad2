#pragma once
#include "codegen/ir/graph.h"
#include "support/cache.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

struct Elaboration {
  /// Flat, with clocks not yet lowered and nothing simplified. Ports are in declaration order.
  Graph netlist;
  std::vector<Diagnostic> warnings;
  std::vector<SourceFile> files_read;
};

/// Elaborates a design with Yosys, or takes it from the cache if nothing that it read has changed.
/// Whatever cannot be simulated faithfully is an input error with its source line.
[[nodiscard]] Elaboration elaborate(const DesignSources& sources, const Cache& cache);

}  // namespace verilane
