#include <ctime>

#include "codegen/pipeline.h"
#include "cuda/gpu.h"
#include "engine/prepare.h"
#include "sim/stimulus/random.h"
#include "tests/backends/workbench.h"
#include "tests/random/campaign.h"
#include "tests/random/random_logic.h"
#include "tests/random/random_netlist.h"

namespace verilane::testing {
namespace {

Model random_model(Flavour flavour, uint64_t seed, size_t parts) {
  const SamplePoint sample = seed % 2 == 0 ? SamplePoint::AfterEdge : SamplePoint::BeforeEdge;
  return Model(Design::of(random_netlist(flavour, seed, parts)), {.clocks = {"clk"}, .sample = sample});
}

/// Adds cycles in which `load` and `valid` may be held, and all else is random.
void extend(Stimulus& stimulus, const Model& model, uint64_t cycles, bool recorded,
            const std::map<std::string, uint64_t>& held = {}) {
  Segment segment{stimulus.cycles(), cycles, {}, recorded};
  for (const Signal& input : model.cycle_graph().inputs) {
    Drive& drive =
        segment.drives.emplace_back(Random{random_key(0, input.name), RandomShape::uniform(input.width)});
    if (held.contains(input.name)) drive = Held{Bits(input.width, held.at(input.name))};
  }
  stimulus.segments.push_back(std::move(segment));
}

void check_random_graphs(const Subject& subject, Flavour flavour, size_t parts, uint64_t lanes) {
  for (const uint64_t seed : campaign_seeds(2)) {
    CAPTURE(seed);
    const Model model = random_model(flavour, seed, parts);
    Stimulus stimulus{.lanes = lanes, .init_seed = seed};
    extend(stimulus, model, 24, true);
    subject.check(model, stimulus);
  }
}

/// Words and masks pass from early in the cycle to late, and registers trade their values.
void cut_cycle(Subject& subject) {
  const uint32_t stages = subject.kind == BackendKind::Cuda ? 1800 : 120;
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 40}}};
  Builder builder(graph);
  for (uint32_t i = 0; i < 20; ++i)
    graph.registers.push_back({"r" + std::to_string(i), 40, 1, Bits(40, i), Bits(40)});
  std::vector<NodeId> values = {builder.input(0)};
  std::vector<NodeId> tests = {builder.extract(values[0], 0, 1)};
  for (uint32_t i = 0; i < stages; ++i) {
    const NodeId sum = builder.binary(Op::Add, values.back(), builder.state(i % 20));
    tests.push_back(builder.binary(Op::Less, sum, values[i / 2]));
    values.push_back(builder.mux(tests[i / 3], sum, builder.binary(Op::Xor, sum, values[i / 5])));
  }
  for (uint32_t i = 0; i < 20; ++i)
    graph.registers[i].next = i < 4 ? builder.state(i ^ 1) : values[stages * i / 20];
  graph.outputs.push_back({"y", 40, false, values.back()});
  subject.check(Model(Design::of({.name = "t", .inputs = graph.inputs})).with_graph(graph),
                StimulusOptions{.cycles = 70, .lanes = 37, .record_from = 0, .random = true});
}
VERILANE_CASES("a cycle that is cut into functions agrees with the interpreter", cut_cycle, " words", Words)
VERILANE_CASE("a cycle that is cut into functions agrees with the interpreter", cut_cycle, "portable",
              Portable, " scalar", Scalar)

