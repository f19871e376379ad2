#pragma once
#include "sim/results/row_visitor.h"

namespace verilane {

/// Follows a memory from outside a kernel, by recording its write ports. That works on every back end, and
/// costs nothing in proportion to the memory's size.
class MemoryShadow {
 public:
  /// Adds the ports of a memory of this lowered graph to its outputs.
  MemoryShadow(Graph& graph, size_t memory);

  [[nodiscard]] const Memory& memory() const { return memory_; }
  [[nodiscard]] Bits word(uint64_t address) const {
    return contents.extract(address * memory_.width, memory_.width);
  }
  /// Makes one cycle's writes.
  void apply(const Row& row);

  Bits contents;

 private:
  Memory memory_;
  size_t first_output_;
};

}  // namespace verilane
