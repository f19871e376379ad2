#include <algorithm>

#include "codegen/passes/batch/live_state.h"
#include "codegen/passes/batch/plan.h"
#include "codegen/pipeline.h"
#include "support/threads.h"
#include "tests/passes/plan_runner.h"
#include "tests/passes/workbench.h"

namespace verilane::testing {
namespace {

using namespace batch;

/// Every stage of one kernel, whose inputs all come from the host.
struct Stages {
  Stages(const Graph& cycle_graph, const Target& target) {
    PassLog log;
    graph = to_batch_graph(cycle_graph, {}, log);
    run = {.kernels = {{std::vector(graph.inputs.size(), InputShape{InputShape::Kind::PerLane})}},
           .starts_by_lane = std::vector<bool>(graph.memories.size())};
    on_large_stack([&] {
      state = find_live_state(graph, run, target);
      tasks = map_circuit(slice_circuit(graph, run, run.kernels[0], state, target), target.logic);
      plan = plan_kernel(tasks, graph, run, run.kernels[0], target);
    });
    REQUIRE_EQ(find_defect(plan).value_or(""), "");
  }

  [[nodiscard]] size_t calls(CallKind kind) const {
    return std::ranges::count(tasks.calls, kind, &Call<uint32_t>::kind);
  }

  Graph graph;
  RunShape run;
  StatePlanes state;
  TaskGraph tasks;
  Plan plan;
};

Stages checked(const Graph& cycle_graph, const Target& target = Target::of(Isa::Avx512)) {
  Stages stages(cycle_graph, target);
  PlanRunner runner(stages.graph, stages.run, stages.state, stages.plan);
  Interpreter interpreter(cycle_graph);
  Dice dice(1);
  for (int cycle = 0; cycle < 12; ++cycle) {
    CAPTURE(cycle);
    const std::vector<Bits> inputs = random_inputs(cycle_graph, dice);
    REQUIRE((runner.step(inputs) == interpreter.step(inputs)));
  }
  return stages;
}

/// Builds a graph whose clocks are already lowered.
struct Sketch {
  NodeId input(uint32_t width) {
    graph.inputs.push_back({"i" + std::to_string(graph.inputs.size()), width});
    return builder.input(graph.inputs.size() - 1);
  }
  NodeId reg(uint32_t width) {
    graph.registers.push_back(
        {"r" + std::to_string(graph.registers.size()), width, 1, Bits(width), Bits(width)});
    return builder.state(graph.registers.size() - 1);
  }
  void set(NodeId reg, NodeId next) { graph.registers[graph[reg].param].next = next; }
  void output(NodeId value) {
    graph.outputs.push_back({"o" + std::to_string(graph.outputs.size()), graph[value].width, false, value});
  }
  Memory& memory(uint32_t depth, uint32_t width) {
    return graph.memories.emplace_back(
        Memory{"m", width, depth, 0, Bits(size_t{depth} * width), Bits(depth)});
  }

