// The passes that rewrite a graph node by node, and the whole word-level pipeline.
#include "codegen/passes/word/expand_memories.h"
#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"
#include "codegen/passes/word/specialise.h"
#include "tests/passes/workbench.h"

namespace verilane::testing {
namespace {

/// A graph whose nodes %0, %1 and %2 are the inputs s (1 bit), a and b (8 bits each).
Graph over_inputs(const std::string& rest) {
  return parse_graph(R"(
    graph "g" lowered
    input "s" 1
    input "a" 8
    input "b" 8
    %0 = input 1 0
    %1 = input 8 1
    %2 = input 8 2
  )" + rest);
}

TEST_CASE("simplify folds constants and identities") {
  const Graph before = over_inputs(R"(
    %3 = const 8 3
    %4 = sub 8 %3 %3
    %5 = mul 8 %2 %4
    %6 = or 8 %5 %1
    %7 = extract 3 %6 0
    %8 = extract 5 %6 3
    %9 = concat 8 %7 %8
    %10 = mux 8 %0 %9 %1
    output "y" 8 = %10)");
  const Graph after = simplify(before);
  check_same_meaning(before, after);
  CHECK(after.nodes.size() == 1);
}

TEST_CASE("simplify moves a scaled index into the stride, unless the product can wrap") {
  for (const int index_bits : {2, 8}) {
    const Graph before = over_inputs(R"(
      %3 = const 8 )" + Bits::ones(index_bits).hex() +
                                     R"(
      %4 = extract 2 %2 0
      %5 = const 6 0
      %6 = concat 8 %4 %5
      %7 = mul 8 %6 %3
      %8 = window 3 %1 %7 1
      output "y" 3 = %8)");
    const Graph after = simplify(before);
    check_same_meaning(before, after);
    CHECK(count_of(after, Op::Mul) == (index_bits == 2 ? 0 : 1));
  }
}

TEST_CASE("prune_muxes bypasses a decided multiplexer, unless something else reads it") {
  const std::string nested = R"(
    %3 = mux 8 %0 %1 %2
    %4 = add 8 %3 %2
    %5 = mux 8 %0 %4 %1
    output "y" 8 = %5
  )";
  for (const bool shared : {false, true}) {
    const Graph before = over_inputs(nested + (shared ? R"(output "z" 8 = %4)" : ""));
    const Graph after = prune_muxes(before);
    check_same_meaning(before, after);
    CHECK(count_of(after, Op::Mux) == (shared ? 2 : 1));
  }
}

TEST_CASE("prune_muxes takes no fact about one lane to another") {
  const Graph before = over_inputs(R"(
    %3 = spread 1x8 %1
    %4 = spread 1x8 %2
    %5 = mux 1x8 %3 %4 %0
    %6 = gather 1x8 %5 1 2 3 4 5 6 7 0
    %7 = mux 1x8 %3 %6 %0
    %8 = pack 8 %7
    output "y" 8 = %8)");
  check_same_meaning(before, prune_muxes(before));
}

const std::string kWithState = R"(
  %3 = state 8 0
  %4 = state 8 1
  %5 = mux 8 %0 %1 %4
  %6 = memread 8 %2 1
  register "unread" 8 next %3
  register "kept" 8 initial 5 next %5
  memory "unread" 8x4
  memory "ram" 8x3 from 1 initial 123456
  write %0 %4 %1
  output "y" 8 = %6
  output "z" 8 = %4)";

TEST_CASE("sweep drops the state that no output depends on") {
  const Graph before = over_inputs(kWithState);
  const Graph after = sweep(before);
  check_same_meaning(before, after);
  CHECK(after.registers.size() == 1);
  CHECK(after.memories.size() == 1);
}

TEST_CASE("expand_memories makes a register of each word") {
  const Graph before = over_inputs(kWithState);
  const Graph after = sweep(expand_memories(before, {true, true}));
  check_same_meaning(before, after);
  CHECK(after.memories.empty());
  CHECK(after.registers.back().name == "ram[3]");
}

TEST_CASE("specialise leaves a register that cannot change reading itself") {
  Graph before = over_inputs(kWithState);
  for (Signal& output : std::span(before.outputs).subspan(1)) output.effect = Effect::AtStop;
  const KernelShape shape{{InputShape::constant(Bits(1, 0)), {}, {}}, false};
  const Graph after = specialise(before, shape);
  check_same_meaning(before, after, shape);
  CHECK(after[after.registers[1].next].op == Op::State);
  CHECK(count_of(after, Op::MemRead) == 0);
}

void check_pipeline(Flavour flavour, size_t usual_count) {
  for (const uint64_t seed : campaign_seeds(usual_count)) {
    CAPTURE(seed);
    const Graph before = lowered(random_netlist(flavour, seed),
                                 seed % 2 == 0 ? SamplePoint::AfterEdge : SamplePoint::BeforeEdge);
    PassLog log;
    Graph after = to_array_graph(before, {}, log);
    check_same_meaning(before, after);

    Dice dice(seed);
    KernelShape shape{.has_results = !dice.one_in(3)};
    after.outputs.back().effect = Effect::AtStop;
    for (const Bits& value : random_inputs(before, dice))
      shape.inputs.push_back(dice.one_in(2) ? InputShape::constant(value) : InputShape());
    check_same_meaning(after, specialise(after, shape), shape);
    if (flavour == Flavour::Words)
      check_same_meaning(before, expand_memories(before, std::vector(before.memories.size(), true)));
  }
}

TEST_CASE("random logic keeps its meaning through the passes") { check_pipeline(Flavour::Words, 200); }
TEST_CASE("random clockings keep their meaning through the passes") { check_pipeline(Flavour::Clocks, 100); }
TEST_CASE("random arrays keep their meaning through the passes") { check_pipeline(Flavour::Arrays, 40); }
TEST_CASE("random counters keep their meaning through the passes") { check_pipeline(Flavour::Streams, 20); }

}  // namespace
}  // namespace verilane::testing
