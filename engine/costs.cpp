#include "engine/costs.h"

#include <algorithm>
#include <bit>

#include "support/memory.h"

namespace verilane {
namespace {

/// The instructions for one copy of a node, when sliced.
double sliced_cost(const Graph& graph, const Node& node) {
  if (node.operands.empty()) return node.op == Op::State ? 2.0 * node.width : 0;
  const double operand_width = graph[node.operands[0]].width;
  const double width = node.width;
  switch (node.op) {
    case Op::MemRead: {
      const Memory& memory = graph.memories[node.param];
      return std::min(2000.0, width * memory.depth * (memory.writes.empty() ? 0.25 : 2));
    }
    case Op::Add:
    case Op::Sub: return 3 * width;
    case Op::Mul:
    case Op::Div:
    case Op::Rem: return std::min(2 * width * width, 150 * width);
    case Op::Shl:
    case Op::Window:
      if (graph.constant(node.operands[0]) != nullptr) return operand_width / 4;
      return operand_width +
             width * std::min<double>(graph[node.operands[1]].width, std::bit_width(node.width));
    case Op::Pick: return width * graph[node.operands[0]].copies;
    default: return works_per_copy(node.op) && node.op < Op::Extract ? std::max(width, operand_width) : 0;
  }
}

/// The instructions for a node when one stimulus runs alone.
double array_cost(const Graph& graph, const Node& node, const Target& target) {
  const double bits = static_cast<double>(node.width) * node.copies;
  const bool transposes =
      (node.op == Op::Spread && node.width > 1) || (node.op == Op::Pack && graph[node.operands[0]].width > 1);
  if (node.op == Op::Const) return 0;
  if (transposes) return bits;
  if (node.copies == 1 || node.op == Op::Gather) return 1 + bits / 64;
  return sliced_cost(graph, node) * static_cast<double>(ceil_div(node.copies, target.frame_lanes()));
}

}  // namespace

CycleCosts::CycleCosts(const Graph& array_graph, const Target& target) {
  for (const Node& node : array_graph.nodes) {
    const double sliced = sliced_cost(array_graph, node) * node.copies;
    batch += sliced;
    in_arrays += node.copies > 1 ? sliced : 0;
    array += array_cost(array_graph, node, target);
  }
  for (const Memory& memory : array_graph.memories)
    memory_bytes += memory.writes.empty() ? 0 : memory.initial.width() / 8;
}

KernelForm CycleCosts::faster_form(uint64_t lanes, const Target& target) const {
  // Batch kernels spell out every bit of every copy. Past this size their compile would outlast most runs,
  // and they might have more gates than are allowed.
  constexpr double kLargestBatch = 2e6;
  // A GPU runs at least this many frames side by side, but array kernels one lane at a time.
  constexpr uint64_t kParallelFrames = 32;
  // Each thread's frame takes a 32nd of this for every page written. A GPU checks its own memory.
  constexpr uint64_t kLargestFrame = uint64_t{8} << 30;
  if (target.isa != Isa::Cuda &&
      memory_bytes * target.frame_lanes() > std::min(kLargestFrame, memory_allowed() / 2))
    return KernelForm::Array;
  const uint64_t rounds =
      ceil_div(lanes, target.frame_lanes() * (target.isa == Isa::Cuda ? kParallelFrames : 1));
  const bool batch_wins = batch * static_cast<double>(rounds) < array * static_cast<double>(lanes);
  return lanes > 1 && batch_wins && batch < kLargestBatch ? KernelForm::Batch : KernelForm::Array;
}

}  // namespace verilane
