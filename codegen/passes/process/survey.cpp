#include "codegen/passes/process/survey.h"

#include <algorithm>
#include <set>

namespace verilane::process {
namespace {

using namespace program;

void make_set(auto& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

void note_accesses(const Program& program, const Routine& routine, std::set<int64_t>& called,
                   Process& process) {
  const auto note = [&](Value place, std::initializer_list<std::vector<VariableId>*> lists) {
    const VariableId variable = extent_of(routine, place).variable;
    if (program[variable].lifetime != Lifetime::Static) return;
    for (std::vector<VariableId>* list : lists) list->push_back(variable);
  };
  for (const Instruction& instruction : routine.code) {
    const Code code = instruction.code;
    if (code == Code::Load || code == Code::Sampled) note(instruction.operands[0], {&process.loaded});
    if (code == Code::Store) note(instruction.operands[0], {&process.stored, &process.stored_at_once});
    if (code == Code::StoreLater) note(instruction.operands[0], {&process.stored});
    if (code != Code::Call) continue;
    for (const Value operand : instruction.operands)
      if (is_place(routine[operand].code))
        note(operand, {&process.loaded, &process.stored, &process.stored_at_once});
    if (called.insert(instruction.n).second)
      note_accesses(program, program.routines[instruction.n], called, process);
  }
}

/// The Wait on signals that an Always reaches before it has done anything.
const Instruction* head_of(const Routine& routine) {
  const auto wait = std::ranges::find_if_not(routine.code, [](const Instruction& instruction) {
    const Code code = instruction.code;
    return is_pure(code) || is_place(code) || (is_trigger(code) && code != Code::After) ||
           code == Code::Block || code == Code::Loop || code == Code::Declare;
  });
  // A variable that is declared outside the waiting loop would last from one activation to the next.
  const auto declared = std::ranges::find(routine.code.begin(), wait, Code::Declare, &Instruction::code);
  if (std::ranges::count(declared, wait, Code::Loop, &Instruction::code) != 0) return nullptr;
  return wait != routine.code.end() && wait->code == Code::Wait && !wait->operands.empty() ? &*wait : nullptr;
}

void read_triggers(const Program& program, Process& process) {
  const Routine& routine = *process.routine;
  const auto is_event = [&](const Extent& extent) {
    const ShapeId shape = program[extent.variable].shape;
    return shape != ShapeId::None && program[shape].kind == Shape::Kind::Event;
  };
  const auto extent_at = [&](Value trigger) { return extent_of(routine, routine[trigger].operands[0]); };
  const bool has_edges = std::ranges::any_of(process.head->operands, [&](Value trigger) {
    return routine[trigger].code != Code::Changes || is_event(extent_at(trigger));
  });
  for (const Value trigger : process.head->operands) {
    Extent extent = extent_at(trigger);
    if (is_event(extent)) extent.end = 1;  // It counts, so its lowest bit changes each time.
    if (!has_edges) {
      process.sensitivity.push_back(extent);
    } else if (extent.end - extent.first > kWidestTrigger || !program[extent.variable].type.is_bits()) {
      process.head = nullptr;  // Which refuses the Wait.
      return;
    }
    const std::vector<Value>& places = routine[trigger].operands;
    const VariableId twin = places.size() > 1 ? extent_of(routine, places[1]).variable : VariableId::None;
    for (uint32_t bit = extent.first; has_edges && bit < extent.end; ++bit)
      for (const bool rises : {true, false})
        if (const Edge edge = {extent.variable, bit, rises, twin};
            routine[trigger].code != (rises ? Code::Falls : Code::Rises) &&
            std::ranges::count(process.edges, edge) == 0)
          process.edges.push_back(edge);
  }
}

/// The outermost elements, unless those are arrays too long to be read as one word.
uint32_t word_width(const Program& program, const Variable& variable) {
  constexpr uint32_t kWidestRow = 4096;
  const auto is_array = [&](ShapeId shape) { return program[shape].kind == Shape::Kind::UnpackedArray; };
  if (variable.shape == ShapeId::None || !is_array(variable.shape)) return 0;
  ShapeId word = program[variable.shape].element;
  while (is_array(word) && program[word].width > kWidestRow) word = program[word].element;
  return program[word].width;
}

}  // namespace

Survey survey_of(const Program& program) {
  Survey survey;
  survey.processes.reserve(program.routines.size());
  for (const Variable& variable : program.variables) {
    const bool is_static = variable.lifetime == Lifetime::Static;
    const bool is_local = is_static && subroutine_of(program, variable.scope) != ScopeId::None;
    survey.usages.push_back(
        {.is_local = is_local,
         .is_scratch = is_local && variable.initial == ConstantId::None,
         .word = is_static && variable.net == Net::None ? word_width(program, variable) : 0});
  }
  const auto usage = [&](VariableId variable) -> Usage& { return survey.usages[index_of(variable)]; };
  for (const Port& port : program.ports) {
    usage(port.variable).is_input = port.direction == Port::Direction::Input;
    usage(port.variable).word = 0;
  }
  for (const Routine& routine : program.routines) {
    if (!routine.is_combinational() && routine.kind != Routine::Kind::Always) continue;
    Process& process = survey.processes.emplace_back(Process{&routine});
    if (routine.kind == Routine::Kind::Always) process.head = head_of(routine);
    if (process.head != nullptr) read_triggers(program, process);
    std::set<int64_t> called;
    note_accesses(program, routine, called, process);
    for (auto* list : {&process.stored, &process.stored_at_once, &process.loaded}) make_set(*list);

    for (const Edge& edge : process.edges)
      for (const VariableId variable : {edge.variable, edge.twin})
        if (variable != VariableId::None) usage(variable).word = 0;
    for (const VariableId variable : process.stored) {
      ++usage(variable).writers;
      if (process.edges.empty() || usage(variable).is_scratch) usage(variable).word = 0;
    }
    for (const VariableId variable : process.loaded)
      if (!std::ranges::binary_search(process.stored_at_once, variable)) usage(variable).is_scratch = false;
  }
  for (Usage& each : survey.usages) each.is_scratch &= each.writers > 1;
  return survey;
}

}  // namespace verilane::process
