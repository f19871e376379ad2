// Questions about a circuit, each put to the method that can answer it best.
#pragma once
#include "codegen/ir/solver/formula.h"

namespace verilane::solver {

/// A *demand* is a list of literals that must all be true, with the values that have been decided so far.
/// Each question may throw TooHard.
class Search {
 public:
  Search(const Circuit& circuit, vl::RandomStream& random) : circuit_(circuit), random_(random) {}

  /// 0, 1 or kOpen, of a constant or an Input.
  [[nodiscard]] uint8_t value_of(Literal literal) const;
  /// Gives an Input the value that makes its literal true, or opens it again.
  void decide(Literal literal) { slot(literal) = (literal & 1) ^ 1; }
  void reopen(Literal literal) { slot(literal) = kOpen; }

  [[nodiscard]] bool is_possible(const Word& demand);
  /// The fraction of the values of these Inputs that some solution has. Empty if they cannot be counted.
  [[nodiscard]] std::optional<long double> share(const Word& demand, const Word& inputs);
  /// Decides these Inputs, uniformly among the values that some solution has if they can be counted. Returns
  /// whether there are any.
  bool draw(const Word& demand, const Word& inputs);

 private:
  struct Question;

  uint8_t& slot(Literal literal);
  Question pose(const Word& demand, const Word& inputs);
  bool guess(Question& question);

  const Circuit& circuit_;
  vl::RandomStream& random_;
  Values values_ = {0};
  std::vector<uint32_t> moved_;  ///< All zeros between questions.
};

}  // namespace verilane::solver