  Graph graph{.name = "sketch", .clocks_lowered = true};
  Builder builder{graph};
};

TEST_CASE("batch plans for every target keep the meaning of random graphs, and no warps race") {
  Target small_gpu = Target::of(Isa::Cuda);
  small_gpu.shared_bytes = 4096;
  const std::array targets = {Target::of(Isa::Portable), Target::of(Isa::Avx2), Target::of(Isa::Avx512),
                              Target::of(Isa::Cuda), small_gpu};
  const std::array flavours = {Flavour::Words, Flavour::Clocks, Flavour::Arrays};
  for (const uint64_t seed : campaign_seeds(15)) {
    CAPTURE(seed);
    checked(lowered(random_netlist(flavours[seed % flavours.size()], seed)), targets[seed % targets.size()]);
  }
}

TEST_CASE("nested multiplexers that hold a register cost one lookup a bit") {
  Sketch s;
  const NodeId q = s.reg(32);
  NodeId next = s.input(32);
  for (int level = 0; level < 3; ++level) next = s.builder.mux(s.input(1), next, q);
  s.set(q, next);
  s.output(q);
  CHECK(checked(s.graph).tasks.logic.luts.size() == 33);
}

TEST_CASE(
    "a chain of multiplexers with one bit tapped at each link takes gates in proportion to its length") {
  const auto gates = [](int links) {
    Sketch s;
    NodeId value = s.input(8);
    for (int link = 0; link < links; ++link) {
      s.output(s.builder.extract(value, 0, 1));
      value = s.builder.mux(s.input(1), s.input(8), value);
    }
    s.output(value);
    const Target target = Target::of(Isa::Avx2);
    const Stages stages = checked(s.graph, target);
    return slice_circuit(stages.graph, stages.run, stages.run.kernels[0], stages.state, target).gates.size();
  };
  CHECK(gates(60) < 4 * gates(20));
}

TEST_CASE("register bits that never change, or that nothing observes, take no plane") {
  Sketch s;
  const NodeId stuck = s.reg(4);
  const NodeId count = s.reg(8);
  s.set(stuck, s.builder.binary(Op::And, stuck, s.input(4)));
  s.set(count, s.builder.binary(Op::Add, count, s.input(8)));
  s.output(stuck);
  s.output(s.builder.extract(count, 2, 1));
  CHECK(checked(s.graph).state.bits.size() == 3);
}

TEST_CASE("registers that swap are updated in place on every target") {
  Sketch s;
  const NodeId a = s.reg(2000);
  const NodeId b = s.reg(2000);
  s.graph.registers[0].initial = Bits::ones(2000);
  s.set(a, b);
  s.set(b, a);
  s.output(s.builder.unary(Op::ReduceXor, s.builder.binary(Op::And, a, s.input(2000))));
  for (const Isa isa : {Isa::Avx2, Isa::Cuda})
    CHECK(checked(s.graph, Target::of(isa)).state.bits.size() == 4000);
}

TEST_CASE(
    "a large memory stays words, its byte ports become one, and a read is enabled only where it is used") {
  Sketch s;
  Memory& memory = s.memory(64, 32);
  const NodeId address = s.builder.resize(s.input(1), 6);
  const NodeId data = s.input(32);
  for (uint32_t byte = 0; byte < 4; ++byte)
    memory.writes.push_back(
        {address, data,
         s.builder.mux(s.input(1), s.builder.constant(32, 0xffU << 8 * byte), s.builder.constant(32, 0))});
  s.output(s.builder.mux(s.input(1), s.builder.mem_read(0, address), data));
  const Stages stages = checked(s.graph);
  REQUIRE(stages.calls(CallKind::Write) == 1);
  CHECK(std::ranges::find(stages.tasks.calls, CallKind::Write, &Call<uint32_t>::kind)->operands[3].size() ==
        4);
  CHECK(std::ranges::find(stages.tasks.calls, CallKind::Read, &Call<uint32_t>::kind)->operands[0][0] != 0);
}

TEST_CASE("a small memory becomes gates") {
  Sketch s;
  const NodeId address = s.input(2);
  s.memory(4, 8).writes.push_back({address, s.input(8), s.input(8)});
  s.output(s.builder.mem_read(0, address));
  const Stages stages = checked(s.graph);
  CHECK(stages.calls(CallKind::Read) == 0);
  CHECK(stages.state.bits.size() == 32);
}

TEST_CASE("only wide multipliers and dividers leave the sliced form") {
  for (const uint32_t width : {8, 64}) {
    Sketch s;
    const NodeId a = s.input(width);
    const NodeId b = s.input(width);
    for (const Op op : {Op::Mul, Op::Div}) s.output(s.builder.binary(op, a, b));
    const Stages stages = checked(s.graph, Target::of(Isa::Avx2));
    CHECK(stages.calls(CallKind::Multiply) == (width == 64 ? 1 : 0));
    CHECK(stages.calls(CallKind::Divide) == (width == 64 ? 1 : 0));
  }
}

TEST_CASE("a dense table of constants takes under three two-input gates for every eight bits") {
  Sketch s;
  Dice dice(3);
  s.output(s.builder.window(s.builder.constant(dice.bits(2048)), s.input(8), 8, 8));
  CHECK(checked(s.graph, Target::of(Isa::Avx2)).tasks.logic.luts.size() < 3 * 256);
}

}  // namespace
}  // namespace verilane::testing
