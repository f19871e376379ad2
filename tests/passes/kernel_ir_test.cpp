#include <fmt/format.h>

#include "codegen/ir/graph/text.h"
#include "codegen/passes/array/array_kernel.h"
#include "codegen/passes/batch/plan.h"
#include "codegen/passes/batch/word_plan.h"
#include "tests/passes/workbench.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

Graph wide_accumulator() {
  return parse_graph(R"(graph "t" lowered
    input "a" 100
    %0 = input 100 0
    %1 = state 100 0
    %2 = add 100 %0 %1
    %3 = extract 4 %2 70
    register "sum" 100 next %2
    output "y" 4 = %3)",
                     "test");
}

TEST_CASE("an array kernel's plan has a text form, and its verifier finds what is broken") {
  Remarks remarks;
  ArrayPlan plan = plan_array_kernel(wide_accumulator(), Target::of(Isa::Avx2), remarks);
  REQUIRE_EQ(find_defect(plan).value_or(""), "");
  CHECK(to_text(plan).ends_with(R"(cycle
  carry %0 %1 -> %2 in scratch[0]
  barrier
  local %2 -> %3 in local
  move local to row[0] %3
  barrier
  move scratch[0] to state[0] %2
  barrier
)"));

  std::vector<Step>& steps = plan.cycle[0];
  std::string expected;
  SUBCASE("a step out of order") {
    std::swap(steps[0], steps[2]);
    expected = "%2 is read before it is computed";
  }
  SUBCASE("a local of another function") {
    const std::vector<Step> rest(steps.begin() + 3, steps.end());
    steps.resize(3);
    plan.cycle.push_back(rest);
    expected = "%3 is read before it is computed";
  }
  SUBCASE("too little scratch memory") {
    plan.launch.slot_bytes = 8;
    expected = "%2 has no home that holds it";
  }
  SUBCASE("too short a row") {
    plan.row.words = 0;
    expected = "%3 is moved out of bounds";
  }
  CHECK_EQ(find_defect(plan).value_or(""), expected);
}

TEST_CASE("a GPU keeps an array on its chip, and waits only between steps that depend on each other") {
  Graph graph{.clocks_lowered = true};
  Builder builder(graph);
  constexpr uint32_t kCopies = 2048;
  graph.registers.push_back({"cell", 1, kCopies, Bits(kCopies, 5), Bits(kCopies)});
  const auto neighbour = [&](uint32_t by) {
    std::vector<uint32_t> map;
    for (uint32_t k = 0; k < kCopies; ++k) map.push_back((k + by) % kCopies);
    return builder.gather(builder.state(0), map);
  };
  graph.registers[0].next = builder.binary(Op::Xor, neighbour(1), neighbour(kCopies - 1));
  Remarks remarks;
  Target target = Target::of(Isa::Cuda);
  const ArrayPlan plan = plan_array_kernel(graph, target, remarks);
  REQUIRE_EQ(find_defect(plan).value_or(""), "");
  CHECK(plan.is_on_chip);
  CHECK(std::ranges::count(plan.homes, Home::Kind::Thread, &Home::kind) == 2);
  CHECK(std::ranges::count_if(plan.cycle[0], [](const Step& step) {
          return std::holds_alternative<step::Barrier>(step);
        }) == 2);
  target.shared_bytes = 256;
  CHECK(!plan_array_kernel(graph, target, remarks).is_on_chip);
}

TEST_CASE("a word kernel tests neighbouring labels with one shift") {
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 12}}};
  Builder builder(graph);
  NodeId any = builder.equals(builder.input(0), 0x700);
  for (uint32_t label = 0x323; label < 0x340; label += 2)
    any = builder.binary(Op::Or, any, builder.equals(builder.input(0), label));
  graph.outputs.push_back({"y", 1, false, any});
  const words::Plan plan =
      words::plan_kernel(graph, {KernelForm::Words}, KernelShape::general(graph), Target::of(Isa::Cuda));
  CHECK(std::ranges::count(plan.code, words::Kind::Equal, &words::Instruction::kind) == 1);
  CHECK(std::ranges::count(plan.code, words::Kind::Right, &words::Instruction::kind) == 1);
}

