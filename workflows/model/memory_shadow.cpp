#include "workflows/model/memory_shadow.h"

namespace verilane {

MemoryShadow::MemoryShadow(Graph& graph, size_t memory)
    : memory_(graph.memories[memory]), first_output_(graph.outputs.size()) {
  for (const WritePort& port : memory_.writes)
    for (const NodeId part : {port.mask, port.address, port.data})
      graph.outputs.push_back({"$write." + memory_.name, graph[part].width, false, part});
}

void MemoryShadow::apply(const Row& row) {
  for (size_t at = first_output_; at < first_output_ + 3 * memory_.writes.size(); at += 3) {
    const Bits mask = row.value(at);
    if (mask.is_zero()) continue;
    const uint64_t address = row.value(at + 1).saturated();
    if (address < memory_.depth)
      contents.insert(address * memory_.width, (row.value(at + 2) & mask) | (word(address) & ~mask));
  }
}

}  // namespace verilane
