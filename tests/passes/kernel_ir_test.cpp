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
