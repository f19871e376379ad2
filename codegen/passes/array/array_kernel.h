// From a specialised graph to the plan of an array kernel.
#pragma once
#include "codegen/passes/array/carry_save.h"

namespace verilane {

/// Runs the time passes, schedules the graph and places its values. Call it on a large stack.
[[nodiscard]] ArrayPlan plan_array_kernel(Graph graph, const Target& target, Remarks& remarks);

/// The order of a kernel's work, before its values have homes.
struct ArraySchedule {
  Graph graph;
  TimeFacts facts;
  std::vector<Work> setup;
  std::vector<Work> cycle;
  std::vector<Work> at_stop;  ///< What only the outputs with that effect need.
  std::vector<Work> commit;
  std::optional<IndependentCopies> copies;
  std::optional<StreamPlan> stream;  ///< Set along with `copies`.
};

/// Gives each value a home and each piece of work a method, cuts the cycle into functions, and shapes a GPU's
/// blocks.
[[nodiscard]] ArrayPlan place_values(ArraySchedule schedule, const Target& target);

/// Orders the steps of a GPU's cycle in phases, with no barriers but those between them, and sizes its block.
/// If they will be one function, some arrays move from the scratch memory to the threads' registers.
[[nodiscard]] std::vector<Step> share_among_threads(ArrayPlan& plan, std::vector<Step> steps,
                                                    bool is_one_function);

/// Finds or adds a table of a plan, and returns its number.
using AddTable = std::function<uint32_t(bool is_wide, std::vector<uint64_t> elements)>;

/// The cheaper way to do a gather.
[[nodiscard]] Step choose_gather(const Graph& graph, NodeId id, const Target& target,
                                 const AddTable& add_table);

}  // namespace verilane
