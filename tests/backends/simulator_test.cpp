// The C++ interface, on every back end: against a whole run of the interpreter, and against its own state
// there.
#include "codegen/ir/graph/builder.h"
#include "library/elements.h"
#include "tests/backends/workbench.h"
#include "tests/random/campaign.h"
#include "tests/random/dice.h"
#include "tests/random/random_netlist.h"
#include "workflows/session/build.h"

namespace verilane::testing {
namespace {

using Names = std::vector<std::string>;

Simulator simulator_for(const Subject& subject, const Design& design, uint64_t lanes, uint64_t seed) {
  constexpr std::array kForms = {"auto", "array", "batch", "planes", "words", "scalar"};
  return Simulator(CompiledDesign::of(design),
                   {.lanes = lanes,
                    .backend = std::string(backend_name(subject.kind)),
                    .clocks = {"clk"},
                    .keep = seed % 8 < 4 ? "all" : "observed",
                    .seed = seed,
                    .init = "random",
                    .threads = 2,
                    .kernels = kForms.at(static_cast<size_t>(subject.options.form))});
}

Names names_of(const std::vector<Signal>& signals) {
  Names names;
  for (const Signal& signal : signals)
    if (signal.name != "clk") names.push_back(signal.name);
  return names;
}

Array dice_array(Dice& dice, uint32_t width, const Array::Shape& shape) {
  const Results values(width, shape);
  for (size_t at = 0; at < shape[0] * values.target.pitch; at += element_bytes(width))
    store_element(values.target.data + at, dice.bits(width));
  return values.array;
}

Bits value_at(const Array& array, size_t index, uint32_t width) {
  return element_value(static_cast<const std::byte*>(array.data()), index, width);
}

std::string saved(const Snapshot& snapshot) {
  const TempDir folder;
  snapshot.save(folder / "state");
  return read_file(folder / "state");
}

void check_same_state(Simulator& found, Simulator& expected) {
  const bool is_same = saved(found.snapshot()) == saved(expected.snapshot());
  REQUIRE(is_same);
}

/// Makes one call on both, after which their results and their states must agree.
void check_same_run(Simulator& found, Simulator& expected, const RunRequest& request) {
  const Trace trace = found.run(request);
  const Trace wanted = expected.run(request);
  CHECK(trace.stopped_after.to_vector() == wanted.stopped_after.to_vector());
  for (const auto& [name, rows] : wanted.signals)
    CHECK(trace.signals.at(name).to_vector() == rows.to_vector());
  check_same_state(found, expected);
}

void check_against_whole_run(Simulator& simulator, const Design& design, uint64_t seed) {
  constexpr uint64_t kCycles = 6;
  const Graph& netlist = design.netlist();
  const Recording rows = Subject()
                             .run(Model(design, {.clocks = {"clk"}}), {.cycles = 2 * kCycles,
                                                                       .lanes = simulator.lanes(),
                                                                       .seed = seed,
                                                                       .random = true,
                                                                       .init_random = true})
                             .rows;
  uint64_t wrong = 0;
  for (const uint64_t first : {uint64_t{0}, kCycles}) {
    const Trace trace = simulator.run(
        {.cycles = kCycles, .random = names_of(netlist.inputs), .record = names_of(netlist.outputs)});
    for (size_t i = 0; i < netlist.outputs.size(); ++i)
      for (size_t at = 0; at < simulator.lanes() * kCycles; ++at)
        wrong += value_at(trace.signals.at(netlist.outputs[i].name), at, netlist.outputs[i].width) !=
                 rows.value(at / kCycles, first + at % kCycles, i);
  }
  CHECK(wrong == 0);
}

/// One flavour for each seed, since every kernel costs a compile.
KERNEL_TEST(stepping, "a simulator agrees with the interpreter through runs, stops, writes and snapshots") {
  for (const uint64_t seed : campaign_seeds(1)) {
    CAPTURE(seed);
    Dice dice(seed);
    const auto flavour = static_cast<Flavour>(seed % 4);
    const Design design = Design::of([&] {
      Graph netlist = random_netlist(flavour, seed, flavour == Flavour::Words ? 2 : 1);
      Builder builder(netlist);
      netlist.inputs.push_back({"stop", 3});
      netlist.nets.push_back(
          {"stops", 1, false, builder.equals(builder.input(netlist.inputs.size() - 1), 0)});
      return netlist;
    }());
    const Graph& netlist = design.netlist();
    const uint64_t lanes =
        subject.options.form == KernelForm::Array || flavour > Flavour::Clocks ? 3 : 131 * (1 + seed % 3);
    Simulator found = simulator_for(subject, design, lanes, seed);
    Simulator expected = simulator_for(Subject(), design, lanes, seed);
    check_same_state(found, expected);
    check_against_whole_run(found, design, seed);
    expected.restore(found.snapshot());

    RunRequest stopping{.record = {netlist.outputs[0].name}, .until = "stops"};
    for (const Signal& input : netlist.inputs) {
      if (input.name == "clk") continue;
      const Array values = dice_array(dice, input.width, {lanes});
      for (Simulator* simulator : {&found, &expected}) simulator->set(input.name, values);
      if (input.name == "stop" || dice.one_in(2))
        stopping.inputs[input.name] =
            dice_array(dice, input.width,
                       input.name != "stop" && dice.one_in(2) ? Array::Shape{9} : Array::Shape{lanes, 9});
    }
    for (const Memory& memory : netlist.memories) {
      if (seed % 8 >= 4) break;  // It may have been dropped.
      const size_t first = dice.below(memory.depth);
      const size_t count = dice.between(1, memory.depth - first);
      const Array words =
          dice_array(dice, memory.width, dice.one_in(2) ? Array::Shape{count} : Array::Shape{lanes, count});
      for (Simulator* simulator : {&found, &expected}) simulator->set_memory(memory.name, words, first);
    }
    check_same_run(found, expected, stopping);
    check_same_run(found, expected, stopping);
    for (const Signal& output : netlist.outputs)
      CHECK(found.get(output.name).to_vector() == expected.get(output.name).to_vector());
    for (Simulator* simulator : {&found, &expected}) simulator->broadcast(lanes - 2);
    check_same_run(found, expected, stopping);
  }
}

ARRAY_TEST(long_steps, "a simulator's long runs of an array agree with the interpreter") {
  for (const uint64_t seed : campaign_seeds(1)) {
    CAPTURE(seed);
    const Design design = Design::of(random_netlist(Flavour::Streams, seed));
    Simulator found = simulator_for(subject, design, 1, seed);
    Simulator expected = simulator_for(Subject(), design, 1, seed);
    Names random = names_of(design.netlist().inputs);
    std::erase_if(random, [](const std::string& name) { return name == "load" || name == "valid"; });
    expected.set("load", 1);
    expected.run({.cycles = 1, .random = random});
    expected.set("load", 0);
    expected.set("valid", 1);
    found.restore(expected.snapshot());
    std::erase_if(random, [&](const std::string& name) { return found.signal(name).width > 64; });
    check_same_run(found, expected, {.cycles = 1100, .random = random});
  }
}

TEST_CASE("lanes keep their state when a long run moves them to words, and steps move them back") {
  if (!have(BackendKind::Portable)) return;
  Graph graph{.name = "t", .inputs = {{"clk", 1}, {"a", 32}}};
  graph.registers.push_back({"hash", 32, 1, Bits(32, 1), Bits(32)});
  Builder builder(graph);
  const NodeId mixed = builder.binary(Op::Add, builder.state(0), builder.input(1));
  graph.registers[0].next = builder.binary(Op::Xor, mixed, builder.binary(Op::Mul, mixed, builder.state(0)));
  graph.registers[0].clock = builder.input(0);
  graph.outputs.push_back({"y", 32, false, builder.state(0)});
  const Design design = Design::of(graph);

  constexpr uint64_t kLanes = 1000;
  const Build build(graph, {{{"clk"}}}, {}, {.lanes = kLanes}, BackendKind::Portable,
                    {.cache = Cache(), .threads = 2, .form = KernelForm::Batch});
  REQUIRE(build.words_pay_from() < 200'000);
  const auto cycles = static_cast<uint64_t>(build.words_pay_from()) + 100;
  Simulator chosen = simulator_for({BackendKind::Portable, {.cache = Cache(), .form = KernelForm::Batch}},
                                   design, kLanes, 0);
  Simulator planes = simulator_for({BackendKind::Portable, {.cache = Cache(), .form = KernelForm::Planes}},
                                   design, kLanes, 0);
  for (Simulator* simulator : {&chosen, &planes}) {
    std::ignore = simulator->run({.cycles = 3, .random = {"a"}});
    std::ignore = simulator->run({.cycles = cycles, .random = {"a"}});
  }
  check_same_state(chosen, planes);
  for (int i = 0; i < 60; ++i) check_same_run(chosen, planes, {.cycles = 1, .random = {"a"}});
}

}  // namespace
}  // namespace verilane::testing
