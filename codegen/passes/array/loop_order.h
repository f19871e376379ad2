#pragma once
#include <map>

#include "codegen/ir/kernel/array.h"
#include "codegen/ir/kernel/target.h"
#include "codegen/passes/array/time_facts.h"

namespace verilane {

/// A graph in which no copy feeds another, split into a word-level part that runs ahead and copies that
/// follow it, each vector running many cycles in registers.
struct IndependentCopies {
  uint32_t copies = 0;
  std::vector<uint32_t> copy_registers;  ///< The array registers that change, counters included.
  std::vector<uint32_t> word_registers;  ///< The others that change.
  std::vector<NodeId> broadcasts;        ///< The changing words that copies read.
  std::map<NodeId, BankedWindow> windows;
};

/// Copies slice these themselves even where they are words, so that padding stays visibly constant.
[[nodiscard]] inline bool only_moves_bits(const Node& node) {
  return node.op == Op::Concat || node.op == Op::Repeat || node.op == Op::Extract;
}

/// Declines, with a remark, if anything is recorded, copies interact, or a changing word is over 64 bits.
[[nodiscard]] std::optional<IndependentCopies> separate_copies(const Graph& graph, const TimeFacts& facts,
                                                               const Target& target, Remarks& remarks);

}  // namespace verilane
