#pragma once
#include "codegen/passes/batch/circuit.h"

namespace verilane::batch {

/// A unit of a cycle's work. Values are numbered as in the mapped logic, whose first are the state planes.
struct Task {
  enum class Kind : uint8_t { Lut, Call, Commit };
  Kind kind = Kind::Lut;
  uint32_t index = 0;              ///< Of the lookup, the call or the state plane.
  std::vector<uint32_t> operands;  ///< Each once.
};

inline constexpr uint32_t kNoTask = UINT32_MAX;

/// A circuit after mapping, without the calls that nothing needs. Lookup i is task i.
struct TaskGraph {
  uint32_t planes = 0;
  LutNetwork logic;
  std::vector<Call<uint32_t>> calls;
  std::vector<Task> tasks;
  std::vector<uint32_t> producer;              ///< For each value; kNoTask for a state plane.
  std::vector<std::vector<uint32_t>> readers;  ///< For each value.

  [[nodiscard]] uint32_t value_of(const Task& lookup) const { return logic.inputs + lookup.index; }
  [[nodiscard]] std::vector<uint32_t> results_of(const Task& task) const;
};

/// A plane that keeps its value gets no commit. Call it on a large stack.
[[nodiscard]] TaskGraph map_circuit(const Circuit& circuit, Logic logic);

enum class Commits {
  AfterReaders,  ///< A state plane is mostly committed after its old value was last read, which spares a
                 ///< copy.
  ByRegister,    ///< A register's bits stay together, so that a GPU's warp can take them as one.
};

/// An order for the tasks that keeps few values alive. Calls with an effect keep their order.
/// Call it on a large stack.
[[nodiscard]] std::vector<uint32_t> order_tasks(const TaskGraph& graph, Commits commits);

}  // namespace verilane::batch
