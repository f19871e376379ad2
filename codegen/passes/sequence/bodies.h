// The actors' own code. One that waits or recurses is cut into *pieces*, each of which says which comes next.
// Lanes that have come to the same piece run it together.
#pragma once
#include "codegen/passes/sequence/later.h"
#include "codegen/passes/sequence/processes.h"

namespace verilane::program {

/// What all parts of a sequence share.
struct Stage {
  Stage(Sequence& sequence, Workshop& workshop, const Survey& found, const Unfolded& routines,
        const Wishes& wanted);

  /// Returns the answer.
  Value ask(Writer& w, lockstep::Question question, std::vector<Value> operands);
  void end_lane(Writer& w, vl::End end, Value location, uint32_t runaway = 0) const;
  void finish(Writer& w, Location location) const;
  /// Ends the lane once a variable has counted too many.
  void count_round(Writer& w, VariableId counter, Runaway runaway,
                   const std::function<Value()>& culprit) const;
  [[nodiscard]] bool may_stall(uint32_t actor) const;
  /// Advances a stream, and gives 64 bits from it.
  static Value next_word(Writer& w, Value stream);

  Workshop& shop;
  const Survey& survey;
  const Unfolded& unfolded;
  const Wishes& wishes;
  std::vector<lockstep::Question>& questions;

  VariableId now = shop.variable("now", 64);
  VariableId random_seed = shop.variable("random_seed", 32);
  VariableId is_decided = shop.variable("is_decided");
  VariableId has_ended = shop.variable("has_ended");
  VariableId ending = shop.variable("ending", 32);  ///< A vl::End.
  VariableId finish_location = shop.variable("finish_location", 32);
  VariableId has_finished_again = shop.variable("has_finished_again");
  VariableId is_quitting = shop.variable("is_quitting");
  VariableId has_violations = shop.variable("has_violations");
  VariableId storing_logic = shop.variable("storing_logic", 32);  ///< Its location, plus 1.
  VariableId has_postponed = shop.variable("has_postponed");
  VariableId postponed = shop.variable("postponed", shop.tables.list_of(Type::bits(32)));  ///< Actors.
  VariableId passes = shop.variable("passes", 32);
  /// The outermost loop that has gone round since the limit came near: its depth, inverted, and its location.
  VariableId suspect = shop.variable("suspect", 64);

  /// A lane may *stall* before a long piece, in the middle of a round, until others come to it too.
  VariableId is_stalled = shop.variable("is_stalled");
  VariableId is_released = shop.variable("is_released");
  VariableId patience = shop.variable("patience", 32);  ///< What is left of it, in passes of a loop.

  Changes changes{shop, survey};
  Processes processes{shop, survey, changes, now};
  bool has_stalls = false;
  /// For a block whose x is followed: which bits of each variable it has stored.
  std::map<std::pair<uint32_t, VariableId>, VariableId> stored;
  std::map<VariableId, VariableId> samples;  ///< What each held as this time step began.
  std::optional<LaterStores> later;          ///< Made once all listeners are known.
};

class Bodies {
 public:
  explicit Bodies(Stage& stage);
  ~Bodies();

  /// Writes what a clocked process does after its wait, or one run of an actor that never waits.
  void write_once(Writer& w, uint32_t actor);
  /// A routine that takes a process that is no clocked one to its next wait. Ask for each before the
  /// scheduler is written.
  RoutineId runner(uint32_t actor);
  /// Puts a root at its first instruction or, if it begins by waiting, at that wait.
  void start(Writer& w, uint32_t actor);
  /// Whether it is then still to run, in its turn at time 0.
  [[nodiscard]] bool has_turn_at_start(uint32_t actor);
  /// Once all promises are kept.
  void number_pieces();

 private:
  class Body;
  class Pieces;

  Pieces& pieces_of(uint32_t actor);
  void write_runner(Writer& w, uint32_t actor);
  void end_program_block(Writer& w, uint32_t actor);
  void forget_violations(Writer& w, uint32_t actor);

  Stage& s_;
  std::map<uint32_t, std::unique_ptr<Pieces>> pieces_;
  std::map<uint32_t, RoutineId> runners_;
  std::map<RoutineId, RoutineId> subroutines_;
  std::map<ScopeId, VariableId> running_initials_;
  VariableId running_programs_ = VariableId::None;
};

}  // namespace verilane::program
