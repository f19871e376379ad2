#pragma once
#include <set>

#include "codegen/passes/process/draft.h"
#include "codegen/passes/process/survey.h"
#include "codegen/passes/process/to_graph.h"

namespace verilane::process {

/// What all the stages of to_graph work on.
class Setting {
 public:
  /// The graph must have all of its inputs.
  Setting(const program::Program& source, program::Surroundings& outside, Survey findings, Graph& target,
          std::vector<Diagnostic>& warnings);

  const program::Program& program;
  program::Surroundings& surroundings;
  Survey survey;
  Graph& graph;
  Draft draft;
  /// Constant memories that stand for `case` statements. Until memories are numbered, a MemRead has its
  /// variable's number, or one for its table that follows those.
  std::vector<Memory> tables;
  std::set<VariableId> forcible;

  /// The graph's scope for a variable, which is added if it is new.
  uint32_t scope_of(VariableId variable) { return scope_of(program[variable].scope); }
  Usage& usage(VariableId variable) { return survey.usages[index_of(variable)]; }
  /// Its `unknown` always has the variable's width.
  const program::StartingValue& start_of(VariableId variable);
  /// For each If, Else, Block and Loop, the position of its Else or End.
  const std::vector<uint32_t>& ends_of(const program::Routine& routine);

  [[nodiscard]] const std::string& where(Location location) const { return program.locations[location]; }
  /// Once for each place and message, however many instances there are.
  void warn(std::string name, Location location, std::string message, std::string help);
  /// Refuses what only the event simulator can do.
  [[noreturn]] void refuse(Location location, std::string_view what) const;
  /// Refuses a value that is wider than a node may be.
  void check_width(uint64_t width, Location location) const;

 private:
  uint32_t scope_of(program::ScopeId id);

  std::vector<Diagnostic>& warnings_;
  std::unordered_map<program::ScopeId, uint32_t> scopes_;
  std::set<std::string> said_;
  std::unordered_map<VariableId, program::StartingValue> starts_;
  std::vector<std::vector<uint32_t>> ends_;
};

}  // namespace verilane::process
