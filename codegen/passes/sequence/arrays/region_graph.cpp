// The region becomes a design of its own, with an input for each domain's edge and another for its commit.
// That goes the way of any design under `verilane run`.
#include "codegen/passes/sequence/arrays/region_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/array/fold.h"
#include "codegen/passes/array/pack_picks.h"
#include "codegen/passes/array/spread_vectors.h"
#include "codegen/passes/process/to_graph.h"
#include "codegen/passes/word/expand_memories.h"
#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane::program {
namespace {

[[noreturn]] void decline(std::string reason) { throw input_error("not-hardware", "", std::move(reason)); }

/// Nothing but declarations gives the region's variables their first values, and it has no effects that are
/// wanted.
class Declarations final : public Surroundings {
 public:
  explicit Declarations(const Program& program) : program_(program) {}

  StartingValue starting_value(VariableId variable) override {
    const ConstantId initial = program_[variable].initial;
    return {initial == ConstantId::None ? Bits(program_[variable].type.number) : program_[initial].value};
  }
  std::string starting_text(VariableId /*variable*/) override { return ""; }
  std::string scan_plusarg(const std::string& /*format*/) override { return ""; }
  bool has_plusarg(const std::string& /*prefix*/) override { return false; }
  std::optional<Statement> describe(const Saying& /*effect*/) override { return std::nullopt; }

 private:
  const Program& program_;
};

class DesignMaker {
 public:
  explicit DesignMaker(const Survey& survey) : s_(survey), design_(survey.program) {}

  Program run(const ArrayRegion& region) {
    design_.reading = Reading::Run;
    for (Routine& routine : design_.routines) routine = {.scope = ScopeId{0}};
    for (const Extent& input : region.inputs) {
      const VariableId port = add_port(Port::Direction::Input, input.end - input.first);
      add_routine(Routine::Kind::Assign, [&](Builder& b) { b.store(b.place_of(input), b.load(port)); });
    }
    for (const Extent& output : region.outputs) {
      const VariableId port = add_port(Port::Direction::Output, output.end - output.first);
      add_routine(Routine::Kind::Assign, [&](Builder& b) { b.store(port, b.load(b.place_of(output))); });
    }
    for (const uint32_t actor : region.logic) take(actor, VariableId::None);
    for (const std::vector<uint32_t>& domain : region.domains) {
      const VariableId edge = add_port(Port::Direction::Input, 1);
      const VariableId commit = add_port(Port::Direction::Input, 1);
      for (const uint32_t actor : domain) {
        take(actor, edge);
        add_routine(Routine::Kind::Always, [&](Builder& b) {
          wait_for(b, commit);
          for (const Extent& extent : s_.of(actor).later)
            b.act(Code::StoreLater,
                  {b.place_of(extent),
                   b.load(b.place_of({pending(extent.variable), extent.first, extent.end}))});
        });
      }
    }
    return std::move(design_);
  }

 private:
  static Value wait_for(Builder& b, VariableId clock) {
    return b.wait({b.act(Code::Rises, {b.variable(clock)})});
  }

  VariableId add_port(Port::Direction direction, uint32_t width) {
    const std::string name = fmt::format("$port{}", design_.ports.size());
    const VariableId variable =
        tables_.add(Variable{.name = name, .scope = ScopeId{0}, .type = Type::bits(width)});
    design_.ports.push_back({name, direction, false, variable});
    return variable;
  }

  void add_routine(Routine::Kind kind, const std::function<void(Builder&)>& write) {
    Routine routine{.kind = kind, .scope = ScopeId{0}};
    Builder builder(tables_, routine);
    write(builder);
    tables_.add(std::move(routine));
  }

  VariableId pending(VariableId variable) {
    if (!pending_.contains(variable)) {
      Variable twin = design_[variable];
      twin.name += '\'';
      pending_[variable] = tables_.add(std::move(twin));
    }
    return pending_[variable];
  }

  void take(uint32_t actor, VariableId edge) {
    for (const RoutineId id : s_.of(actor).routines) {
      Routine routine = s_.program[id];
      Builder b(tables_, routine);
      std::vector<Value> moved;
      const std::vector<Instruction> code = std::exchange(routine.code, {});
      // All that comes before the wait is the clearing of locals.
      const Value wait = routine.kind == Routine::Kind::Always ? wait_for(b, edge) : Value::None;
      for (Instruction step : code) {
        b.set_location(step.location);
        for (Value& operand : step.operands) operand = moved[index_of(operand)];
        if (step.code == Code::StoreLater)
          step.operands[0] = b.rebased(step.operands[0], pending(root_of(routine, step.operands[0])));
        moved.push_back(is_trigger(step.code) ? Value::None
                        : step.code == Code::Wait
                            ? wait
                            : b.add(step.code, step.type, step.operands, step.n, step.m));
      }
      design_.routines[index_of(id)] = std::move(routine);
    }
  }

