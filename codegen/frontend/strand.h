#pragma once
#include <span>

#include "codegen/ir/builder.h"

namespace verilane::frontend {

/// One bit of a node or, with no node, the constant `offset`.
struct Strand {
  NodeId node = NodeId::None;
  uint32_t offset = 0;

  [[nodiscard]] bool is_constant() const { return node == NodeId::None; }
  bool operator==(const Strand&) const = default;
};

/// The word made of these bits, lowest first, with one operand for each run of constants, of neighbouring
/// bits or of one repeated bit. No bits at all give a single 0.
NodeId bundle(Builder& builder, std::span<const Strand> strands);

}  // namespace verilane::frontend
