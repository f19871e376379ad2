// The order of the passes, from a netlist to the graph from which kernels are made.
#pragma once
#include <functional>

#include "codegen/ir/graph/clocking.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {

/// Runs passes: verifies what each leaves, times it, and keeps its remarks.
class PassLog {
 public:
  struct Entry {
    std::string pass;
    double seconds = 0;
    size_t nodes = 0;
  };

  Graph run(const std::string& pass, const std::function<Graph()>& transform);

  std::vector<Entry> entries;
  std::function<void(const std::string& pass, const Graph&)> after_each;
};

/// Changes a graph whose clocks are lowered. It still has its statements, and all registers and memories in
/// the netlist's order.
using Alteration = std::function<void(Graph&)>;

/// The next-state logic of the netlist's outputs. The interpreter runs this, and all kernels start from it.
[[nodiscard]] Graph to_cycle_graph(const Graph& netlist, const Clocking& clocking, PassLog& log,
                                   const Alteration& alter = {});

/// Folds a cycle graph for kernels that run one stimulus. The memories named in `kept` stay memories, since
/// a run may fill them.
[[nodiscard]] Graph to_array_graph(const Graph& cycle_graph, const std::vector<std::string>& kept,
                                   PassLog& log, Unobserved unobserved = Unobserved::Drop);

/// Simplifies a cycle graph for batch kernels, likewise.
[[nodiscard]] Graph to_batch_graph(const Graph& cycle_graph, const std::vector<std::string>& kept,
                                   PassLog& log, Unobserved unobserved = Unobserved::Drop);

}  // namespace verilane
