#include "codegen/passes/batch/read_enables.h"

namespace verilane::batch {

ReadEnables::ReadEnables(const Graph& graph, Gates& gates, Slicer& slicer)
    : graph_(graph),
      gates_(gates),
      slicer_(slicer),
      is_root_(graph.nodes.size()),
      reads_memory_(graph.nodes.size()),
      readers_(graph.nodes.size()) {
  for_each_root(graph, [&](NodeId root) { is_root_[index_of(root)] = true; });
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    reads_memory_[i] = graph.nodes[i].op == Op::MemRead;
    for (const NodeId operand : graph.nodes[i].operands) {
      if (!reads_memory_[index_of(operand)]) continue;
      reads_memory_[i] = true;
      readers_[index_of(operand)].push_back(NodeId{i});
    }
  }
}

Wire ReadEnables::of(NodeId read) {
  std::unordered_map<NodeId, Wire> known;
  return matters(read, known);
}

Wire ReadEnables::matters(NodeId id, std::unordered_map<NodeId, Wire>& known) {
  // Each node followed costs gates in every cycle.
  constexpr size_t kMostNodes = 128;
  if (const auto found = known.find(id); found != known.end()) return found->second;
  if (is_root_[index_of(id)] || known.size() >= kMostNodes) return kHigh;
  known[id] = kHigh;
  Wire any = kLow;
  for (const NodeId reader : readers_[index_of(id)]) {
    const Node& node = graph_[reader];
    Wire seen = matters(reader, known);
    if (node.op == Op::Mux && !reads_memory_[index_of(node.operands[0])] &&
        node.operands[1] != node.operands[2])
      seen = gates_.both(seen, slicer_(node.operands[0])[0].invert_if(node.operands[2] == id));
    any = gates_.either(any, seen);
    if (any == kHigh) break;
  }
  return known[id] = any;
}

}  // namespace verilane::batch
