#include "tests/frontend/workbench.h"

#include "codegen/frontend/design_arguments.h"
#include "codegen/ir/graph/interpreter.h"
#include "codegen/passes/word/lower_clocks.h"

namespace verilane::testing {

Workbench::Workbench() { fs::current_path(folder_.path()); }

Workbench::~Workbench() { fs::current_path(outside_); }

void Workbench::write(const fs::path& name, std::string_view text) const {
  fs::create_directories((folder_ / name).parent_path());
  write_file(folder_ / name, text);
}

Elaboration Workbench::elaborate(const std::vector<std::string>& arguments) const {
  return verilane::elaborate(parse_design_arguments(arguments), Cache(folder_ / "cache"));
}

Elaboration Workbench::design(std::string_view verilog, std::vector<std::string> options) const {
  write("top.sv", verilog);
  options.emplace_back("top.sv");
  return elaborate(options);
}

std::string Workbench::refusal(std::string_view verilog, std::vector<std::string> options) const {
  const Diagnostic error = diagnostic_of([&] { (void)design(verilog, options); });
  return error.where.empty() ? error.name : error.name + " at " + error.where;
}

FrontEndOverride::FrontEndOverride(const fs::path& program) {
  if (const char* value = std::getenv("VERILANE_FRONTEND")) before_ = value;
  setenv("VERILANE_FRONTEND", program.c_str(), 1);
}

FrontEndOverride::~FrontEndOverride() {
  unsetenv("VERILANE_FRONTEND");
  if (before_) setenv("VERILANE_FRONTEND", before_->c_str(), 1);
}

Values probe(Graph graph, const std::vector<NodeId>& nodes, const Values& inputs) {
  graph.clocks_lowered = true;
  graph.outputs.clear();
  for (const NodeId node : nodes) graph.outputs.push_back({"", graph[node].width, false, node});
  for (Register& reg : graph.registers) reg.next = reg.next == NodeId::None ? reg.load_value : reg.next;
  std::vector<Bits> given;
  for (const Signal& input : graph.inputs) given.emplace_back(input.width, inputs.at(given.size()));
  Values values;
  for (const Bits& value : Interpreter(graph).step(given)) values.push_back(value.low_word());
  return values;
}

Values outputs_of(const Graph& graph, const Values& inputs) {
  std::vector<NodeId> nodes;
  for (const Signal& output : graph.outputs) nodes.push_back(output.value);
  return probe(graph, nodes, inputs);
}

Values run_cycles(const Graph& netlist, const std::vector<Values>& rows) {
  const Graph graph = lower_clocks(netlist, {{{"clk"}}});
  Interpreter interpreter(graph);
  Values values;
  for (const Values& row : rows) {
    std::vector<Bits> given;
    for (const Signal& input : graph.inputs) given.emplace_back(input.width, row.at(given.size()));
    values.push_back(interpreter.step(given).at(0).low_word());
  }
  return values;
}

}  // namespace verilane::testing
