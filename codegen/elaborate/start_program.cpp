#include "codegen/elaborate/start_program.h"

#include <algorithm>
#include <map>

#include "codegen/ir/program/builder.h"
#include "codegen/ir/program/points.h"

namespace verilane::program {
namespace {

bool starts_design(const Routine& routine) {
  return routine.kind == Routine::Kind::Initializer || routine.kind == Routine::Kind::Initial;
}

bool runs_routine(Code code) { return code == Code::Call || code == Code::Spawn || code == Code::Postpone; }
bool changes_place(Code code) { return (code >= Code::Store && code <= Code::Resize) || runs_routine(code); }

/// What some routines touch, with all that they call. A place that is passed on is both read and written.
struct Footprint {
  std::set<size_t> routines;
  std::set<VariableId> read;
  std::set<VariableId> written;

  void add(const Program& program, size_t first) {
    for (std::vector<size_t> pending = {first}; !pending.empty();) {
      const size_t index = pending.back();
      pending.pop_back();
      if (!routines.insert(index).second) continue;
      const Routine& routine = program.routines[index];
      for (const Instruction& instruction : routine.code) {
        if (runs_routine(instruction.code)) pending.push_back(instruction.n);
        if (!is_place(instruction.code)) add_places(program, routine, instruction);
      }
    }
  }

 private:
  void add_places(const Program& program, const Routine& routine, const Instruction& instruction) {
    for (const Value operand : instruction.operands) {
      if (!is_place(routine[operand].code)) continue;
      const VariableId variable = extent_of(routine, operand).variable;
      if (program[variable].lifetime != Lifetime::Static) continue;
      if (changes_place(instruction.code)) written.insert(variable);
      if (!changes_place(instruction.code) || runs_routine(instruction.code)) read.insert(variable);
    }
  }
};

bool only_prints(const Program& program, const Footprint& process) {
  const auto judges = [](const Instruction& instruction) {
    return instruction.code >= Code::Report && instruction.code <= Code::Finish && !is_mark(instruction);
  };
  return std::ranges::all_of(process.written, [&](VariableId id) { return program[id].is_hidden(); }) &&
         std::ranges::none_of(process.routines, [&](size_t i) {
           return std::ranges::any_of(program.routines[i].code, judges);
         });
}

/// The combinational routines whose results `start` may read, with their callees. One that could be a latch
/// over a variable of `start` is left out: the inputs are not known yet, and must not open it.
std::set<size_t> logic_read_by(const Program& program, const Footprint& start) {
  if (start.read.empty()) return {};
  std::map<size_t, Footprint> footprints;
  std::multimap<VariableId, size_t> writers;
  for (size_t i = 0; i < program.routines.size(); ++i) {
    const Routine& routine = program.routines[i];
    if (!routine.is_combinational()) continue;
    Footprint own;
    own.add(program, i);
    if (routine.kind != Routine::Kind::Assign &&
        std::ranges::any_of(own.written, [&](VariableId id) { return start.written.contains(id); }))
      continue;
    for (const VariableId variable : own.written) writers.emplace(variable, i);
    footprints[i] = std::move(own);
  }
  std::set<size_t> logic;
  for (std::vector<VariableId> pending(start.read.begin(), start.read.end()); !pending.empty();) {
    const auto [first, end] = writers.equal_range(pending.back());
    pending.pop_back();
    for (auto writer = first; writer != end; writer = writers.erase(writer)) {
      if (logic.contains(writer->second)) continue;
      const Footprint& own = footprints[writer->second];
      logic.insert(own.routines.begin(), own.routines.end());
      pending.insert(pending.end(), own.read.begin(), own.read.end());
    }
  }
  return logic;
}

class RoutineCopier {
 public:
  RoutineCopier(Tables& tables, const Routine& source, Routine& copy)
      : source_(source), builder_(tables, copy) {}

