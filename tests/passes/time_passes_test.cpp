// What the time passes take and decline. The back-end tests run the kernels that result.
#include "codegen/ir/graph/builder.h"
#include "codegen/passes/word/specialise.h"
#include "tests/passes/workbench.h"

namespace verilane::testing {
namespace {

/// The remarks on 100 lanes behind a window. %6 is a lane's bit of it, %2 its count, and %3 its history.
std::string explained(const std::string& rest) {
  const Graph graph = parse_graph(R"(
    graph "g" lowered
    input "index" 8
    register "ring" 300 next %1
    %0 = input 8 0
    %1 = state 300 0
    %2 = state 8x100 1
    %3 = state 3x100 2
    %4 = const 8 1
    %5 = window 100 %1 %0 1
    %6 = spread 1x100 %5
    %7 = add 8x100 %2 %4
    %8 = sub 8x100 %2 %4
    %9 = mux 8x100 %6 %7 %2
  )" + rest);
  std::string text;
  for (const Remark& remark :
       compile_array_kernel(graph, KernelShape::general(graph), Target::of(Isa::Avx2)).remarks)
    text += remark.pass + ": " + remark.text + "\n";
  return text;
}

/// The same, where the last node is the count's next value and the history stays as it is.
std::string explained_count(const std::string& nodes) {
  const size_t last = nodes.rfind('%', nodes.rfind('='));
  return explained(nodes + "\nregister \"count\" 8x100 next " + nodes.substr(last, 3) +
                   "\nregister \"history\" 3x100 next %3");
}

void check_says(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(contains(text, part), text, " lacks ", part);
}

TEST_CASE("counters that go up, go down, take wide steps or are widened on the way are carry-save") {
  const std::string taken = "'count' is a carry-save counter: ";
  check_says(explained_count("%10 = mux 8x100 %6 %7 %2"), taken + "1 one-bit term");
  check_says(explained_count("%10 = mux 8x100 %6 %2 %8"), taken + "1 one-bit term");
  check_says(explained_count("%10 = mux 8x100 %6 %7 %8"), taken + "2 one-bit term");
  check_says(explained_count("%10 = add 8x100 %0 %2 \n %11 = mux 8x100 %6 %10 %2"), taken + "8 one-bit term");
  check_says(explained_count(R"(
    %10 = const 24 0
    %11 = concat 32x100 %9 %10
    %12 = const 32 2
    %13 = add 32x100 %11 %12
    %14 = extract 8x100 %13 0)"),
             taken + "2 one-bit term");
}

TEST_CASE("a counter that saturates or clears is declined, with the reason") {
  const std::string saturating = explained_count(R"(
    %10 = const 8 ff
    %11 = eq 1x100 %2 %10
    %12 = mux 8x100 %11 %2 %9)");
  check_says(saturating, "counters: declined 'count': its step depends on its own value");
  check_says(saturating, "time-chunks: declined: 'count' depends on its own past");
  check_says(explained_count("%10 = mux 8x100 %6 %7 %4"), "declined 'count': it may be cleared");
}

TEST_CASE("a counter that something reads is declined") {
  check_says(explained(R"(
    %10 = extract 3x100 %2 0
    register "count" 8x100 next %9
    register "history" 3x100 next %10)"),
             "declined 'count': other logic or a recorded output reads it");
}

TEST_CASE("a shift register forgets after its length, and one with feedback never does") {
  const auto shifting_in = [](const std::string& bit) {
    return explained(R"(
      %10 = extract 2x100 %3 0
      %11 = extract 1x100 %3 2
      %12 = xor 1x100 %6 %11
      %13 = mux 8x100 %11 %7 %2
      %14 = concat 3x100 )" +
                     bit + R"( %10
      register "count" 8x100 next %13
      register "history" 3x100 next %14)");
  };
  check_says(shifting_in("%6"), "a warm-up of 3");
  check_says(shifting_in("%12"), "'history' depends on its own past, so it never forgets");
}

TEST_CASE("a window may be a left shift, or two shifts that make a rotation") {
  const std::string shifts = R"(
    %10 = shl 300 %1 %0
    %11 = extract 100 %10 200
    %12 = or 100 %5 %11
  )";
  for (const std::string window : {"%11", "%12"}) {
    const std::string text =
        explained_count(shifts + "%13 = spread 1x100 " + window + "\n%14 = mux 8x100 %13 %7 %2");
    check_says(text, "pre-shifted banks");
    check_says(text, "is a carry-save counter");
  }
}

TEST_CASE("lanes that read a changing word or each other keep the order of cycles") {
  check_says(explained_count(R"(
    %10 = add 8 %0 %0
    %11 = const 92 0
    %12 = concat 100 %10 %11
    %13 = spread 1x100 %12
    %14 = mux 8x100 %13 %7 %2)"),
             "loop-order: declined: lanes read a changing word that is no window");
  check_says(explained_count("%10 = pick 8 %2 %0 \n %11 = add 8x100 %9 %10"),
             "loop-order: declined: lanes feed other lanes");
}

/// The registers, each as an output, after the facts' span of cycles from a random state.
std::vector<Bits> state_after_span(const Graph& graph, const TimeFacts& facts, uint64_t start) {
  StateValues state = StateValues::initial(graph);
  Graph observed = graph;
  Builder builder(observed);
  Dice dice(start);
  for (size_t i = 0; i < graph.registers.size(); ++i) {
    if (!facts.changes[i]) continue;
    state.registers[i] = dice.bits(state.registers[i].width());
    const NodeId all = builder.pack(builder.state(i));
    if (!facts.is_counter(i)) observed.outputs.push_back({"state", builder.width(all), false, all});
  }
  Interpreter interpreter(observed, state);
  Dice inputs(0);
  for (uint32_t cycle = 0; cycle < facts.memory_span.value_or(0); ++cycle)
    interpreter.step(random_inputs(graph, inputs));
  return interpreter.step(random_inputs(graph, inputs));
}

TEST_CASE(
    "in random designs, counters are themselves plus their steps, and state forgets when it is said to") {
  size_t counters = 0;
  size_t forgetful = 0;
  for (const uint64_t seed : campaign_seeds(40)) {
    CAPTURE(seed);
    PassLog log;
    const Graph general = to_array_graph(lowered(random_netlist(Flavour::Streams, seed)), {}, log);
    KernelShape running{{InputShape::constant(Bits(1, 0)), InputShape::constant(Bits(1, 1))}, false};
    running.inputs.resize(general.inputs.size());
    Graph graph = specialise(general, running);
    Remarks remarks;
    const TimeFacts facts = analyse_time(graph, remarks);
    if (facts.memory_span) {
      REQUIRE(state_after_span(graph, facts, 1) == state_after_span(graph, facts, 2));
      ++forgetful;
    }

    Builder builder(graph);
    for (const Counter& counter : facts.counters) {
      const NodeId all = builder.pack(builder.state(counter.reg));
      graph.outputs.push_back({"count", builder.width(all), false, all});
    }
    Graph stepped = graph;
    Builder adder(stepped);
    for (const Counter& counter : facts.counters)
      stepped.registers[counter.reg].next = adder.binary(Op::Add, adder.state(counter.reg), counter.step);
    check_same_meaning(graph, stepped);
    counters += facts.counters.size();
  }
  CHECK(counters >= 20);
  CHECK(forgetful >= 10);
}

}  // namespace
}  // namespace verilane::testing
