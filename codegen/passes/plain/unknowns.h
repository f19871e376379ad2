// Where x and z can arrive, and where something looks at them.
//
// In two states both are 0. But a value or variable of Bits can have *masks* beside it that mark those bits.
// A mask passes through whatever only moves bits about. It is kept only where it can be other than 0 and
// also reaches a code that asks for it, so that most designs have none but the constants of their casez.
#pragma once
#include <span>
#include <vector>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// A set of masks.
using Masks = uint8_t;
inline constexpr Masks kX = 1;
inline constexpr Masks kZ = 2;
/// An x that stands in the expression itself, or in a table that it reads. Once assigned, x is a plain 0.
inline constexpr Masks kLiteralX = 4;
/// A z that has not been through a net. In hardware, a net that nothing drives is a plain 0.
inline constexpr Masks kLiteralZ = 8;

[[nodiscard]] constexpr bool sees_unknowns(Code code) { return code >= Code::Same && code <= Code::Known; }

/// The operands whose bits the instruction moves into its result, and whose masks it moves alike.
[[nodiscard]] std::span<const Value> moved_operands(const Instruction& instruction);

/// From one node to another.
using Flow = std::pair<uint32_t, uint32_t>;

/// Passes each node's masks along the flows, as far as `limits` lets them in.
void spread(std::vector<Masks>& masks, std::span<const Flow> flows, const std::vector<Masks>& limits);

class Unknowns {
 public:
  /// Needs a program with no nets and no forces.
  explicit Unknowns(const Program& program);

  /// The masks that can be other than 0.
  [[nodiscard]] Masks possible(VariableId variable) const { return possible_[index_of(variable)]; }
  [[nodiscard]] Masks possible(size_t routine, Value value) const { return possible_[node(routine, value)]; }
  /// Those of them that are needed.
  [[nodiscard]] Masks kept(VariableId variable) const { return kept_[index_of(variable)]; }
  [[nodiscard]] Masks kept(size_t routine, Value value) const { return kept_[node(routine, value)]; }
  /// The masks that a code which sees x and z asks of its operand. At most one is for x, and one for z.
  [[nodiscard]] Masks asked(size_t routine, const Instruction& instruction, size_t operand) const;

 private:
  [[nodiscard]] uint32_t node(size_t routine, Value value) const {
    return starts_[routine] + index_of(value);
  }
  void add_flows(const Program& program, size_t index, std::vector<Flow>& flows);

  Reading reading_;
  std::vector<uint32_t> starts_;  ///< Nodes are the variables, and then each routine's values from its start.
  std::vector<Masks> possible_;
  std::vector<Masks> kept_;
  std::vector<bool> is_tested_for_z_;
};

}  // namespace verilane::program
