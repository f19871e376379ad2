#include "workflows/session/state_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/diagnostic.h"

namespace verilane {

StateMap::StateMap(const Graph& source, const Graph& compiled, const std::vector<std::string>& kept,
                   Stepper& stepper, uint64_t lanes)
    : stepper_(stepper), lanes_(lanes), first_memory_(source.registers.size()) {
  for (const Register& reg : source.registers) variables_.push_back({reg.name, reg.width});
  for (const Memory& memory : source.memories)
    variables_.push_back({memory.name, memory.width, memory.depth});

  std::map<std::string_view, Variable*> named;
  for (Variable& variable : variables_) named[variable.name] = &variable;
  for (uint32_t i = 0; i < compiled.registers.size(); ++i) {
    for (const Origin& origin : compiled.registers[i].all_origins()) {
      Variable& variable = *named.at(origin.name);
      variable.words.resize(variable.depth);
      variable.words[origin.word] = {i, origin.width, origin.first, origin.step};
    }
  }
  for (uint32_t i = 0; i < compiled.memories.size(); ++i) {
    const Memory& memory = compiled.memories[i];
    Variable& variable = *named.at(memory.name);
    variable.memory = i;
    variable.is_fixed = variable.words.empty() && memory.writes.empty() && memory.undefined.is_zero() &&
                        std::ranges::count(kept, memory.name) == 0;
  }

  std::vector<StateName> names;
  for (size_t i = 0; i < variables_.size(); ++i) {
    const Variable& variable = variables_[i];
    const uint32_t page = names.emplace_back(StateName{variable.name, variable.width, variable.depth}).page();
    for (uint64_t first = 0; first < variable.depth; first += page)
      pieces_.push_back({i, static_cast<uint32_t>(first), std::min<uint32_t>(page, variable.depth - first)});
  }
  layout_ = SnapshotLayout(std::move(names));
}

size_t StateMap::find(std::string_view register_name) const {
  return std::ranges::find(variables_, register_name, &Variable::name) - variables_.begin();
}

void StateMap::read(const StateSpan& span, LaneRange lanes, LaneTarget target) const {
  const Variable& variable = variables_[span.variable];
  if (variable.words.empty())
    return stepper_.read(MemoryPart{variable.memory, span.first, span.words}, lanes, target);
  for (uint32_t i = 0; i < span.words; ++i)
    stepper_.read(variable.words[span.first + i], lanes, target + i * element_bytes(variable.width));
}

void StateMap::write(const StateSpan& span, LaneSource source) const {
  const Variable& variable = variables_[span.variable];
  if (variable.words.empty())
    return stepper_.write(MemoryPart{variable.memory, span.first, span.words}, source);
  for (uint32_t i = 0; i < span.words; ++i)
    stepper_.write(variable.words[span.first + i], source + i * element_bytes(variable.width));
}

LaneStates StateMap::take(LaneRange lanes) const {
  LaneStates states{.layout = layout_.digest, .lanes = lanes.count, .names = layout_.names};
  for (const StateSpan& span : pieces_) states.pieces.push_back(take(span, lanes));
  return states;
}

std::vector<std::string> StateMap::check(const LaneStates& states) const {
  if (states.pieces.size() != pieces_.size())
    throw input_error("snapshot-mismatch", "", "the snapshot is of a design with other registers or memories",
                      "use the design, the parameters and the clocks that it was taken with");
  std::vector<std::string> changed;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const size_t size = states.pieces[i].size();
    if (size != bytes_of(pieces_[i]) && size != bytes_of(pieces_[i]) * lanes_)
      throw input_error("snapshot-mismatch", "",
                        fmt::format("the snapshot has {} lanes that differ, and the simulator has {}",
                                    states.lanes, lanes_),
                        "take a snapshot of one lane");
    const Variable& variable = variables_[pieces_[i].variable];
    if (variable.is_fixed && states.pieces[i] != take(pieces_[i], {0, 1})) changed.push_back(variable.name);
  }
  return changed;
}

void StateMap::restore(const LaneStates& states) const {
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const size_t size = bytes_of(pieces_[i]);
    if (!is_fixed(pieces_[i].variable))
      write(pieces_[i], {states.pieces[i].data(), states.pieces[i].size() == size ? 0 : size});
  }
}

size_t StateMap::bytes_of(const StateSpan& span) const {
  return span.words * element_bytes(variables_[span.variable].width);
}

ByteBuffer StateMap::take(const StateSpan& span, LaneRange lanes) const {
  const Variable& variable = variables_[span.variable];
  if (variable.words.empty() && stepper_.is_shared({variable.memory, span.first, span.words}))
    lanes.count = 1;
  const auto size = static_cast<std::ptrdiff_t>(bytes_of(span));
  ByteBuffer piece(lanes.count * size);
  read(span, lanes, {piece.data(), bytes_of(span)});
  if (std::equal(piece.begin() + size, piece.end(), piece.begin()))
    return {piece.begin(), piece.begin() + size};
  return piece;
}

}  // namespace verilane
