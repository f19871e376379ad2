#pragma once
#include <optional>

#include "codegen/ir/graph/builder.h"

namespace verilane {

/// How uniform random bits become a bounded or weighted value, both on the host and as logic in a kernel.
struct RandomShape {
  static constexpr uint32_t kPrecision = 16;  ///< Probabilities are exact to 2^-16.

  Bits low;                        ///< Values run from `low` to `low + span`, wrapping at the port's width.
  Bits span;                       ///< All ones for an unbounded input.
  std::optional<uint32_t> weight;  ///< If set, each bit is instead 1 with probability weight / 2^16.

  [[nodiscard]] static RandomShape uniform(uint32_t width) { return {Bits(width), Bits::ones(width)}; }

  [[nodiscard]] uint32_t raw_width() const;
  [[nodiscard]] Bits apply(const Bits& raw) const;
  NodeId apply(Builder& builder, NodeId raw) const;

  bool operator==(const RandomShape&) const = default;
};

}  // namespace verilane
