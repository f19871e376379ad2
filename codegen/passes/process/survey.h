// What can be told of a program's processes and variables without running them.
#pragma once
#include "codegen/ir/program/program.h"

namespace verilane::process {

/// The widest value in which any change can clock a process: each of its bits has two edges.
inline constexpr uint32_t kWidestTrigger = 16;

struct Edge {
  program::VariableId variable = program::VariableId::None;
  uint32_t bit = 0;
  bool rises = true;
  /// In four states: the same bit of this variable makes the same edge, by going the other way.
  program::VariableId twin = program::VariableId::None;
  auto operator<=>(const Edge&) const = default;
};

struct Process {
  const program::Routine* routine = nullptr;
  const program::Instruction* head = nullptr;  ///< The Wait with which an Always begins, if it does.
  std::vector<Edge> edges;                     ///< None if it is combinational.
  std::vector<program::Extent> sensitivity;    ///< Its list, if that has no edges.
  /// These are sorted, and cover the routines that it calls.
  std::vector<program::VariableId> stored;
  std::vector<program::VariableId> stored_at_once;  ///< By blocking assignments.
  std::vector<program::VariableId> loaded;
};

struct Usage {
  uint32_t writers = 0;
  bool is_input = false;
  bool is_local = false;  ///< It is a static variable of a subroutine.
  /// A subroutine's variable that several processes store to, and nothing else sees. Each has its own.
  bool is_scratch = false;
  uint32_t word = 0;  ///< The width of its words if it is a memory, and otherwise 0.
};

struct Survey {
  std::vector<Process> processes;
  std::vector<Usage> usages;  ///< By variable. Every array that can be a memory is taken for one.
};

[[nodiscard]] Survey survey_of(const program::Program& program);

}  // namespace verilane::process
