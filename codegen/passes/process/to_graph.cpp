// Each process is executed once, against placeholders for all that lies outside it. Its results then become
// the drivers of those placeholders, and the whole is put in order.
#include "codegen/passes/process/to_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "codegen/ir/graph/forcing.h"
#include "codegen/ir/graph/verify.h"
#include "codegen/passes/process/drivers.h"
#include "codegen/passes/process/names.h"
#include "codegen/passes/process/untangle.h"

namespace verilane::process {
namespace {

using program::Port;
using program::Program;

bool is_signed(const Program& program, VariableId variable) {
  return program[variable].shape != program::ShapeId::None && program[program[variable].shape].is_signed;
}

/// Adds the inputs, and gives the number of each forcible variable's.
std::map<VariableId, size_t> add_inputs(Graph& graph, const Program& program, const Survey& survey,
                                        const std::vector<std::string>& forcible_nets) {
  for (const Port& port : program.ports)
    if (port.direction == Port::Direction::Input)
      graph.inputs.push_back({port.name, program[port.variable].type.number, port.is_signed});
  std::map<VariableId, size_t> masks;
  if (forcible_nets.empty()) return masks;
  graph.inputs.push_back({std::string(kForcePrefix)});
  std::set<std::string> wanted(forcible_nets.begin(), forcible_nets.end());
  const auto offer = [&](VariableId variable, const std::string& name) {
    if (survey.usages[index_of(variable)].word != 0 || masks.contains(variable) || wanted.erase(name) == 0)
      return;
    masks[variable] = graph.inputs.size();
    graph.inputs.push_back({std::string(kForcePrefix) + name, program[variable].type.number});
  };
  for (const Port& port : program.ports) offer(port.variable, port.name);
  for (size_t i = 0; i < program.variables.size(); ++i)
    if (const auto variable = static_cast<VariableId>(i); is_named(program, variable))
      offer(variable, name_of(program, variable));
  return masks;
}

/// The arrays that are mostly reached at constant addresses, as by a loop, or not as a RAM is. Those of the
/// first kind are added to `walked`.
std::set<VariableId> arrays_of_registers(Setting& setting, const std::vector<Activation>& activations,
                                         std::set<VariableId>& walked) {
  constexpr uint64_t kFewPorts = 4;  // What a real RAM might have.
  constexpr uint32_t kDeepestUnusual =
      256;  // Past this, even an array with a reset or `=` is cheaper as a memory.
  struct Total : Activation::Tally {
    std::set<std::vector<Edge>> clocks;
    bool is_reset = false;
  };
  std::map<VariableId, Total> totals;
  for (size_t i = 0; i < activations.size(); ++i)
    for (const auto& [variable, tally] : activations[i].tallies) {
      const std::vector<Edge>& edges = setting.survey.processes[i].edges;
      Total& total = totals[variable];
      total.fixed += tally.fixed;
      total.has_moving_write |= tally.has_moving_write;
      total.has_blocking_write |= tally.has_blocking_write;
      total.spans_words |= tally.spans_words;
      total.is_reset |= tally.has_fixed_write && edges.size() > 1;
      if (tally.has_fixed_write || tally.has_moving_write) total.clocks.insert(edges);
    }
  std::set<VariableId> arrays;
  for (const auto& [variable, total] : totals) {
    const uint32_t bits = setting.program[variable].type.number;
    const uint32_t depth = bits / setting.usage(variable).word;
    const bool is_walked = total.fixed > kFewPorts && total.fixed * 2 >= depth;
    const bool has_one_clock = total.clocks.size() == 1 || (!total.clocks.empty() && !total.has_moving_write);
    const bool is_unusual = total.is_reset || total.has_blocking_write;
    if (total.spans_words ||
        (bits <= kMaxValueBits && has_one_clock && (is_walked || (is_unusual && depth <= kDeepestUnusual))))
      arrays.insert(variable);
    if (arrays.contains(variable) && !total.spans_words && !is_unusual) walked.insert(variable);
  }
  return arrays;
}

void check_sensitivity(Setting& setting, const Process& process, const Activation& activation) {
  const std::set<program::Extent> listed(process.sensitivity.begin(), process.sensitivity.end());
  for (const Tap& read : process.sensitivity.empty() ? std::span<const Tap>() : activation.reads) {
    const VariableId variable = setting.draft[read.wire].variable;
    uint32_t listed_to = read.first;
    for (const program::Extent& each : listed)
      if (each.variable == variable && each.first <= listed_to) listed_to = std::max(listed_to, each.end);
    // A latch only holds its value. A variable that is loaded before it is stored is state of another kind.
    if (listed_to >= read.first + read.width || !std::ranges::binary_search(process.loaded, variable))
      continue;
    return setting.warn(
        "sensitivity-list", process.routine->location,
        fmt::format("the sensitivity list lacks '{}', but is read as @*", setting.program[variable].name),
        "other simulators will differ; write @*");
  }
}

/// Gives the number of each memory by its variable.
std::map<VariableId, size_t> add_memories(Setting& setting) {
  const Program& program = setting.program;
  std::vector<Memory>& memories = setting.graph.memories;
  std::map<VariableId, size_t> numbers;
  std::set<std::string> names;
  for (size_t i = 0; i < program.variables.size(); ++i) {
    const auto variable = static_cast<VariableId>(i);
    const uint32_t width = setting.usage(variable).word;
    if (width == 0) continue;
    const program::Shape& shape = program[program[variable].shape];
    program::StartingValue start = setting.surroundings.starting_value(variable);
    const uint32_t depth = shape.width / width;
    std::string name = name_of(program, variable);
    if (!names.insert(name).second) name += fmt::format("${}", i);
    const int64_t first_index = program[shape.element].width == width ? std::min(shape.left, shape.right) : 0;
    Memory memory = {std::move(name), width, depth, first_index, std::move(start.value), Bits(depth)};
    memory.location = program[variable].location;
    if (start.unknown.width() != 0 && start.unknown.is_ones()) {
      memory.undefined = Bits::ones(depth);
    } else {
      for (size_t word = 0; word < depth && start.unknown.width() != 0; ++word)
        memory.undefined.set_bit(word, start.unknown.extract(word * width, width).is_ones());
    }
    memory.scope = setting.scope_of(variable);
    numbers[variable] = memories.size();
    memories.push_back(std::move(memory));
  }
  // Tables and reads that were left behind by a second execution are not reached from any root.
  const size_t first_table = memories.size();
  std::ranges::move(setting.tables, std::back_inserter(memories));
  for (Node& node : setting.graph.nodes) {
    if (node.op != Op::MemRead) continue;
    const auto known = numbers.find(static_cast<VariableId>(node.param));
    node.param = known != numbers.end() ? known->second : first_table + node.param - program.variables.size();
  }
  return numbers;
}

/// Bits that no process drives keep the values that time 0 gave them.
void fill_gaps(Setting& setting, Wire& wire) {
  uint32_t at = 0;
  const auto fill_to = [&](uint32_t end) {
    if (at < end)
      wire.drivers[at] = setting.draft.constant(setting.start_of(wire.variable).value.extract(at, end - at));
  };
  for (const auto& [first, value] : wire.drivers) {
    fill_to(first);
    at = first + setting.draft.width(value);
  }
  fill_to(wire.width);
}

void add_signals(Setting& setting, const std::set<VariableId>& unlisted,
                 const std::map<VariableId, size_t>& masks) {
  const Program& program = setting.program;
  Draft& draft = setting.draft;
  draft.set_location(0);
  const auto whole = [&](VariableId variable) {
    return draft.read({wire_of(variable), 0, program[variable].type.number});
  };
  std::unordered_set<std::string> names(draft.wire_count());
  for (size_t inputs = 0; const Port& port : program.ports) {
    names.insert(port.name);
    if (port.direction == Port::Direction::Input) {
      draft[wire_of(port.variable)].drivers[0] = draft.input(inputs++);
    } else {
      setting.graph.outputs.push_back(
          {port.name, program[port.variable].type.number, port.is_signed, whole(port.variable)});
    }
  }
  for (size_t i = 0; i < draft.wire_count(); ++i) {
    Wire& wire = draft[static_cast<WireId>(i)];
    if (wire.variable == VariableId::None || !program[wire.variable].type.is_bits()) continue;
    const Usage& usage = setting.usage(wire.variable);
    const program::Scope& scope = program[program[wire.variable].scope];
    const bool is_idle = wire.drivers.empty() && scope.kind != program::Scope::Kind::Instance &&
                         scope.kind != program::Scope::Kind::Generate;
    const bool is_net = is_named(program, wire.variable) && usage.word == 0 && !usage.is_scratch &&
                        !is_idle && wire.width <= kMaxValueBits && !unlisted.contains(wire.variable);
    if (is_net || wire.is_read || !wire.drivers.empty()) fill_gaps(setting, wire);
    std::string name = is_net ? name_of(program, wire.variable) : "";
    if (!is_net || !names.insert(name).second) continue;
    setting.graph.nets.push_back(
        {std::move(name), wire.width, is_signed(program, wire.variable),
         leftmost_highest(draft, program, program[wire.variable].shape, whole(wire.variable)), Effect::None,
         setting.scope_of(wire.variable)});
  }
  for (const auto& [variable, input] : masks) {
    Wire& wire = draft[wire_of(variable)];
    fill_gaps(setting, wire);
    const NodeId driven = draft.driver_of({wire_of(variable), 0, wire.width});
    const NodeId mask = leftmost_highest(draft, program, program[variable].shape, draft.input(input));
    const size_t level = std::ranges::count(program.ports, Port::Direction::Input, &Port::direction);
    wire.drivers = {{0, draft.overlay(mask, draft.repeat(draft.input(level), wire.width), driven)}};
  }
}

/// A conflict is an error if an output, a memory or a statement depends on it. Otherwise, as with a loop
/// counter that two processes share, the signals that depend on it are left out.
void settle_conflicts(Graph& graph, const std::vector<Conflict>& conflicts) {
  if (conflicts.empty()) return;
  std::vector<const Conflict*> registers(graph.registers.size());
  std::vector<const Conflict*> nodes(graph.nodes.size());
  for (const Conflict& conflict : conflicts) registers[conflict.stand_in] = &conflict;
  const auto reaching = [&](std::span<const NodeId> ids) -> const Conflict* {
    for (const NodeId id : ids)
      if (id != NodeId::None && nodes[index_of(id)] != nullptr) return nodes[index_of(id)];
    return nullptr;
  };
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (size_t i = 0; i < nodes.size(); ++i)
      nodes[i] = graph.nodes[i].op == Op::State ? registers[graph.nodes[i].param]
                                                : reaching(graph.nodes[i].operands);
    for (size_t i = 0; i < registers.size(); ++i) {
      const Register& reg = graph.registers[i];
      if (registers[i] != nullptr) continue;
      registers[i] = reaching(std::array{reg.next, reg.clock, reg.load, reg.load_value});
      has_spread |= registers[i] != nullptr;
    }
  }
  std::erase_if(graph.nets, [&](const Signal& net) { return nodes[index_of(net.value)] != nullptr; });
  std::erase_if(graph.hazards,
                [&](const Hazard& hazard) { return nodes[index_of(hazard.happens)] != nullptr; });
  std::vector<Register> kept;
  std::vector<uint32_t> numbers;
  for (size_t i = 0; i < registers.size(); ++i) {
    numbers.push_back(kept.size());
    if (registers[i] == nullptr) kept.push_back(std::move(graph.registers[i]));
  }
  graph.registers = std::move(kept);
  for_each_root(graph, [&](NodeId root) {
    if (const Conflict* conflict = nodes[index_of(root)]) throw Error(Fault::Input, conflict->error);
  });
  for (size_t i = 0; i < nodes.size(); ++i) {
    Node& node = graph.nodes[i];
    if (node.op != Op::State) continue;
    node.param = nodes[i] == nullptr ? numbers[node.param] : graph.constants.size();
    if (nodes[i] == nullptr) continue;
    node.op = Op::Const;  // Nothing reads it any more.
    graph.constants.emplace_back(node.width);
  }
}

/// Leaves and wiring have no place of their own. They take that of a reader, or else the top module's.
void complete_locations(Graph& graph, Location top) {
  const auto offer = [&](NodeId id, Location location) {
    if (id != NodeId::None && graph[id].location == 0) graph.nodes[index_of(id)].location = location;
  };
  for (const Register& reg : graph.registers)
    for (const NodeId id : {reg.next, reg.clock, reg.load, reg.load_value}) offer(id, reg.location);
  for (size_t i = graph.nodes.size(); i-- > 0;)
    for (const NodeId operand : graph.nodes[i].operands) offer(operand, graph.nodes[i].location);
  for (Node& node : graph.nodes)
    if (node.location == 0) node.location = top;
}

}  // namespace
}  // namespace verilane::process

