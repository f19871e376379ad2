#include "api/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/ir/text.h"
#include "engine/array_run.h"
#include "native/cpu.h"
#include "sim/build_stimulus.h"
#include "sim/value_text.h"

namespace verilane {
namespace {

constexpr size_t kMostNames = 6;

bool has_stimulus(const StimulusOptions& options) {
  return !options.phases.empty() || options.cycles || options.random || options.exhaustive;
}

/// Without one, a single random cycle stands in: it is too short to be specialised.
Stimulus stimulus_for(const Model& model, StimulusOptions options) {
  if (!has_stimulus(options)) {
    options.random = true;
    options.cycles = 1;
  }
  return build_stimulus(options, model.stimulus_target());
}

std::string listed(std::vector<std::string> names) {
  if (names.size() > kMostNames) {
    names[kMostNames - 1] = fmt::format("{} more", names.size() - kMostNames + 1);
    names.resize(kMostNames);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

void describe_netlist(const Model& model, Remarks& remarks) {
  const Graph& netlist = model.design().netlist();
  uint64_t state_bits = 0;
  for (const Register& reg : netlist.registers) state_bits += reg.width;
  remarks.push_back(
      {"design",
       fmt::format("'{}'; inputs: {}, outputs: {}, word operations: {}, register bits: {}", netlist.name,
                   netlist.inputs.size(), netlist.outputs.size(), netlist.nodes.size(), state_bits)});
  std::vector<std::string> clocks;
  for (const auto& [name, period] : model.clocking().clocks)
    clocks.push_back(period == 1 ? name : fmt::format("{} (one cycle in {})", name, period));
  remarks.push_back({"clocks", listed(clocks)});
  std::vector<std::string> memories;
  for (const Memory& memory : netlist.memories)
    memories.push_back(fmt::format("{} ({} x {} bits)", memory.name, memory.depth, memory.width));
  remarks.push_back({"memories", listed(memories)});
}

void describe_arrays(const Graph& folded, Remarks& remarks) {
  std::map<uint32_t, std::vector<std::string>, std::greater<>> registers;
  std::map<uint32_t, size_t> operations;
  for (const Node& node : folded.nodes) {
    ++operations[node.copies];
    if (node.copies > 1) registers.try_emplace(node.copies);
  }
  for (const Register& reg : folded.registers)
    if (reg.copies > 1) registers[reg.copies].push_back(reg.name);
  for (const auto& [copies, names] : registers)
    remarks.push_back({"arrays", fmt::format("{} lanes of {} word operations; registers: {}", copies,
                                             operations[copies], listed(names))});
  if (registers.empty()) remarks.push_back({"arrays", "none: no registers repeat with matching logic"});
  remarks.push_back({"shared", fmt::format("{} word operations lie outside any array", operations[1])});
}

/// The instruction set to explain. For a back end with no kernels, it is the one that a longer run would get.
Isa describe_backend(const Model& model, const Setup& setup, const Stimulus& stimulus, Remarks& remarks) {
  const BackendChoice choice = setup.backend ? BackendChoice{*setup.backend, "it was asked for"}
                                             : choose_backend(model, stimulus, setup.engine);
  if (setup.backend || has_stimulus(setup.stimulus))
    remarks.push_back({"back end", fmt::format("{}: {}", backend_name(choice.kind), choice.reason)});
  const Isa isa = isa_of(choice.kind).value_or(native::best_isa());
  remarks.push_back({"target", std::string(isa_name(isa))});
  return isa;
}

std::vector<KernelAccount> array_kernels(const Graph& folded, const Model& model, const Stimulus& stimulus,
                                         Isa isa, const EngineOptions& options) {
  Target target = Target::of(isa);
  target.shared_bytes = options.shared_limit.value_or(target.shared_bytes);
  SegmentKernels made = generate_kernels(folded, model.has_stop(), stimulus, target, options);
  std::vector<std::vector<std::string>> stretches(made.kernels.size());
  for (size_t i = 0; i < stimulus.segments.size(); ++i) {
    const Segment& segment = stimulus.segments[i];
    stretches[made.of_segment[i]].push_back(fmt::format("{} to {}{}", segment.first_cycle,
                                                        segment.first_cycle + segment.cycles - 1,
                                                        segment.recorded ? "" : " (not recorded)"));
  }
  std::vector<KernelAccount> accounts;
  for (size_t i = 0; i < made.kernels.size(); ++i)
    accounts.push_back(
        {"cycles " + listed(stretches[i]), std::move(made.remarks[i]), std::move(made.kernels[i].source)});
  return accounts;
}

}  // namespace

Explanation explain(const Design& design, const Setup& setup) {
  const Model model(design, setup.model);
  const Stimulus stimulus = stimulus_for(model, setup.stimulus);
  PassLog log = model.log();
  const Graph folded = to_array_graph(model.cycle_graph(), loaded_memories(stimulus), log);

  Explanation result{.passes = log.entries};
  describe_netlist(model, result.design);
  describe_arrays(folded, result.design);
  result.design.insert(result.design.end(), log.remarks.begin(), log.remarks.end());
  const Isa isa = describe_backend(model, setup, stimulus, result.design);
  result.kernels = array_kernels(folded, model, stimulus, isa, setup.engine);
  if (!has_stimulus(setup.stimulus)) result.kernels[0].title = "any cycle";
  return result;
}

std::string graph_after(const Design& design, const Setup& setup, const std::string& pass) {
  if (pass == "netlist") return to_text(design.netlist());
  const Model model(design, setup.model);
  PassLog log = model.log();
  if (pass == log.entries.back().pass) return to_text(model.cycle_graph());
  std::string text;
  log.after_each = [&](const std::string& name, const Graph& graph) {
    if (name == pass) text = to_text(graph);
  };
  std::ignore =
      to_array_graph(model.cycle_graph(), loaded_memories(stimulus_for(model, setup.stimulus)), log);
  if (!text.empty()) return text;
  std::string names = "netlist";
  for (const PassLog::Entry& entry : log.entries) names += ", " + entry.pass;
  throw input_error("bad-option", "--graph", fmt::format("there is no pass {}", excerpt(pass)),
                    "choose from " + names);
}

}  // namespace verilane
