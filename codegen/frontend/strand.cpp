#include "codegen/frontend/strand.h"

namespace verilane::frontend {
namespace {

/// How many strands from the first on are of the same node, each `step` bits above the last.
uint32_t run_length(std::span<const Strand> strands, uint32_t step) {
  const Strand first = strands[0];
  uint32_t length = 1;
  while (length < strands.size() && strands[length].node == first.node &&
         (first.is_constant() || strands[length].offset == first.offset + length * step))
    ++length;
  return length;
}

NodeId first_run(Builder& builder, std::span<const Strand> strands) {
  const Strand first = strands[0];
  const uint32_t length = run_length(strands, 1);
  if (first.is_constant()) {
    Bits value(length);
    for (uint32_t i = 0; i < length; ++i) value.set_bit(i, strands[i].offset != 0);
    return builder.constant(value);
  }
  const NodeId part = builder.extract(first.node, first.offset, length);
  return length > 1 ? part : builder.repeat(part, run_length(strands, 0));
}

}  // namespace

NodeId bundle(Builder& builder, std::span<const Strand> strands) {
  if (strands.empty()) return builder.constant(1, 0);
  std::vector<NodeId> parts;
  for (; !strands.empty(); strands = strands.subspan(builder.width(parts.back())))
    parts.push_back(first_run(builder, strands));
  return builder.concat(std::move(parts));
}

}  // namespace verilane::frontend
