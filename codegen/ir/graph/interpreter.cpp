#include "codegen/ir/graph/interpreter.h"

#include "codegen/ir/graph/evaluate.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

/// Past the depth, the offset is past the contents, where reads give zero and writes are dropped.
uint64_t word_offset(const Memory& memory, const Bits& address) {
  return std::min<uint64_t>(address.saturated(), memory.depth) * memory.width;
}

}  // namespace

StateValues StateValues::initial(const Graph& graph) {
  StateValues state;
  for (const Register& reg : graph.registers) state.registers.push_back(reg.initial);
  for (const Memory& memory : graph.memories) state.memories.push_back(memory.initial);
  return state;
}

Interpreter::Interpreter(const Graph& graph, StateValues state)
    : graph_(graph), values_(graph.nodes.size()), state_(std::move(state)) {
  if (!graph.clocks_lowered) throw internal_error("the interpreter needs lowered clocks");
}

std::vector<Bits> Interpreter::step(const std::vector<Bits>& inputs) {
  settle(inputs);
  commit();
  std::vector<Bits> outputs;
  outputs.reserve(graph_.outputs.size());
  for (const Signal& output : graph_.outputs) outputs.push_back(values_[index_of(output.value)]);
  return outputs;
}

void Interpreter::settle(const std::vector<Bits>& inputs) {
  std::vector<const Bits*> operands;
  for (size_t i = 0; i < graph_.nodes.size(); ++i) {
    const Node& node = graph_.nodes[i];
    operands.clear();
    for (const NodeId operand : node.operands) operands.push_back(&values_[index_of(operand)]);
    switch (node.op) {
      case Op::Input: values_[i] = inputs[node.param]; break;
      case Op::State: values_[i] = state_.registers[node.param]; break;
      case Op::MemRead:
        values_[i] = state_.memories[node.param].extract(
            word_offset(graph_.memories[node.param], *operands[0]), node.width);
        break;
      default: values_[i] = evaluate(graph_, node, operands);
    }
  }
}

void Interpreter::commit() {
  for (size_t i = 0; i < state_.registers.size(); ++i) {
    const Register& reg = graph_.registers[i];
    const Bits& next = values_[index_of(reg.next)];
    for (size_t offset = 0; offset < state_.registers[i].width(); offset += next.width())
      state_.registers[i].insert(offset, next);
  }
  for (size_t i = 0; i < state_.memories.size(); ++i) {
    const Memory& memory = graph_.memories[i];
    for (const WritePort& port : memory.writes) {
      const uint64_t offset = word_offset(memory, values_[index_of(port.address)]);
      const Bits& mask = values_[index_of(port.mask)];
      const Bits kept = state_.memories[i].extract(offset, memory.width) & ~mask;
      state_.memories[i].insert(offset, kept | (values_[index_of(port.data)] & mask));
    }
  }
}

}  // namespace verilane
