#include "codegen/ir/graph/interpreter.h"

#include <algorithm>

#include "codegen/ir/graph/evaluate.h"
#include "support/diagnostic.h"

namespace verilane {

Interpreter::Interpreter(const Graph& graph, uint64_t* image)
    : graph_(graph), layout_(graph), values_(graph.nodes.size()), image_(image) {
  if (!graph.clocks_lowered) throw internal_error("the interpreter needs lowered clocks");
}

Interpreter::Interpreter(const Graph& graph, const StateValues& state) : Interpreter(graph, nullptr) {
  own_image_ = layout_.image(graph, state);
  image_ = own_image_.data();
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
      case Op::State:
        values_[i] = from_storage(image_ + layout_.registers[node.param], node.width, node.copies);
        break;
      case Op::MemRead: {
        const std::span<const uint64_t> word = word_at(node.param, *operands[0]);
        values_[i] = word.empty() ? Bits(node.width) : Bits::from_words(node.width, word);
        break;
      }
      default: values_[i] = evaluate(graph_, node, operands);
    }
  }
}

void Interpreter::commit() {
  for (size_t i = 0; i < graph_.registers.size(); ++i) {
    const Register& reg = graph_.registers[i];
    const Bits& next = values_[index_of(reg.next)];
    if (reg.copies == 1) {
      std::ranges::copy(next.words(), image_ + layout_.registers[i]);
      continue;
    }
    Bits all(size_t{reg.width} * reg.copies);
    for (size_t offset = 0; offset < all.width(); offset += next.width()) all.insert(offset, next);
    std::ranges::copy(to_storage(all, reg.copies), image_ + layout_.registers[i]);
  }
  for (size_t i = 0; i < graph_.memories.size(); ++i) {
    for (const WritePort& port : graph_.memories[i].writes) {
      const std::span<uint64_t> word = word_at(i, values_[index_of(port.address)]);
      const std::span<const uint64_t> data = values_[index_of(port.data)].words();
      const std::span<const uint64_t> mask = values_[index_of(port.mask)].words();
      for (size_t k = 0; k < word.size(); ++k) word[k] ^= (word[k] ^ data[k]) & mask[k];
    }
  }
}

std::span<uint64_t> Interpreter::word_at(size_t memory, const Bits& address) const {
  const size_t size = words_for(graph_.memories[memory].width);
  if (address.saturated() >= graph_.memories[memory].depth) return {};
  return {image_ + layout_.memories[memory] + address.saturated() * size, size};
}

}  // namespace verilane