  /// For a routine that starts the design.
  void copy_with_checked_waits(bool may_wait) {
    const bool loops = std::ranges::count(source_.code, Code::Loop, &Instruction::code) != 0;
    for (const Instruction& instruction : source_.code) {
      builder_.set_location(instruction.location);
      const bool stores_late = instruction.code == Code::StoreLater && instruction.operands.size() > 2 &&
                               !is_zero(instruction.operands[2]);
      if (stores_late || (instruction.code == Code::Wait && !waits_no_time(instruction))) {
        builder_.act(Code::Check, {builder_.constant(1, 0)}, static_cast<int64_t>(CheckKind::HandledAssert),
                     builder_.tables().text(may_wait ? StartProgram::kPrintsEarly : StartProgram::kWaits));
        if (is_delay(instruction) && !loops) {
          became_.push_back(builder_.wait({builder_.act(Code::After, {builder_.constant(64, 0)})}));
          continue;
        }
      }
      became_.push_back(copy(instruction));
    }
  }

  /// For logic, whose effects come in cycle 0, once it has its inputs.
  void copy_without_effects() {
    for (const Instruction& instruction : source_.code) {
      builder_.set_location(instruction.location);
      const bool is_effect = instruction.code >= Code::Print && instruction.code <= Code::Finish;
      became_.push_back(is_effect ? Value::None : copy(instruction));
    }
  }

 private:
  [[nodiscard]] bool is_delay(const Instruction& wait) const {
    return wait.operands.size() == 1 && source_[wait.operands[0]].code == Code::After;
  }

  [[nodiscard]] bool waits_no_time(const Instruction& wait) const {
    return is_delay(wait) && is_zero(source_[wait.operands[0]].operands[0]);
  }

  [[nodiscard]] bool is_zero(Value ticks) const {
    const Constant* delay = builder_.constant_of(became_[index_of(ticks)]);
    return delay != nullptr && delay->value.is_zero();
  }

  Value copy(const Instruction& instruction) {
    std::vector<Value> operands = instruction.operands;
    for (Value& operand : operands) operand = became_[index_of(operand)];
    return builder_.add(instruction.code, instruction.type, std::move(operands), instruction.n,
                        instruction.m);
  }

  const Routine& source_;
  Builder builder_;
  std::vector<Value> became_;
};

}  // namespace

StartProgram start_program(const Program& design) {
  Footprint start;
  Footprint acting;  // Those of them that do more than print.
  for (size_t i = 0; i < design.routines.size(); ++i) {
    if (!starts_design(design.routines[i])) continue;
    start.add(design, i);
    Footprint own;
    own.add(design, i);
    if (!only_prints(design, own)) acting.add(design, i);
  }
  if (start.routines.empty()) return {{.is_plain = true, .precision = design.precision}};
  const std::set<size_t> logic = logic_read_by(design, start);

  StartProgram result = {{.reading = design.reading,
                          .is_plain = true,
                          .precision = design.precision,
                          .scopes = design.scopes,
                          .ports = design.ports,
                          .variables = design.variables,
                          .aggregates = design.aggregates,
                          .shapes = design.shapes,
                          .constants = design.constants,
                          .texts = design.texts,
                          .locations = design.locations},
                         start.written};
  Tables tables(result.program);
  for (size_t i = 0; i < design.routines.size(); ++i) {
    const Routine& source = design.routines[i];
    Routine copy = {.kind = source.kind,
                    .scope = source.scope,
                    .is_reactive = source.is_reactive,
                    .locals = source.locals,
                    .parameters = source.parameters,
                    .result = source.result,
                    .location = source.location};
    if (start.routines.contains(i)) {
      RoutineCopier(tables, source, copy).copy_with_checked_waits(!acting.routines.contains(i));
    } else if (logic.contains(i)) {
      RoutineCopier(tables, source, copy).copy_without_effects();
    } else {
      copy.kind = Routine::Kind::Subroutine;
    }
    tables.add(std::move(copy));
  }
  return result;
}

}  // namespace verilane::program
