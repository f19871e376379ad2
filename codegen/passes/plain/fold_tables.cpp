// The front end writes a primitive's table for two states and four alike. Once x is settled, much of that
// code is constant, and without it a flip-flop is one that the later passes know.
#include <algorithm>
#include <utility>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

class Folder {
 public:
  /// `zeros` are the variables that are always 0.
  Folder(Tables& tables, const std::vector<bool>& zeros) : tables_(tables), zeros_(zeros) {}

  void fold(size_t routine) {
    Rewriter::rewrite(tables_, routine, [&](Rewriter& b, const Instruction& instruction, Value) {
      return step(b, instruction);
    });
    drop_unused(tables_.program().routines[routine].code, [](Code code) {
      return is_pure(code) || is_place(code) || is_trigger(code) || code == Code::Load;
    });
  }

 private:
  /// An If, Block or Loop around the instruction in hand.
  struct Construct {
    bool is_kept = true;
    bool is_dead = false;  ///< Nothing in this part of it runs.
    bool is_reached = true;
  };

  static std::optional<bool> level_of(const Builder& b, Value value) {
    const Constant* constant = b.constant_of(value);
    if (constant == nullptr || (!constant->value.is_zero() && !constant->value.is_ones()))
      return std::nullopt;
    return !constant->value.is_zero();
  }

  [[nodiscard]] bool is_dead() const { return !open_.empty() && open_.back().is_dead; }
  [[nodiscard]] bool is_zero(const Routine& routine, Value place) const {
    return routine[place].code == Code::Variable && zeros_[routine[place].n];
  }

  Value step(Rewriter& b, const Instruction& instruction) {
    if (instruction.code >= Code::If && instruction.code <= Code::End)
      return follow_structure(b, instruction);
    if (is_dead()) return Value::None;
    std::vector<Value> operands = b.operands_now(instruction);
    if (instruction.code == Code::Load && is_zero(b.routine(), operands[0]))
      return b.constant(instruction.type.number, 0);
    if (instruction.code == Code::Wait)
      std::erase_if(operands, [&](Value trigger) {
        return b.routine()[trigger].code == Code::Rises &&
               is_zero(b.routine(), b.routine()[trigger].operands[0]);
      });
    const Value simpler = simplify(b, instruction, operands);
    return simpler != Value::None ? simpler : b.like(instruction, std::move(operands));
  }

  Value follow_structure(Rewriter& b, const Instruction& instruction) {
    if (instruction.code == Code::Else || instruction.code == Code::End) {
      Construct& construct = open_.back();
      const bool is_kept = construct.is_kept;
      if (!is_kept && construct.is_reached) construct.is_dead = !construct.is_dead;
      if (instruction.code == Code::End) open_.pop_back();
      return is_kept ? b.keep(instruction) : Value::None;
    }
    if (is_dead()) {
      open_.push_back({.is_kept = false, .is_dead = true, .is_reached = false});
      return Value::None;
    }
    const std::optional<bool> taken =
        instruction.code == Code::If ? level_of(b, b.now(instruction.operands[0])) : std::nullopt;
    open_.push_back({.is_kept = !taken, .is_dead = taken == false});
    return taken ? Value::None : b.keep(instruction);
  }

  static Value simplify(Builder& b, const Instruction& instruction, const std::vector<Value>& operands) {
    const Code code = instruction.code;
    if (code != Code::Not && code != Code::And && code != Code::Or && code != Code::Mux) return Value::None;
    const std::optional<bool> first = level_of(b, operands[0]);
    if (code == Code::Mux) return first ? operands[*first ? 1 : 2] : Value::None;
    if (code == Code::Not) {
      if (first) return b.constant(~b.constant_of(operands[0])->value);
      return b.routine()[operands[0]].code == Code::Not ? b.routine()[operands[0]].operands[0] : Value::None;
    }
    if (first) return operands[*first == (code == Code::Or) ? 0 : 1];
    const std::optional<bool> second = level_of(b, operands[1]);
    return second ? operands[*second == (code == Code::Or) ? 1 : 0] : Value::None;
  }

  Tables& tables_;
  const std::vector<bool>& zeros_;
  std::vector<Construct> open_;
};

/// The variable, if all that the routine does is to keep a level that is hidden in a primitive at 0.
std::optional<size_t> level_held_low(const Program& program, const Routine& routine) {
  if (routine.kind != Routine::Kind::Assign || routine.code.size() != 3 ||
      routine.code[2].code != Code::Store)
    return std::nullopt;
  const Instruction& place = routine[routine.code[2].operands[0]];
  const Instruction& value = routine[routine.code[2].operands[1]];
  if (place.code != Code::Variable || program.variables[place.n].name != "$level" ||
      value.code != Code::Const || !program.constants[value.n].value.is_zero())
    return std::nullopt;
  return place.n;
}

void append_routine(Routine& to, Routine& from) {
  const size_t first = to.code.size();
  for (Instruction& instruction : std::exchange(from.code, {})) {
    for (Value& operand : instruction.operands) operand = static_cast<Value>(first + index_of(operand));
    to.code.push_back(std::move(instruction));
  }
  std::ranges::copy(std::exchange(from.locals, {}), std::back_inserter(to.locals));
}

}  // namespace

void fold_tables(Tables& tables) {
  Program& program = tables.program();
  std::vector<bool> zeros(program.variables.size());
  Routine* start = nullptr;  // One process starts all primitives, since a kernel pays for each in every step.
  // A level's routine comes before those that read it.
  for (size_t i = 0; i < program.routines.size(); ++i) {
    if (!program.routines[i].is_primitive) continue;
    Folder(tables, zeros).fold(i);
    Routine& routine = program.routines[i];
    if (const std::optional<size_t> level = level_held_low(program, routine)) {
      zeros[*level] = true;
      routine.code = std::vector<Instruction>();
    }
    if (routine.kind == Routine::Kind::Initial && start != nullptr) append_routine(*start, routine);
    if (routine.kind == Routine::Kind::Initial && !routine.code.empty()) start = &routine;
    if (routine.code.empty()) routine.kind = Routine::Kind::Subroutine;
  }
}

}  // namespace verilane::program
