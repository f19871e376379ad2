#include "codegen/passes/process/setting.h"

#include <fmt/core.h>

#include "codegen/ir/graph/verify.h"

namespace verilane::process {

Setting::Setting(const program::Program& source, program::Surroundings& outside, Survey findings,
                 Graph& target, std::vector<Diagnostic>& warnings)
    : program(source),
      surroundings(outside),
      survey(std::move(findings)),
      graph(target),
      draft(target, source),
      warnings_(warnings),
      ends_(program.routines.size()) {}

const program::StartingValue& Setting::start_of(VariableId variable) {
  const auto [entry, is_new] = starts_.try_emplace(variable);
  program::StartingValue& start = entry->second;
  if (is_new) start = surroundings.starting_value(variable);
  if (start.unknown.width() == 0) start.unknown = Bits(start.value.width());
  return start;
}

const std::vector<uint32_t>& Setting::ends_of(const program::Routine& routine) {
  using program::Code;
  std::vector<uint32_t>& ends = ends_[&routine - program.routines.data()];
  if (!ends.empty()) return ends;
  ends.resize(routine.code.size());
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < routine.code.size(); ++i) {
    const Code code = routine.code[i].code;
    if (code == Code::Else || code == Code::End) {
      ends[open.back()] = i;
      open.pop_back();
    }
    if (code >= Code::If && code <= Code::Loop) open.push_back(i);
  }
  return ends;
}

uint32_t Setting::scope_of(program::ScopeId id) {
  if (id == program::ScopeId::None) return 0;
  const program::Scope& scope = program[id];
  if (scope.parent == program::ScopeId::None && scope.kind == program::Scope::Kind::Instance) return 0;
  if (const auto known = scopes_.find(id); known != scopes_.end()) return known->second;
  std::string name = scope.name;
  for (const int64_t index : scope.indices) name += fmt::format("[{}]", index);
  const uint32_t parent = scope_of(scope.parent);
  if (name.empty()) return scopes_[id] = parent;
  graph.scopes.push_back({std::move(name), parent, scope.module});
  return scopes_[id] = graph.scopes.size() - 1;
}

void Setting::warn(std::string name, Location location, std::string message, std::string help) {
  if (said_.insert(where(location) + message).second)
    warnings_.push_back(
        {Severity::Warning, std::move(name), where(location), std::move(message), "", std::move(help)});
}

void Setting::refuse(Location location, std::string_view what) const {
  throw input_error("not-hardware", where(location), fmt::format("{} cannot be part of a design", what),
                    "move it to an initial block, or run the source as a test bench with `verilane sim`");
}

void Setting::check_width(uint64_t width, Location location) const {
  if (width > kMaxValueBits)
    throw input_error("too-large", where(location),
                      fmt::format("a value has {} bits, but the limit is {}", width, kMaxValueBits));
}

}  // namespace verilane::process
