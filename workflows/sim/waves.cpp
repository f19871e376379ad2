#include "workflows/sim/waves.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/portable.h"

namespace verilane {

using program::Scope;
using program::ScopeId;
using program::Shape;
using program::VariableId;

namespace {

uint64_t words_in(const program::Program& program, program::ShapeId id) {
  const uint32_t whole = program[id].width;
  while (program[id].kind == Shape::Kind::UnpackedArray) id = program[id].element;
  return whole / program[id].width;
}

/// From the top down, without the scopes that have no name.
std::vector<ScopeId> named_scopes(const program::Program& program, ScopeId id) {
  std::vector<ScopeId> path;
  for (; id != ScopeId::None; id = program[id].parent)
    if (!program[id].name.empty()) path.push_back(id);
  std::ranges::reverse(path);
  return path;
}

void enter_scope(WaveFile& file, const Scope& scope) {
  std::string name = wave_identifier(scope.name);
  for (const int64_t index : scope.indices) name += fmt::format("[{}]", index);
  const bool is_block = scope.kind == Scope::Kind::Generate || scope.kind == Scope::Kind::Block;
  file.enter(is_block                                ? WaveScope::Block
             : scope.kind == Scope::Kind::Subroutine ? WaveScope::Task
                                                     : WaveScope::Module,
             name);
}

bool can_show(const program::Variable& variable) {
  return variable.lifetime == program::Lifetime::Static && !variable.is_hidden() && variable.type.is_bits() &&
         variable.shape != program::ShapeId::None;
}

}  // namespace

Waves::Waves(const program::Program& program, const program::FourStates& states,
             program::Simulation& simulation, WaveFile& file)
    : program_(program), states_(states), simulation_(simulation), file_(file) {}

void Waves::add_scope(ScopeId root, uint64_t depth, bool with_memories) {
  std::vector<uint64_t> levels(program_.scopes.size());  // 0 outside the root.
  for (size_t i = 0; i < levels.size(); ++i) {
    const Scope& scope = program_.scopes[i];
    if (root == ScopeId::None ? scope.parent == ScopeId::None : i == index_of(root))
      levels[i] = 1;
    else if (scope.parent != ScopeId::None && levels[index_of(scope.parent)] != 0)
      levels[i] = levels[index_of(scope.parent)] + (scope.kind == Scope::Kind::Instance ? 1 : 0);
  }
  for (uint32_t i = 0; i < program_.variables.size(); ++i) {
    const program::Variable& variable = program_.variables[i];
    if (!can_show(variable)) continue;
    const uint64_t level = levels[index_of(variable.scope)];
    if (level != 0 && (depth == 0 || level <= depth) &&
        (with_memories || program_[variable.shape].kind != Shape::Kind::UnpackedArray))
      add_variable(VariableId{i});
  }
}

void Waves::add_variable(VariableId id) {
  if (!can_show(program_[id])) return;
  if (words_in(program_, program_[id].shape) > kMostWords) return left_out_.push_back(id);
  traces_.try_emplace(id);
  simulation_.watch(id);
  const auto rails = states_.rails.find(id);
  if (rails == states_.rails.end()) return;
  for (const VariableId rail : {rails->second.known, rails->second.low, rails->second.floating}) {
    if (rail == VariableId::None) continue;
    owners_[rail] = id;
    simulation_.watch(rail);
  }
}

program::Constant Waves::read(const program::Extent& extent) const {
  const Bits value = simulation_.read(extent);
  const auto found = states_.rails.find(extent.variable);
  if (found == states_.rails.end()) return {value, Bits(value.width()), Bits(value.width())};
  const auto of = [&](VariableId rail) {
    return rail == VariableId::None ? Bits(value.width())
                                    : simulation_.read({rail, extent.first, extent.end});
  };
  const Bits z = of(found->second.floating);
  return {value, ~(value | of(found->second.known) | of(found->second.low) | z), z};
}

void Waves::declare(VariableId id, program::ShapeId shape_id, const std::string& name, uint32_t first) {
  const Shape& shape = program_[shape_id];
  if (shape.kind == Shape::Kind::UnpackedArray) {
    const uint32_t stride = program_[shape.element].width;
    for (uint32_t i = 0; i < shape.width / stride; ++i)
      declare(id, shape.element, fmt::format("{}[{}]", name, int64_t{std::min(shape.left, shape.right)} + i),
              first + i * stride);
    return;
  }
  using Kind = WaveVariable::Kind;
  const Trace& trace =
      traces_[id].emplace_back(program::Extent{id, first, first + shape.width}, shape.kind, declared_++);
  if (shape.kind == Shape::Kind::Real) return file_.declare({trace.id, Kind::Real, 64, name});
  if (shape.kind == Shape::Kind::Event) return file_.declare({trace.id, Kind::Event, 1, name});
  std::string range = shape.width > 1 ? fmt::format(" [{}:0]", shape.width - 1) : "";
  if (shape.kind == Shape::Kind::PackedArray && program_[shape.element].width == 1)
    range = fmt::format(" [{}:{}]", shape.left, shape.right);
  file_.declare(
      {trace.id, program_[id].net == program::Net::None ? Kind::Reg : Kind::Wire, shape.width, name + range});
}

void Waves::begin() {
  has_begun_ = true;
  file_.begin(program_.precision);
  std::map<std::vector<ScopeId>, std::vector<VariableId>> by_scope = {};
  for (const auto& [id, traces] : traces_) by_scope[named_scopes(program_, program_[id].scope)].push_back(id);
  std::span<const ScopeId> open;
  const auto enter = [&](std::span<const ScopeId> path) {
    const auto [closed, opened] = std::ranges::mismatch(open, path);
    for (auto level = closed; level != open.end(); ++level) file_.leave();
    for (auto level = opened; level != path.end(); ++level) enter_scope(file_, program_[*level]);
    open = path;
  };
  for (const auto& [path, variables] : by_scope) {
    enter(path);
    for (const VariableId id : variables)
      declare(id, program_[id].shape, wave_identifier(program_[id].name), 0);
  }
  enter({});
  file_.end_declarations();
  put_all("dumpvars");
}

void Waves::put_time() {
  if (shown_time_ == simulation_.now()) return;
  shown_time_ = simulation_.now();
  file_.advance(*shown_time_);
}

void Waves::put_value(const Trace& trace) {
  const auto& [value, x, z] = trace.shown;
  const auto digit = [&shown = trace.shown](size_t bit) {
    return shown.x.bit(bit) ? 'x' : shown.z.bit(bit) ? 'z' : shown.value.bit(bit) ? '1' : '0';
  };
  if (trace.kind == Shape::Kind::Real) {
    const auto single = std::bit_cast<float>(static_cast<uint32_t>(value.low_word()));
    return file_.put_real(trace.id, value.width() == 32 ? single : vl::real_of(value.low_word()));
  }
  if (trace.kind == Shape::Kind::Event) return file_.put(trace.id, "1");
  // A leading x or z would fill the bits above it.
  const size_t shown = (x | z).is_zero() ? std::max<size_t>(value.significant_bits(), 1) : value.width();
  digits_.clear();
  for (size_t bit = shown; bit-- > 0;) digits_ += digit(bit);
  file_.put(trace.id, digits_);
}

void Waves::put_change(Trace& trace) {
  program::Constant value = read(trace.extent);
  if (value == trace.shown && trace.kind != Shape::Kind::Event) return;
  trace.shown = std::move(value);
  put_time();
  put_value(trace);
}

void Waves::put_all(std::string_view keyword) {
  put_time();
  file_.mark(keyword);
  for (auto& [id, traces] : traces_) {
    for (Trace& trace : traces) {
      trace.shown = read(trace.extent);
      if (trace.kind == Shape::Kind::Event) continue;
      if (keyword != "dumpoff")
        put_value(trace);
      else if (trace.kind == Shape::Kind::Real)
        file_.put_real(trace.id, NAN);
      else
        file_.put(trace.id, "x");
    }
  }
  file_.mark("end");
}

void Waves::act(program::DumpAction action) {
  if (action == program::DumpAction::On || action == program::DumpAction::Off)
    is_on_ = action == program::DumpAction::On;
  if (action == program::DumpAction::All) wants_all_ = true;
  if (action == program::DumpAction::Flush) file_.flush();
}

void Waves::end_step(std::span<const program::Extent> changed) {
  if (!has_begun_) begin();
  if (is_on_ != was_on_) {
    put_all(is_on_ ? "dumpon" : "dumpoff");
  } else if (is_on_) {
    for (const program::Extent& extent : changed) {
      const auto owner = owners_.find(extent.variable);
      const auto found = traces_.find(owner != owners_.end() ? owner->second : extent.variable);
      if (found == traces_.end()) continue;
      std::vector<Trace>& traces = found->second;
      const uint32_t stride = traces[0].extent.end;
      for (size_t i = extent.first / stride; i < traces.size() && traces[i].extent.first < extent.end; ++i)
        put_change(traces[i]);
    }
    if (wants_all_) put_all("dumpall");
  }
  was_on_ = is_on_;
  wants_all_ = false;
}

void Waves::finish() {
  std::vector<program::Extent> all;
  for (const auto& [id, traces] : traces_)
    if (program_[program_[id].shape].kind != Shape::Kind::Event) all.push_back(whole_extent(program_, id));
  end_step(all);
  put_time();
  file_.finish();
}

}  // namespace verilane