TEST_CASE("a scalar kernel branches around a register's logic while it is not enabled") {
  Graph graph{.clocks_lowered = true, .inputs = {{"a", 32}, {"enable", 1}}};
  Builder builder(graph);
  graph.registers.push_back({"q", 32, 1, Bits(32), Bits(32)});
  NodeId power = builder.state(0);
  for (int i = 0; i < 30; ++i)
    power = builder.binary(i % 2 == 0 ? Op::Mul : Op::Add, power, builder.input(0));
  graph.registers[0].next = builder.mux(builder.input(1), power, builder.state(0));
  graph.outputs.push_back({"y", 32, false, builder.state(0)});
  words::Plan plan =
      words::plan_kernel(graph, {KernelForm::Scalar}, KernelShape::general(graph), Target::of(Isa::Avx2));
  REQUIRE_EQ(find_defect(plan).value_or(""), "");
  REQUIRE(plan.branches.size() == 1);
  words::Branch& branch = plan.branches[0];
  CHECK(to_text(plan).find(fmt::format("if %{} until %{}\n", branch.test, branch.end)) != std::string::npos);
  for (size_t i = 0; i < plan.code.size(); ++i)
    if (plan.code[i].kind == words::Kind::Mul || plan.code[i].kind == words::Kind::Commit)
      CHECK((i >= branch.first && i < branch.end));

  std::string expected;
  SUBCASE("a value that is not among its branch's results") {
    --branch.end;
    expected = "reads a value that is gone";
  }
  SUBCASE("a test within its own branch") {
    branch.test = branch.first;
    expected = "starts a branch with no mask to test";
  }
  CHECK(find_defect(plan).value_or("").ends_with(expected));
}

TEST_CASE("a batch kernel's plan has a text form, and its verifier finds what is broken") {
  const Graph graph = wide_accumulator();
  const Target target = Target::of(Isa::Avx2);
  const RunShape run{.kernels = {KernelShape::general(graph)}};
  const batch::TaskGraph tasks = map_circuit(
      batch::slice_circuit(graph, run, run.kernels[0], StatePlanes::all_of(graph), target), target.logic);
  batch::Plan plan = plan_kernel(tasks, graph, run, run.kernels[0], target);
  REQUIRE_EQ(find_defect(plan).value_or(""), "");
  for (const char* line :
       {"\nwarp 0 lane_input 3 0 -> (", "\nwarp 0 record 0 0 (", " = lookup 3c r", " = address s"})
    CHECK_MESSAGE(contains(to_text(plan), line), line);

  batch::Phase& pieces = plan.phases[0];
  const auto is_call = [](const batch::Piece& piece) { return piece.work.index() == 1; };
  auto& code = std::get<0>(std::ranges::find_if_not(pieces, is_call)->work);
  const auto lookup =
      std::ranges::find_if(code, [](const batch::Instruction& each) { return each.size == 2; });
  std::string expected = "a piece of phase 0 is malformed";
  SUBCASE("a lookup that the target lacks") { lookup->table = 0x96; }
  SUBCASE("a register that holds nothing") { lookup->operands[0] = {99}; }
  SUBCASE("a slot outside the frame") {
    std::get<1>(std::ranges::find_if(pieces, is_call)->work).results[0] = plan.slots;
  }
  SUBCASE("a slot that nothing writes") {
    expected = fmt::format("nothing writes slot {}", plan.slots);
    lookup->operands[1] = {plan.slots++, true};
  }
  CHECK_EQ(find_defect(plan).value_or(""), expected);
}

TEST_CASE("a word kernel's plan has a text form, and its verifier finds what is broken") {
  const Graph graph = wide_accumulator();
  words::Plan plan =
      words::plan_kernel(graph, {KernelForm::Words}, KernelShape::general(graph), Target::of(Isa::Avx2));
  REQUIRE_EQ(find_defect(plan).value_or(""), "");
  CHECK(to_text(plan).find("field word planes 4 from 97 slot 3\n") != std::string::npos);
  CHECK(to_text(plan).find(" = lane_input 3\n") != std::string::npos);

  const auto first = [&](words::Kind kind) -> words::Instruction& {
    return *std::ranges::find(plan.code, kind, &words::Instruction::kind);
  };
  std::string expected;
  SUBCASE("a word in place of a mask") {
    first(words::Kind::Less).is_mask = false;
    expected = "has an operand of the wrong type";
  }
  SUBCASE("a cut with no slots") {
    plan.function_ends.insert(plan.function_ends.begin(), &first(words::Kind::Less) - plan.code.data());
    expected = "reads a value that is gone";
  }
  SUBCASE("too few inputs") {
    plan.lane_words = 3;
    expected = "is out of bounds";
  }
  CHECK(find_defect(plan).value_or("").ends_with(expected));
}

}  // namespace
}  // namespace verilane::testing
