// How far x and z reach in four states, and so which rails each variable needs.
#pragma once
#include "codegen/passes/plain/companions.h"
#include "codegen/passes/plain/four_state.h"

namespace verilane::program {

inline constexpr Roles kKnown = 1;
inline constexpr Roles kLow = 2;
inline constexpr Roles kFloating = 4;
/// From here up, each role has one bit of the number of every unknown bit's origin.
inline constexpr Roles kFirstTag = 8;

/// Whether the type is Bits, or has any among its elements or fields.
[[nodiscard]] bool holds_bits(const Program& program, Type type);

/// The values of an Index or SignedIndex for which it lies wholly inside the place that it selects from.
struct IndexRange {
  int64_t first = 0;
  int64_t last = 0;
  bool is_aligned = false;  ///< With any other, it lies wholly outside.
  bool can_miss = false;    ///< Its operand is wide enough to have another.
};
[[nodiscard]] IndexRange range_of_index(const Routine& routine, const Instruction& step);

class Reach {
 public:
  /// Needs a program with no nets and no forces.
  Reach(const Program& program, const FourStateOptions& options);

  /// Whether a value may have a bit that is x or z.
  [[nodiscard]] bool is_unknown(size_t routine, Value value) const {
    return is_unknown_[node(routine, value)];
  }
  /// Whether it may have a z that something tells from x.
  [[nodiscard]] bool floats(size_t routine, Value value) const { return floats_[node(routine, value)]; }
  /// Whether a Load may find x or z in it.
  [[nodiscard]] bool is_unknown(VariableId variable) const { return is_unknown_[index_of(variable)]; }
  /// Without the tags.
  [[nodiscard]] const std::vector<Roles>& rails() const { return rails_; }
  /// Whether it is an Assign of one whole variable to another, and in no cycle of logic.
  [[nodiscard]] bool is_copy(size_t routine) const { return is_copy_[routine]; }

 private:
  class Finder;

  [[nodiscard]] uint32_t node(size_t routine, Value value) const {
    return starts_[routine] + index_of(value);
  }

  std::vector<uint32_t> starts_;  ///< Nodes are the variables, and then each routine's values from its start.
  std::vector<uint8_t> is_unknown_;
  std::vector<uint8_t> floats_;
  std::vector<Roles> rails_;
  std::vector<bool> is_copy_;
};

}  // namespace verilane::program
