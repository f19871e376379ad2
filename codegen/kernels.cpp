#include "codegen/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codegen/emit/kernel_source.h"
#include "codegen/passes/array/array_kernel.h"
#include "codegen/passes/array/pack_picks.h"
#include "codegen/passes/batch/live_state.h"
#include "codegen/passes/batch/plan.h"
#include "codegen/passes/batch/word_plan.h"
#include "codegen/passes/word/specialise.h"
#include "codegen/pipeline.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"
#include "support/threads.h"

namespace verilane {
namespace {

template <class Stage>
auto timed(Kernel& kernel, const std::string& name, Stage stage) {
  const Stopwatch watch;
  auto result = stage();
  kernel.stages.push_back({name, watch.seconds()});
  return result;
}

template <class Plan>
void check_plan(const Plan& plan, const CompileOptions& options) {
  if (const auto defect = find_defect(plan)) throw internal_error("in a kernel's plan: " + *defect);
  if (options.on_plan) options.on_plan(to_text(plan));
}

OperationCounts by_line(const std::vector<double>& by_location, const Graph& graph) {
  OperationCounts counts;
  for (size_t i = 0; i < by_location.size(); ++i)
    if (by_location[i] > 0) counts[graph.locations[i]] += by_location[i];
  return counts;
}

/// A lookup counts once for each vector of its array, and any other node once for each word of its value.
OperationCounts count_operations(const ArrayPlan& plan) {
  std::vector<double> counts(plan.graph.locations.size());
  const auto add_logic = [&](const LutNetwork& logic, uint32_t copies, uint32_t cycles) {
    for (const Lut& lut : logic.luts)
      counts[lut.location] += static_cast<double>(ceil_div(copies, plan.target.vector_bits)) / cycles;
  };
  const VisitNode add_node = [&](NodeId id) {
    counts[plan.graph[id].location] +=
        static_cast<double>(storage_words(plan.graph[id].width, plan.graph[id].copies));
  };
  for (const std::vector<Step>& function : plan.cycle) {
    for (const Step& step : function) {
      if (const auto* loop = std::get_if<PlaneLoop>(&step)) {
        add_logic(loop->logic, loop->copies, 1);
      } else if (!std::holds_alternative<step::Pass>(step)) {
        for_each_node(
            step, plan.graph, [](NodeId) {}, add_node);
      }
    }
  }
  if (plan.stream)
    add_logic(plan.stream->many_cycles.logic, plan.launch.copies, plan.stream->many_cycles.cycles);
  return by_line(counts, plan.graph);
}

/// An instruction counts once, and a call as the instructions that it roughly takes.
OperationCounts count_operations(const batch::Plan& plan, const Graph& graph) {
  std::vector<double> counts(graph.locations.size());
  for (const batch::Phase& phase : plan.phases) {
    for (const batch::Piece& piece : phase) {
      if (const auto* call = std::get_if<batch::Call<uint32_t>>(&piece.work)) {
        counts[call->location] += batch::cost_of(*call);
      } else {
        for (const batch::Instruction& instruction : std::get<0>(piece.work))
          counts[instruction.location] += instruction.kind != batch::Instruction::Kind::Base ? 1 : 0;
      }
    }
  }
  return by_line(counts, graph);
}

Remarks describe(const Graph& graph, const batch::TaskGraph& tasks, const batch::Plan& plan) {
  using batch::CallKind;
  const Target& target = plan.target;
  Remarks remarks;
  const auto calls = [&](auto... kinds) {
    return std::ranges::count_if(
        tasks.calls, [&](const batch::Call<uint32_t>& call) { return ((call.kind == kinds) || ...); });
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
                                             plan.launch.instructions, target.frame_lanes(), plan.slots)});
  if (target.isa == Isa::Cuda)
    remarks.push_back(
        {"warps", fmt::format("{} warps share a frame in {} phases; {} planes are in shared memory",
                              plan.warps, plan.phases.size(), plan.shared_slots)});
  return remarks;
}

void add_plane_kernels(KernelSet& set, const Graph& graph, const Target& target,
                       const CompileOptions& options) {
  const RunShape& run = set.shape;
  set.kernels.resize(run.kernels.size());
  set.state = timed(set.kernels[0], "live-state", [&] {
    return run.keeps_all_state ? StatePlanes::all_of(graph) : batch::find_live_state(graph, run, target);
  });
  for (size_t i = 0; i < run.kernels.size(); ++i) {
    Kernel& kernel = set.kernels[i];
    kernel.shape = run.kernels[i];
    kernel.rows = {graph, run.form, kernel.shape.has_results};
    const batch::Circuit circuit = timed(
        kernel, "slice", [&] { return batch::slice_circuit(graph, run, kernel.shape, set.state, target); });
    const batch::TaskGraph tasks = timed(kernel, "map", [&] { return map_circuit(circuit, target.logic); });
    const batch::Plan plan =
        timed(kernel, "plan", [&] { return plan_kernel(tasks, graph, run, kernel.shape, target); });
    check_plan(plan, options);
    const std::string name =
        options.embedded_as.empty() ? "" : fmt::format("{}_kernel{}", options.embedded_as, i);
    kernel.source = timed(kernel, "emit", [&] { return kernel_source(plan, graph, name); });
    kernel.launch = plan.launch;
    kernel.operations = count_operations(plan, graph);
    kernel.remarks = describe(graph, tasks, plan);
  }
}

