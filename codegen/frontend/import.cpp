#include "codegen/frontend/import.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/frontend/drivers.h"
#include "codegen/frontend/forcible_nets.h"
#include "codegen/frontend/hazards.h"
#include "codegen/frontend/latches.h"
#include "codegen/frontend/memories.h"
#include "codegen/frontend/operators.h"
#include "codegen/frontend/registers.h"
#include "codegen/frontend/statements.h"
#include "codegen/frontend/untangle.h"
#include "codegen/ir/verify.h"

namespace verilane::frontend {
namespace {

/// Refuses whatever has no place in the graph.
void screen(const Netlist& netlist, SourceMap& source_map) {
  for (const Wire& wire : netlist.wires)
    if (wire.direction == Direction::Inout)
      throw input_error("inout-port", source_map.location(wire.source, wire.name),
                        fmt::format("the top module's port '{}' is an inout", wire.name),
                        "wrap the design in a module with a separate input, output and enable");
  for (const Cell& cell : netlist.cells) {
    if (cell.type.starts_with('\\') || cell.type.starts_with("$paramod"))
      throw input_error("black-box", source_map.location(cell.source, cell.name.substr(1)),
                        fmt::format("'{}' is a black box", cell.type.substr(cell.type.find('\\') + 1)),
                        "give the module a body that can be synthesized");
  }
}

/// The ports as the source declares them; slang's netlist keeps neither their order nor their signs.
std::vector<Wire> ports_of(const Netlist& netlist, const Outline& outline) {
  std::unordered_map<std::string_view, size_t> positions;
  for (const Outline::Port& port : outline.ports) positions.emplace(port.name, positions.size());
  std::vector<Wire> ports;
  for (const Wire& wire : netlist.wires) {
    if (wire.direction == Direction::None || wire.width == 0) continue;
    Wire& port = ports.emplace_back(wire);
    const auto declared = positions.find(wire.name);
    const bool is_declared = declared != positions.end();
    port.port_number =
        static_cast<int64_t>(is_declared ? declared->second : positions.size() + wire.port_number);
    if (is_declared && outline.ports[declared->second].is_signed) port.is_signed = true;
  }
  std::ranges::sort(ports, {}, &Wire::port_number);
  return ports;
}

Signal signal_of(const Wire& wire, NodeId value) {
  return {std::string(wire.name), wire.width, wire.is_signed, value};
}

/// Yosys gives some cells no place. Their nodes take that of a reader, or else the top module's.
void complete_locations(Graph& graph, Location top) {
  const auto offer = [&](NodeId id, Location location) {
    if (id != NodeId::None && graph[id].location == 0) graph.nodes[index_of(id)].location = location;
  };
  for (Register& reg : graph.registers) {
    if (reg.location == 0) reg.location = top;
    for (const NodeId id : {reg.next, reg.clock, reg.load, reg.load_value}) offer(id, reg.location);
  }
  for (Memory& memory : graph.memories)
    if (memory.location == 0) memory.location = top;
  for (size_t i = graph.nodes.size(); i-- > 0;)
    for (const NodeId operand : graph.nodes[i].operands) offer(operand, graph.nodes[i].location);
  for (Node& node : graph.nodes)
    if (node.location == 0) node.location = top;
  for (Statement& statement : graph.statements)
    if (statement.location == 0) statement.location = top;
  for (Hazard& hazard : graph.hazards)
    if (hazard.location == 0) hazard.location = graph[hazard.happens].location;
}

}  // namespace

Graph import_netlist(Netlist netlist, const Outline& outline, std::span<const std::string> forcible_nets,
                     SourceMap& source_map, std::vector<Diagnostic>& warnings) {
  screen(netlist, source_map);
  restore_latches(netlist, source_map, warnings);
  const std::deque<std::string> added_names = make_forcible(netlist, forcible_nets);
  resolve_drivers(netlist, source_map);

  Draft draft(netlist, source_map);
  Graph& graph = draft.graph();
  const Location top = draft.locate(netlist.source);
  const std::vector<Wire> ports = ports_of(netlist, outline);
  for (const Wire& port : ports) {
    if (port.direction != Direction::Input) continue;
    graph.inputs.push_back(signal_of(port, NodeId::None));
    draft.bind(port.bits(), draft.builder().input(graph.inputs.size() - 1));
  }
  RegisterImporter registers(draft);
  const auto is_combinational = [](const Cell& cell) { return !cell.output.empty() && !is_register(cell); };
  for (const Cell& cell : netlist.cells)
    if (is_combinational(cell)) draft.declare(cell);

  for (const Cell& cell : netlist.cells) {
    if (!is_combinational(cell) || !cell.array.empty()) continue;
    draft.locate(cell.source);
    draft.define(cell, import_operator(draft, cell));
  }
  import_memories(draft, outline);
  registers.connect();
  add_operator_hazards(draft);
  import_statements(draft);

  draft.locate("");
  for (const Wire& port : ports)
    if (port.direction == Direction::Output)
      graph.outputs.push_back(signal_of(port, draft.read(port.bits())));
  for (const Wire& wire : netlist.wires)
    if (wire.is_named && wire.direction == Direction::None && wire.width > 0)
      graph.nets.push_back(signal_of(wire, draft.read(wire.bits())));

  Graph result = untangle(draft);
  complete_locations(result, top);
  for (const Node& node : result.nodes)
    if (node.width > kMaxValueBits)
      throw input_error("too-large", result.locations[node.location],
                        fmt::format("a value has {} bits, but the limit is {}", node.width, kMaxValueBits));
  if (const auto defect = find_defect(result))
    throw internal_error("the front end's graph is unsound: " + *defect);
  return result;
}

}  // namespace verilane::frontend