/// Rare conditions guard long chains, a division, and a memory whose depth is no power of two. Under them
/// registers trade their values, and the ones that make the conditions change.
void rare_work(Subject& subject) {
  constexpr uint32_t kRegisters = 12;
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 40}, {"b", 40}}};
  Builder builder(graph);
  graph.memories.push_back(
      {.name = "ram", .width = 40, .depth = 300, .initial = Bits::ones(12'000), .undefined = Bits(300)});
  for (uint32_t i = 0; i < 2 * kRegisters; ++i) {
    const uint32_t width = i < kRegisters ? 40 : 1;
    graph.registers.push_back({std::string(i + 1, 'r'), width, 1, Bits(width, i), Bits(width)});
  }
  const auto chain = [&](NodeId value, uint32_t from) {
    for (uint32_t i = from; i < from + 9; ++i)
      value = builder.binary(i % 2 == 0 ? Op::Add : Op::Xor, value, builder.state(i % kRegisters));
    return value;
  };
  std::vector<NodeId> all;
  for (uint32_t i = 0; i < kRegisters; ++i) {
    const NodeId flag = builder.state(kRegisters + i / 2);
    const NodeId rare = builder.equals(builder.extract(builder.input(0), i / 4, 2 + i / 2), 1);
    const NodeId address = builder.extract(chain(builder.input(1), i), 3, 9);
    const NodeId loaded =
        builder.binary(i == 7 ? Op::Div : Op::Sub, builder.mem_read(0, address), builder.state(i));
    const NodeId next =
        i < 4 ? builder.state(i ^ 1) : builder.mux(flag, chain(loaded, i + 1), builder.state(i));
    all.push_back(graph.registers[i].next = builder.mux(rare, next, builder.state(i)));
    all.push_back(graph.registers[kRegisters + i].next =
                      builder.mux(i % 2 == 0 ? rare : builder.invert(flag), builder.extract(loaded, i, 1),
                                  builder.state(kRegisters + i)));
    if (i % 5 == 0) graph.memories[0].writes.push_back({address, chain(loaded, i), builder.repeat(rare, 40)});
  }
  for (NodeId& value : all) value = builder.state(&value - all.data());
  graph.outputs.push_back({"y", 41 * kRegisters, false, builder.concat(all)});
  subject.check(Model(Design::of({.name = "t", .inputs = graph.inputs})).with_graph(graph),
                StimulusOptions{.cycles = 400, .lanes = 34, .record_from = 0, .random = true});
}
VERILANE_CASES("work that is skipped behind branches is never missed", rare_work, " words", Words)
VERILANE_CASES("work that is skipped behind branches is never missed", rare_work, " scalar", Scalar)

/// Labels at both ends of a word's range, some of them shared between two tests.
void labels_and_reversals(Subject& subject) {
  Graph netlist{.inputs = {{"a", 7}, {"b", 70}}};
  Builder builder(netlist);
  const NodeId wrapped =
      builder.binary(Op::Sub, builder.resize(builder.input(0), 32), builder.constant(32, 64));
  NodeId any = builder.extract(builder.input(1), 0, 1);
  NodeId none = builder.extract(builder.input(1), 1, 1);
  for (uint32_t i = 0; i < 40; ++i) {
    any = builder.binary(Op::Or, any, builder.equals(wrapped, i * 3 - 61));
    none = builder.binary(Op::And, none, builder.invert(builder.equals(wrapped, i * 2 - 1)));
  }
  std::vector<NodeId> bits = {any, none};
  for (uint32_t i = 0; i < 67; ++i) bits.push_back(builder.extract(builder.input(1), 68 - i, 1));
  netlist.outputs.push_back({"y", 69, false, builder.concat(bits)});
  subject.check(Model(Design::of(netlist)), {.cycles = 100, .lanes = 33, .random = true});
}
VERILANE_CASES("long lists of labels and reversed bits agree with the interpreter", labels_and_reversals,
               " words", Words)

void arrays_off_chip(Subject& subject) {
  subject.options.shared_limit = 64;
  check_random_graphs(subject, Flavour::Arrays, 2, 3);
}
VERILANE_CASE("random arrays agree with the interpreter when they outgrow shared memory", arrays_off_chip,
              "cuda", Cuda, " array", Array)

KERNEL_TEST(words, "random logic and memories agree with the interpreter") {
  check_random_graphs(subject, Flavour::Words, 6, 67);
}

KERNEL_TEST(word_edges, "each cheap operation is right on either side of a word's edge") {
  Graph netlist{.inputs = {{"a", 129}, {"b", 129}, {"amount", 8}}};
  Builder builder(netlist);
  for (const uint32_t width : {63, 64, 65, 129}) {
    const NodeId a = builder.extract(builder.input(0), 0, width);
    const NodeId b = builder.extract(builder.input(1), 129 - width, width);
    const NodeId amount = builder.input(2);
    for (const NodeId value :
         {builder.invert(a), builder.binary(Op::Add, a, b), builder.binary(Op::Sub, a, b),
          builder.binary(Op::Less, a, b), builder.binary(Op::Shl, a, amount),
          builder.window(a, amount, 1, width), builder.repeat(builder.unary(Op::ReduceXor, b), width)})
      netlist.outputs.push_back(
          {"y" + std::to_string(netlist.outputs.size()), builder.width(value), false, value});
  }
  subject.check(Model(Design::of(netlist)), {.cycles = 20, .lanes = 5, .random = true});
}

KERNEL_TEST(clocks, "random clockings agree with the interpreter") {
  check_random_graphs(subject, Flavour::Clocks, 2, 35);
}

KERNEL_TEST(arrays, "random arrays agree with the interpreter") {
  check_random_graphs(subject, Flavour::Arrays, subject.options.form == KernelForm::Array ? 2 : 1, 3);
}

// It has deep logic whose paths part and meet again, and concatenations of hundreds of parts. Spelled badly,
// either takes NVRTC far more than linear time.
TEST_CASE("NVRTC compiles a random array in seconds" * doctest::test_suite("nvrtc")) {
  const std::optional<Toolchain> nvrtc = cuda::toolchain(90);
  if (!nvrtc) return skip("NVRTC is not installed");
  PassLog log;
  const Graph graph = to_array_graph(random_model(Flavour::Arrays, 0, 2).cycle_graph(), {}, log);
  const std::array kernels = {
      compile_array_kernel(graph, KernelShape::general(graph), Target::of(Isa::Cuda))};
  const std::clock_t start = std::clock();
  CHECK(read_file(compiled_kernels(kernels, *nvrtc, EngineOptions()).at(0)).starts_with("\177ELF"));
  CHECK(std::clock() - start < 30 * CLOCKS_PER_SEC);
}

/// Adds registers that feed each other at random, and an output of them all. Their names hold no digit, so
/// nothing folds.
void add_tangle(Graph& netlist, size_t registers) {
  Builder builder(netlist);
  Dice dice(1);
  std::vector<NodeId> states;
  for (size_t i = 0; i < registers; ++i) {
    netlist.registers.push_back({.name = std::string(i + 1, 't'),
                                 .width = 12,
                                 .initial = dice.bits(12),
                                 .undefined = Bits(12),
                                 .clock = builder.input(0)});
    states.push_back(builder.state(netlist.registers.size() - 1));
  }
  NodeId previous = builder.resize(builder.input(netlist.inputs.size() - 1), 12);
  for (const NodeId state : states) {
    const NodeId mixed = builder.binary(Op::Xor, previous, states[dice.below(registers)]);
    previous = builder.binary(Op::Add, mixed, state);
    netlist.registers[netlist[state].param].next = previous;
  }
  netlist.outputs.push_back({"tangle", 12, false, previous});
}

ARRAY_TEST(long_cycle, "a cycle too long for one function agrees with the interpreter") {
  for (const Flavour flavour : {Flavour::Words, Flavour::Arrays}) {
    Graph netlist = random_netlist(flavour, 1);
    add_tangle(netlist, 550);
    const Model model(Design::of(netlist), {.clocks = {"clk"}});
    PassLog log;
    const Graph graph = to_array_graph(model.cycle_graph(), {}, log);

    const std::string source =
        compile_array_kernel(graph, KernelShape::general(graph), Target::of(Isa::Avx2)).source;
    for (const char* sign_of_length : {"= passed[", "r.words["})
      REQUIRE(source.find(sign_of_length) != std::string::npos);
    subject.check(model, {.cycles = 24, .lanes = 2, .random = true});
  }
}

ARRAY_TEST(streams, "random counters, and near misses of them, agree with the interpreter") {
  subject.options.specialise_from = 100;
  for (const uint64_t seed : campaign_seeds(4)) {
    CAPTURE(seed);
    const Model model = random_model(Flavour::Streams, seed, 1);
    std::map<std::string, uint64_t> running = {{"load", 0}};
    if (seed % 4 != 3) running["valid"] = 1;
    Stimulus stimulus;
    extend(stimulus, model, 1, false, {{"load", 1}});
    extend(stimulus, model, 333, false, running);
    extend(stimulus, model, 2, false, {{"load", 0}});
    extend(stimulus, model, 128, false, running);
    extend(stimulus, model, 4, true, running);
    subject.check(model, stimulus);
  }
}

}  // namespace
}  // namespace verilane::testing
