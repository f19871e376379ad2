#include "codegen/passes/plain/unknowns.h"

#include <algorithm>
#include <numeric>

namespace verilane::program {
namespace {

constexpr Masks kAllMasks = kX | kZ | kLiteralX | kLiteralZ;

Masks masks_of(const Constant& constant) {
  return (constant.x.width() > 0 ? kX | kLiteralX : 0) | (constant.z.width() > 0 ? kZ | kLiteralZ : 0);
}

Masks masks_held_by(const Variable& variable) {
  if (!variable.type.is_bits()) return 0;
  if (variable.net != Net::None) return kX | kZ;
  if (variable.is_hidden() && variable.initial != ConstantId::None)
    return kAllMasks;  // Until it is stored to.
  return variable.is_hidden() || variable.is_four_state ? kAllMasks & ~kLiteralX : 0;
}

}  // namespace

void spread(std::vector<Masks>& masks, std::span<const Flow> flows, const std::vector<Masks>& limits) {
  std::vector<uint32_t> pending;
  for (uint32_t node = 0; node < masks.size(); ++node) {
    masks[node] &= limits[node];
    if (masks[node] != 0) pending.push_back(node);
  }
  if (pending.empty()) return;

  std::vector<uint32_t> starts(masks.size() + 1);
  std::vector<uint32_t> targets(flows.size());
  for (const auto& [from, to] : flows) ++starts[from];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const auto& [from, to] : flows) targets[--starts[from]] = to;

  while (!pending.empty()) {
    const uint32_t from = pending.back();
    pending.pop_back();
    for (uint32_t edge = starts[from]; edge < starts[from + 1]; ++edge) {
      const uint32_t to = targets[edge];
      const Masks gained = masks[from] & limits[to] & ~masks[to];
      masks[to] |= gained;
      if (gained != 0) pending.push_back(to);
    }
  }
}

std::span<const Value> moved_operands(const Instruction& instruction) {
  const std::span<const Value> operands = instruction.operands;
  switch (instruction.code) {
    case Code::Mux: return operands.subspan(1);
    case Code::Concat: return operands;
    case Code::Extract:
    case Code::Extend:
    case Code::SignedExtend:
    case Code::Replicate:
    case Code::Reverse:
    case Code::Shl:
    case Code::Shr:
    case Code::SignedShr: return operands.first(1);
    default: return {};
  }
}

Unknowns::Unknowns(const Program& program) : reading_(program.reading) {
  size_t count = program.variables.size();
  for (const Routine& routine : program.routines) {
    starts_.push_back(count);
    count += routine.code.size();
  }
  possible_.resize(count);
  kept_.resize(count);
  is_tested_for_z_.resize(count);

  std::vector<Masks> limits(count, kAllMasks);
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    limits[i] = masks_held_by(variable);
    if (variable.initial != ConstantId::None) possible_[i] = masks_of(program[variable.initial]);
  }
  std::vector<Flow> flows;
  for (size_t i = 0; i < program.routines.size(); ++i) add_flows(program, i, flows);
  for (const auto& [from, to] : flows)
    if (to < program.variables.size()) limits[to] &= ~kLiteralX;
  spread(possible_, flows, limits);

  for (size_t r = 0; r < program.routines.size(); ++r) {
    const std::vector<Instruction>& code = program.routines[r].code;
    for (const Instruction& instruction : code)
      for (size_t i = 0; instruction.code == Code::Same && i < 2; ++i)
        if ((possible(r, instruction.operands[i]) & kLiteralZ) != 0)
          is_tested_for_z_[node(r, instruction.operands[1 - i])] = true;
    for (const Instruction& instruction : code)
      for (size_t i = 0; sees_unknowns(instruction.code) && i < instruction.operands.size(); ++i)
        kept_[node(r, instruction.operands[i])] |= asked(r, instruction, i);
  }
  for (auto& [from, to] : flows) std::swap(from, to);
  spread(kept_, flows, possible_);
}

void Unknowns::add_flows(const Program& program, size_t index, std::vector<Flow>& flows) {
  const Routine& routine = program.routines[index];
  const auto variable_at = [&](Value place) { return index_of(extent_of(routine, place).variable); };
  for (uint32_t i = 0; i < routine.code.size(); ++i) {
    const Instruction& instruction = routine.code[i];
    const std::vector<Value>& operands = instruction.operands;
    const uint32_t self = node(index, Value{i});
    for (const Value operand : moved_operands(instruction)) flows.emplace_back(node(index, operand), self);
    switch (instruction.code) {
      case Code::Const: possible_[self] = masks_of(program.constants[instruction.n]); break;
      case Code::Load:
      case Code::Sampled: flows.emplace_back(variable_at(operands[0]), self); break;
      case Code::Store:
        if (operands.size() > 2) possible_[variable_at(operands[0])] |= kZ;
        [[fallthrough]];
      case Code::StoreLater: flows.emplace_back(node(index, operands[1]), variable_at(operands[0])); break;
      case Code::Call:
      case Code::Spawn: {
        const Routine& callee = program.routines[instruction.n];
        if (instruction.type.is_bits()) flows.emplace_back(index_of(callee.result), self);
        for (size_t k = 0; k < operands.size(); ++k) {
          const bool is_reference = is_place(routine[operands[k]].code);
          flows.emplace_back(is_reference ? variable_at(operands[k]) : node(index, operands[k]),
                             index_of(callee.locals[k]));
          if (is_reference) flows.emplace_back(index_of(callee.locals[k]), variable_at(operands[k]));
        }
        break;
      }
      default: break;
    }
  }
}

Masks Unknowns::asked(size_t routine, const Instruction& instruction, size_t operand) const {
  const Masks subject = kLiteralX | (reading_ == Reading::Sim ? kZ : kLiteralZ);
  const bool is_pattern = operand == 1;
  switch (instruction.code) {
    case Code::Same: {
      // Where a `case` has an item for z, its other items must not take z for 0.
      const auto is_tested = [&](Value value) { return is_tested_for_z_[node(routine, value)]; };
      return std::ranges::any_of(instruction.operands, is_tested) ? kLiteralX | kZ : subject;
    }
    case Code::MatchZ: return is_pattern ? kLiteralX | kZ : subject;
    case Code::MatchX: return is_pattern ? kX | kZ : subject;
    case Code::MatchPattern: return is_pattern ? kX | kZ : 0;
    case Code::XBits: return kLiteralX;
    case Code::ZBits: return kZ;
    default: return 0;
  }
}

}  // namespace verilane::program
