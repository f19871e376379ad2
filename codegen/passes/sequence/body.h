// The parts of Bodies. body.cpp has the instructions, and pieces.cpp the cutting.
#pragma once
#include "codegen/passes/sequence/bodies.h"

namespace verilane::program {

/// One actor's pieces, and the calls between them.
class Bodies::Pieces {
 public:
  /// Where a piece begins: a routine and an index into its code. Past the code's end lie the Blocks'
  /// landings.
  using Label = std::pair<RoutineId, uint32_t>;
  static constexpr uint32_t kParked = UINT32_MAX;

  Pieces(Bodies& bodies, uint32_t actor);

  /// The number that the piece will have.
  Value number_of(Writer& w, Label label);
  Writer& open(Label label);
  /// `only` is where it leads, if it does nothing else.
  void close(std::optional<Label> only = std::nullopt);

  /// Runs pieces until the process is parked.
  void dispatch(Writer& w);
  void patch_numbers();

  /// A variable that lasts as long as a call of that routine does.
  VariableId add_to_frame(RoutineId routine, VariableId variable);
  VariableId return_address(RoutineId routine);
  /// What that routine has just returned.
  VariableId returned(RoutineId routine);

  const VariableId next;  ///< The piece that runs next.
  std::vector<VariableId> frame;
  std::unique_ptr<Body> body;  ///< That of the actor's own routine.
  /// The frames of recursive routines that a call has set aside, and how many there are.
  std::optional<Table> stack;
  VariableId depth = VariableId::None;
  RoutineId push = RoutineId::None;
  RoutineId pop = RoutineId::None;

 private:
  struct Use {
    RoutineId routine;
    Value constant;
    Label label;
  };
  void drop_unreached();
  void dispatch(Writer& w, uint32_t first, uint32_t end);
  void run_or_stall(Writer& w, RoutineId piece);
  [[nodiscard]] Label resolved(Label label) const;

  Stage& s_;
  uint32_t actor_;
  std::unique_ptr<Writer> current_;
  Label current_label_;
  std::vector<std::pair<Label, RoutineId>> order_;
  std::map<Label, Label> aliases_;
  std::set<RoutineId> emptied_;
  std::vector<Use> uses_;
  std::map<RoutineId, VariableId> return_addresses_;
  std::map<RoutineId, VariableId> returned_;
};

/// Copies one unfolded routine.
class Bodies::Body {
 public:
  /// With no pieces, all of it goes into one routine.
  Body(Bodies& bodies, uint32_t actor, RoutineId id, Pieces* pieces);

  void write_whole(Writer& w);
  void write_pieces();
  /// The code up to its first Wait, and that Wait.
  void write_first_wait(Writer& w);
  /// Whether all that it does before its first Wait is to work out a constant delay.
  [[nodiscard]] bool begins_by_sleeping() const;

 private:
  using Label = Pieces::Label;

  // body.cpp
  [[nodiscard]] Writer& w() const { return *writer_; }
  Value use(Value old);
  std::vector<Value> use_all(const Instruction& step);
  void define(uint32_t at, Value value);
  [[nodiscard]] bool is_only_printed(uint32_t at) const;
  void write_plain(uint32_t at);
  Value write_instruction(const Instruction& step);
  void store(const Instruction& step);
  Value call(const Instruction& step);
  Value effect(const Instruction& step);
  Value ask(const Instruction& step, Type result);
  void spawn(const Instruction& step);
  void quit();
  [[nodiscard]] bool may_skip_on(uint32_t first, uint32_t end) const;
  [[nodiscard]] uint64_t passes_in(uint32_t first) const;
  void count_arm(uint32_t first);
  void count_pass(uint64_t weight, uint32_t depth, Location location);
  Value stream();

  // pieces.cpp
  void find_cuts();
  void note_use(Value value, uint32_t stretch);
  [[nodiscard]] bool cuts(const Instruction& step) const;
  [[nodiscard]] bool is_tracked(uint32_t at) const;
  void write_cut(uint32_t at);
  void write_end(uint32_t at);
  void write_return();
  void begin_piece(uint32_t at);
  void go_to(Label label);
  void go_back(uint32_t first, Location location);
  [[nodiscard]] std::optional<uint32_t> wait_after(uint32_t first, uint32_t most_work) const;
  void write_through_wait(uint32_t first, uint32_t wait_at);
  void park(uint32_t at);
  void wait(uint32_t at);
  void call_piece(uint32_t at);
  void enter_block(uint32_t at);
  void leave_block(uint32_t at);
  void leave_to(uint32_t target);

  Bodies& bodies_;
  Stage& s_;
  uint32_t actor_;
  RoutineId id_;
  Pieces* pieces_;
  const Routine routine_;  ///< A copy, since the program's routines move.
  const std::vector<uint32_t> closers_ = find_closers(routine_);
  std::vector<uint32_t> uses_;
  std::vector<Value> values_;

  Writer* writer_ = nullptr;
  Value way_out_ = Value::None;  ///< The Block around all that this writer has.
  std::vector<uint32_t> open_;   ///< The Ifs, Blocks and Loops around the instruction.

  std::vector<bool> is_cut_;         ///< For each If, Block and Loop.
  std::vector<uint32_t> stretches_;  ///< For each instruction. A value that passes to another one is kept.
  std::map<uint32_t, VariableId> kept_;
  uint32_t stretch_ = 0;
  size_t piece_start_ = 0;
  bool has_just_waited_ = false;
};

}  // namespace verilane::program
