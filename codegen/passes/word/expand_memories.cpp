#include "codegen/passes/word/expand_memories.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/array/families.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

/// Undefined words differ by copy under `--init random`, even if nothing writes them.
bool is_constant(const Memory& memory) { return memory.writes.empty() && memory.undefined.is_zero(); }

void add_registers(Graph& graph, Builder& builder, Memory& memory) {
  builder.set_location(memory.location);
  for (uint32_t i = 0; i < memory.depth; ++i) {
    graph.registers.push_back(
        {.name = fmt::format("{}[{}]", memory.name, memory.first_index + i),
         .width = memory.width,
         .initial = memory.initial.extract(uint64_t{i} * memory.width, memory.width),
         .undefined = memory.undefined.bit(i) ? Bits::ones(memory.width) : Bits(memory.width),
         .location = memory.location,
         .origins = {{memory.name, i, memory.width}},
         .scope = memory.scope});
    NodeId value = builder.state(graph.registers.size() - 1);
    for (const WritePort& port : memory.writes) {
      // The address joins the mask bit by bit, so that slicing shares one enable among the bits of a byte.
      const NodeId addressed = builder.equals(port.address, i);
      value = graph[port.mask].op == Op::Repeat
                  ? builder.mux(builder.binary(Op::And, addressed, graph[port.mask].operands[0]), port.data,
                                value)
                  : builder.blend(builder.binary(Op::And, builder.repeat(addressed, memory.width), port.mask),
                                  port.data, value);
    }
    graph.registers.back().next = value;
  }
  memory.writes.clear();
}

}  // namespace

Graph expand_memories(const Graph& graph, const std::vector<bool>& chosen) {
  if (std::ranges::count(chosen, true) == 0) return graph;
  Graph staged = graph;
  Builder builder(staged);
  std::vector<size_t> first_register(graph.memories.size());
  for (size_t i = 0; i < graph.memories.size(); ++i) {
    first_register[i] = staged.registers.size();
    if (chosen[i] && !is_constant(graph.memories[i])) add_registers(staged, builder, staged.memories[i]);
  }
  return rewrite(staged, Simplify::No, [&](Simplifier& to, NodeId old, const std::vector<NodeId>& operands) {
    const Node& node = staged[old];
    if (node.op != Op::MemRead || !chosen[node.param]) return NodeId::None;
    const Memory& memory = graph.memories[node.param];
    std::vector<NodeId> words;
    if (is_constant(memory)) words.push_back(to.constant(memory.initial));
    for (uint32_t i = 0; i < memory.depth && !is_constant(memory); ++i)
      words.push_back(to.state(first_register[node.param] + i));
    return to.window(to.concat(words), operands[0], memory.width, memory.width);
  });
}

std::vector<bool> copy_memories(const Graph& graph, const std::vector<std::string>& kept) {
  // Sliced, a port costs an instruction for each bit stored; as words, a few for each copy.
  constexpr size_t kMostBits = 2048;
  std::vector<bool> chosen(graph.memories.size());
  for (const Family& family : memory_families(graph))
    for (const auto& [i, copy] : family.members)
      chosen[i] = graph.memories[i].initial.width() <= kMostBits && !graph.memories[i].is_dumped &&
                  std::ranges::count(kept, graph.memories[i].name) == 0;
  return chosen;
}

std::vector<bool> small_memories(const Graph& graph, const std::vector<std::string>& kept) {
  // As gates, a port costs an instruction for each bit stored, or a fifth of one in a ROM. As words it
  // costs about as much as 500 instructions for each column.
  constexpr uint64_t kDeepestRam = 16;
  constexpr uint64_t kMostRamBits = 256;
  constexpr uint64_t kMostRomBits = 4096;
  std::vector<bool> chosen;
  for (const Memory& memory : graph.memories) {
    const uint64_t column_bits = uint64_t{memory.depth} * std::min(memory.width, 32U);
    const bool small = memory.writes.empty() ? column_bits <= kMostRomBits
                                             : memory.depth <= kDeepestRam || column_bits <= kMostRamBits;
    chosen.push_back(small && !memory.is_dumped && std::ranges::count(kept, memory.name) == 0);
  }
  return chosen;
}

}  // namespace verilane