namespace verilane::program {

Graph to_graph(const Program& program, Surroundings& surroundings,
               const std::vector<std::string>& forcible_nets, std::vector<Diagnostic>& warnings) {
  using namespace process;
  Graph draft = {.locations = program.locations};
  Survey survey = survey_of(program);
  const std::map<VariableId, size_t> masks = add_inputs(draft, program, survey, forcible_nets);
  Setting setting(program, surroundings, std::move(survey), draft, warnings);
  for (const auto& [variable, input] : masks) setting.forcible.insert(variable);
  for (const Port& port : program.ports) {
    setting.check_width(program[port.variable].type.number, program[port.variable].location);
    setting.draft[wire_of(port.variable)].is_read = true;
  }

  // How an array is reached shows only once loops are unrolled, so those that turn out to be registers make
  // their processes run again.
  const std::vector<Process>& processes = setting.survey.processes;
  std::vector<Activation> activations;
  activations.reserve(processes.size());
  for (const Process& each : processes) {
    for (const Edge& edge : each.edges) setting.draft[wire_of(edge.variable)].is_read = true;
    activations.push_back(execute(setting, each));
  }
  std::set<VariableId> unlisted;  // Only their elements are nets.
  for (std::set<VariableId> arrays;
       !(arrays = arrays_of_registers(setting, activations, unlisted)).empty();) {
    for (const VariableId array : arrays) setting.usage(array).word = 0;
    for (size_t i = 0; i < processes.size(); ++i)
      if (std::ranges::any_of(activations[i].tallies,
                              [&](const auto& tally) { return arrays.contains(tally.first); }))
        activations[i] = execute(setting, processes[i]);
  }
  for (size_t i = 0; i < processes.size(); ++i) {
    check_sensitivity(setting, processes[i], activations[i]);
    std::ranges::move(activations[i].hazards, std::back_inserter(draft.hazards));
  }

  const std::vector<Conflict> conflicts = add_drivers(setting, activations, add_memories(setting));
  activations = std::vector<Activation>();  // In a netlist, these take more room than the graph will.
  setting.survey.processes = std::vector<Process>();
  add_signals(setting, unlisted, masks);
  setting.draft.resolve();
  Graph graph = untangle(setting);
  settle_conflicts(graph, conflicts);
  const auto top = std::ranges::find(program.scopes, Scope::Kind::Instance, &Scope::kind);
  complete_locations(graph, top != program.scopes.end() ? top->location : 0);
  for (const Node& node : graph.nodes) setting.check_width(node.width, node.location);
  if (const std::optional<std::string> defect = find_defect(graph))
    throw internal_error("the graph of the processes is unsound: " + *defect);
  return graph;
}

}  // namespace verilane::program
