// The two methods that find values for a conjunction of gates.
#pragma once
#include <optional>

#include "codegen/ir/solver/circuit.h"
#include "runtime/random.h"

namespace verilane::solver {

/// Part of a circuit, numbered on its own.
struct Formula {
  std::vector<Gate> gates;
  Word roots;  ///< All must be true.
  bool operator==(const Formula&) const = default;
};

/// For each gate, 0, 1 or kOpen. Only those of Inputs count.
using Values = std::vector<uint8_t>;
inline constexpr uint8_t kOpen = 2;

/// An ordered binary decision diagram (Bryant, 1986). It counts solutions, and so draws them uniformly.
class Diagram {
 public:
  struct Branch {
    uint32_t level = UINT32_MAX;
    uint32_t low = 0;
    uint32_t high = 0;
    bool operator==(const Branch&) const = default;
  };

  /// Empty if it would be too large.
  [[nodiscard]] static std::optional<Diagram> of(const Formula& formula);
  /// Which values of the shown Inputs agree with a solution that has the given ones. Likewise.
  [[nodiscard]] std::optional<Diagram> projected(const Values& given,
                                                 const std::vector<bool>& is_shown) const;
  /// The fraction of the open Inputs' values that are solutions.
  [[nodiscard]] long double share(const Values& given) const { return shares(given)[root_]; }
  /// Returns whether there is a solution. The Inputs that make no difference to it stay open.
  bool draw(Values& values, vl::RandomStream& random) const;
  [[nodiscard]] size_t size() const { return branches_.size(); }

 private:
  class Maker;

  [[nodiscard]] std::vector<long double> shares(const Values& given) const;

  std::vector<uint32_t> inputs_;  ///< The gate at each level.
  std::vector<Branch> branches_;  ///< False, true, and then each after its two children.
  uint32_t root_ = 0;
};

/// Gives values to the open Inputs by clause learning (Eén and Sörensson, 2003), from a random start. Returns
/// whether there are any, or throws TooHard.
bool satisfy(const Formula& formula, Values& values, vl::RandomStream& random);

}  // namespace verilane::solver