  const Survey& s_;
  Program design_;
  Tables tables_{design_};
  std::map<VariableId, VariableId> pending_;
};

/// A register's name ends in a letter for its clock, so that no family has two clocks.
constexpr char kFirstClock = 'A';
constexpr char kNoClock = '?';

void name_clocks(Graph& graph, size_t first_clock) {
  verilane::Builder builder(graph);
  for (Register& reg : graph.registers) {
    const bool is_plain =
        reg.clock != NodeId::None && reg.load == NodeId::None && graph[reg.clock].op == Op::Input;
    reg.name += is_plain ? static_cast<char>(kFirstClock + graph[reg.clock].param - first_clock) : kNoClock;
    if (!is_plain) reg.next = builder.constant(reg.initial);
    reg.clock = reg.load = reg.load_value = NodeId::None;
  }
  graph.clocks_lowered = true;
}

void add_in_place(Graph& graph, RegionGraph::Domain& domain) {
  std::map<uint32_t, uint32_t> twins;
  for (const auto& [reg, next] : domain.at_commit)
    if (graph[next].op != Op::State || graph[next].copies != graph.registers[reg].copies ||
        !twins.emplace(graph[next].param, reg).second)
      return;
  std::vector<NodeId> nexts;
  for (const auto& [reg, next] : domain.at_edge) nexts.push_back(next);
  const std::vector<bool> is_read = cone_of(graph, nexts);
  verilane::Builder builder(graph);
  std::vector<NodeId> became(is_read.size());
  for (size_t i = 0; i < is_read.size(); ++i) {
    if (!is_read[i]) continue;
    Node node = graph.nodes[i];
    for (NodeId& operand : node.operands) operand = became[index_of(operand)];
    if (node.op == Op::State && twins.contains(node.param)) node.param = twins[node.param];
    builder.set_location(node.location);
    became[i] = builder.add_verbatim(std::move(node));
  }
  for (const auto& [reg, next] : domain.at_edge) {
    domain.in_place.emplace_back(twins.contains(reg) ? twins[reg] : reg, became[index_of(next)]);
    if (twins.contains(reg)) domain.catch_up.emplace_back(reg, builder.state(twins[reg]));
  }
}

uint64_t work_of(const Graph& graph) {
  constexpr uint64_t kWorkOfRegister = 4;  // A load and a store.
  uint64_t work = 0;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::State) work += kWorkOfRegister * words32(node.width);
    if (works_per_copy(node.op) && node.op < Op::Extract) work += words32(node.width);
    if (node.op == Op::Window) work += words32(std::min(graph[node.operands[0]].width, 1024U));
  }
  return work;
}

}  // namespace

RegionGraph fold_region(const Survey& survey, const ArrayRegion& region) {
  if (region.domains.size() > kMostDomains) decline("they have many different clocks");
  const Program design = DesignMaker(survey).run(region);
  Declarations declarations(design);
  std::vector<Diagnostic> warnings;
  Graph graph = to_graph(design, declarations, {}, warnings);
  if (std::ranges::count(warnings, "shared-static", &Diagnostic::name) != 0)
    decline("a function keeps a value between calls");
  graph.nets.clear();
  graph.hazards.clear();
  name_clocks(graph, region.inputs.size());
  graph = sweep(graph, KeepEdges::Yes);
  if (std::ranges::any_of(graph.registers, [](const Register& reg) { return reg.name.back() == kNoClock; }))
    decline("they have latches");
  if (std::ranges::any_of(graph.memories, [](const Memory& memory) { return !memory.writes.empty(); }))
    decline("they write memories");
  graph = expand_memories(graph, std::vector(graph.memories.size(), true));

  RegionGraph result{.spelled_work = work_of(graph)};
  result.graph = pack_picks(sweep(prune_muxes(simplify(fold(spread_vectors(graph))))));
  result.domains.resize(region.domains.size());
  for (uint32_t i = 0; i < result.graph.registers.size(); ++i) {
    const int clock = result.graph.registers[i].name.back() - kFirstClock;
    (clock % 2 == 0 ? result.domains[clock / 2].at_edge : result.domains[clock / 2].at_commit)
        .emplace_back(i, result.graph.registers[i].next);
  }
  for (RegionGraph::Domain& domain : result.domains) add_in_place(result.graph, domain);
  return result;
}

}  // namespace verilane::program
