// A lane's coverage: counting the changes of watched bits, and adding all its counters to those of the job.
#pragma once
#include "codegen/passes/sequence/bodies.h"

namespace verilane::program {

class Tallies {
 public:
  /// The stage's wishes must have counters.
  explicit Tallies(Stage& stage);

  /// Counts how the sample differs from the last.
  void count_changes(Writer& w);
  /// Hands in the counters, unless the lane has done so before.
  void hand_in(Writer& w);

 private:
  using Visit = std::function<void(Value counter, Value count)>;

  VariableId add_words(const std::string& name, uint32_t words);
  void write_carry(Writer& w);
  void each_counter(Writer& w, const Visit& visit) const;
  void write_hand_in(Writer& w);

  Stage& s_;
  const Counters& counters_;
  uint32_t words_ = 0;  ///< Of the sample.
  VariableId before_ = VariableId::None;
  std::vector<VariableId> planes_;       ///< Plane i has bit i of each watched bit's recent rises.
  VariableId rises_ = VariableId::None;  ///< The earlier ones, in a word for each bit.
  VariableId samples_ = s_.shop.variable("samples", 32);  ///< Since the planes were emptied.
  VariableId has_handed_in_ = s_.shop.variable("has_handed_in");
  RoutineId carry_ = RoutineId::None;
  RoutineId hand_in_ = RoutineId::None;
};

}  // namespace verilane::program
