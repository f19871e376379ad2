#include "codegen/ir/graph/evaluate.h"

#include "support/diagnostic.h"

namespace verilane {
namespace {

Bits evaluate_copy(const Node& node, std::span<const Bits* const> operands) {
  const Bits& a = *operands[0];
  const Bits& b = *operands[operands.size() > 1 ? 1 : 0];
  switch (node.op) {
    case Op::Not: return ~a;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a.divide(b).first;
    case Op::Rem: return a.divide(b).second;
    case Op::Eq: return Bits(1, a == b ? 1 : 0);
    case Op::Less: return Bits(1, a < b ? 1 : 0);
    case Op::ReduceOr: return Bits(1, a.is_zero() ? 0 : 1);
    case Op::ReduceXor: return Bits(1, a.count_ones());
    case Op::Mux: return a.bit(0) ? b : *operands[2];
    case Op::Window: return a.extract(std::min<uint64_t>(b.saturated(), a.width()) * node.param, node.width);
    case Op::Extract: return a.extract(node.param, node.width);
    case Op::Repeat: return a.bit(0) ? Bits::ones(node.width) : Bits(node.width);
    case Op::Shl: {
      Bits result(node.width);
      result.insert(b.saturated(), a);
      return result;
    }
    case Op::Concat: {
      Bits result(node.width);
      size_t offset = 0;
      for (const Bits* part : operands) {
        result.insert(offset, *part);
        offset += part->width();
      }
      return result;
    }
    default: throw internal_error("cannot evaluate " + std::string(op_name(node.op)));
  }
}

Bits evaluate_copies(const Graph& graph, const Node& node, std::span<const Bits* const> operands) {
  Bits result(size_t{node.width} * node.copies);
  std::vector<Bits> words(operands.size());
  std::vector<const Bits*> pointers(operands.begin(), operands.end());
  for (size_t copy = 0; copy < node.copies; ++copy) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const Node& operand = graph[node.operands[i]];
      if (operand.copies == 1) continue;
      words[i] = operands[i]->extract(copy * operand.width, operand.width);
      pointers[i] = &words[i];
    }
    result.insert(copy * node.width, evaluate_copy(node, pointers));
  }
  return result;
}

}  // namespace

Bits evaluate(const Graph& graph, const Node& node, std::span<const Bits* const> operands) {
  const size_t width = node.width;
  switch (node.op) {
    case Op::Const: return graph.constants[node.param];
    case Op::Spread:
    case Op::Pack: return *operands[0];
    case Op::Pick:
      return operands[0]->extract(std::min<uint64_t>(operands[1]->saturated(), UINT32_MAX) * width, width);
    case Op::Gather: {
      Bits result(width * node.copies);
      for (size_t copy = 0; copy < node.copies; ++copy)
        result.insert(copy * width, operands[0]->extract(graph.copy_maps[node.param][copy] * width, width));
      return result;
    }
    default: return node.copies == 1 ? evaluate_copy(node, operands) : evaluate_copies(graph, node, operands);
  }
}

}  // namespace verilane