void add_word_kernels(KernelSet& set, const Graph& graph, const Target& target,
                      const CompileOptions& options) {
  set.state = StatePlanes::all_of(graph);
  for (const KernelShape& shape : set.shape.kernels) {
    Kernel& kernel =
        set.kernels.emplace_back(Kernel{.shape = shape, .rows = {graph, set.shape.form, shape.has_results}});
    const words::Plan plan =
        timed(kernel, "plan", [&] { return words::plan_kernel(graph, set.shape, shape, target); });
    check_plan(plan, options);
    kernel.source = timed(kernel, "emit", [&] { return kernel_source(plan, graph); });
    kernel.launch = plan.launch;
    std::vector<double> counts(graph.locations.size());
    for (const words::Instruction& instruction : plan.code)
      counts[instruction.location] += cost_of(instruction);
    kernel.operations = by_line(counts, graph);
    kernel.remarks.push_back(
        {"schedule",
         fmt::format("about {} instructions a cycle for each {} lanes; functions: {}; branches: {}",
                     plan.launch.instructions * plan.together / kWordFrameLanes, plan.together,
                     plan.function_ends.size(), plan.branches.size())});
  }
}

}  // namespace

KernelSet compile_kernels(const Graph& graph, const RunShape& shape, const Target& target,
                          const CompileOptions& options) {
  KernelSet set{shape};
  if (shape.form != KernelForm::Array) {
    on_large_stack(
        [&] { (has_words(shape.form) ? add_word_kernels : add_plane_kernels)(set, graph, target, options); });
  } else {
    for (const KernelShape& kernel : shape.kernels)
      set.kernels.push_back(compile_array_kernel(graph, kernel, target, options));
  }
  return set;
}

Kernel compile_array_kernel(const Graph& array_graph, const KernelShape& shape, const Target& target,
                            const CompileOptions& options) {
  Kernel kernel{.shape = shape, .rows = {array_graph, KernelForm::Array, shape.has_results}};
  PassLog log;
  Graph graph = log.run("specialise", [&] { return specialise(array_graph, shape); });
  graph = log.run("pack-picks", [&] { return pack_picks(graph); });
  for (const PassLog::Entry& entry : log.entries) kernel.stages.push_back({entry.pass, entry.seconds});
  ArrayPlan plan;
  on_large_stack([&] {
    plan = timed(kernel, "plan", [&] { return plan_array_kernel(std::move(graph), target, kernel.remarks); });
  });
  check_plan(plan, options);
  kernel.source = timed(kernel, "emit", [&] { return kernel_source(plan); });

  kernel.launch = plan.launch;
  kernel.columns = plan.columns;
  for (const uint32_t index : plan.counters) {
    const Register& reg = plan.graph.registers[index];
    kernel.counters.push_back({reg.width, reg.copies > 1 ? static_cast<unsigned>(plane_pitch(reg.copies)) : 0,
                               plan.layout.registers[index]});
  }
  kernel.operations = count_operations(plan);
  for (const auto& [line, count] : kernel.operations)
    kernel.launch.instructions += static_cast<uint64_t>(count);
  kernel.remarks.push_back({"map", fmt::format("{:.1f} vector instructions a cycle for each {} lanes",
                                               plan.instructions_per_cycle(), target.vector_bits)});
  return kernel;
}

Kernel interpreted_kernel(const Graph& graph) {
  constexpr uint64_t kInstructionsForANode = 100;
  Kernel kernel{.interpreted = std::make_shared<Graph>(graph),
                .launch = {.instructions = kInstructionsForANode * graph.nodes.size()},
                .shape = KernelShape::general(graph),
                .rows = {graph, KernelForm::Array, true}};
  kernel.launch.slot_bytes = kernel.rows.traced_bits / 8;
  for (const Node& node : graph.nodes)
    if (node.op == Op::Input && std::ranges::count(kernel.columns, node.param) == 0)
      kernel.columns.push_back(node.param);
  return kernel;
}

}  // namespace verilane
