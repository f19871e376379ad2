#include "codegen/batch_pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/batch/live_state.h"
#include "codegen/passes/word/expand_memories.h"
#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"
#include "support/threads.h"

namespace verilane::batch {
namespace {

Remarks describe(const Graph& graph, const TaskGraph& tasks, const Plan& plan, const Kernel& kernel,
                 const Target& target) {
  Remarks remarks;
  const auto calls = [&](auto... kinds) {
    return std::ranges::count_if(tasks.calls,
                                 [&](const Call<uint32_t>& call) { return ((call.kind == kinds) || ...); });
  };
  remarks.push_back({"live-state", fmt::format("{} of {} register bits can change and are observed",
                                               tasks.planes - 1, StatePlanes::all_of(graph).bits.size())});
  for (const Memory& memory : graph.memories)
    remarks.push_back(
        {"memories", fmt::format("'{}' ({} x {}) stays words", memory.name, memory.depth, memory.width)});
  remarks.push_back(
      {"map",
       fmt::format("{} {}, {} memory ports, {} multipliers and dividers as words", tasks.logic.luts.size(),
                   target.logic == Logic::Lut3 ? "three-input lookups" : "two-input gates",
                   calls(CallKind::Read, CallKind::Write),
                   calls(CallKind::Multiply, CallKind::Divide, CallKind::Remainder))});
  remarks.push_back({"schedule", fmt::format("about {} instructions a cycle for each {} lanes, on {} planes",
                                             kernel.instructions, target.frame_lanes(), plan.slots)});
  if (target.isa == Isa::Cuda)
    remarks.push_back(
        {"warps", fmt::format("{} warps share a frame in {} phases; {} planes are in shared memory",
                              plan.warps, plan.phases.size(), kernel.shared_slots)});
  return remarks;
}

}  // namespace

Graph to_batch_graph(const Graph& cycle_graph, const std::vector<std::string>& kept, PassLog& log,
                     Unobserved unobserved) {
  Graph graph = log.run("simplify", [&] { return simplify(cycle_graph); });
  graph = log.run("expand-memories", [&] { return expand_memories(graph, small_memories(graph, kept)); });
  return log.run("prune-muxes", [&] { return sweep(prune_muxes(graph), unobserved); });
}

Plan plan_kernel(const TaskGraph& tasks, const Target& target) {
  if (target.isa != Isa::Cuda)
    return allocate_registers(tasks, order_tasks(tasks, Commits::AfterReaders), target);
  Plan plan = share_among_warps(tasks, order_tasks(tasks, Commits::ByRegister), target);
  pack_slots(plan, target);
  return plan;
}

Program compile_program(const Graph& graph, const RunShape& run, const Target& target,
                        std::string_view embedded_as) {
  Program program{.kernels = std::vector<Kernel>(run.kernels.size()),
                  .remarks = std::vector<Remarks>(run.kernels.size()),
                  .profiles = std::vector<KernelProfile>(run.kernels.size())};
  on_large_stack([&] {
    program.state = program.profiles[0].time("live-state", [&] {
      return run.keeps_all_state ? StatePlanes::all_of(graph) : find_live_state(graph, run, target);
    });
    for (size_t i = 0; i < run.kernels.size(); ++i) {
      KernelProfile& profile = program.profiles[i];
      const Circuit circuit = profile.time(
          "slice", [&] { return slice_circuit(graph, run, run.kernels[i], program.state, target); });
      const TaskGraph tasks = profile.time("map", [&] { return map_circuit(circuit, target.logic); });
      const Plan plan = profile.time("plan", [&] { return plan_kernel(tasks, target); });
      const std::string name = embedded_as.empty() ? "" : fmt::format("{}_kernel{}", embedded_as, i);
      program.kernels[i] =
          profile.time("emit", [&] { return emit_kernel(plan, graph, run, run.kernels[i], target, name); });
      profile.operations = count_operations(plan, graph);
      program.remarks[i] = describe(graph, tasks, plan, program.kernels[i], target);
    }
  });
  return program;
}

}  // namespace verilane::batch
