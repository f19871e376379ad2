#include "codegen/ir/graph/interpreter.h"

#include "codegen/ir/graph/text.h"
#include "tests/testing.h"

namespace verilane::testing {
namespace {

/// The value of one operation, such as "add 8 %0 %1", over a few constants.
std::string result_of(const std::string& operation) {
  const Graph graph = parse_graph(R"(
    graph "g" lowered
    %0 = const 8 b4
    %1 = const 8 07
    %2 = const 8 0
    %3 = const 1 1
    %4 = const 70 200000000000000001
    %5 = const 2 2
    %6 = const 4x3 c5a
    %7 = const 1x3 5
    %8 = const 4 7
    %9 = )" + operation);
  Graph observed = graph;
  const Node& last = graph.nodes.back();
  if (last.copies > 1) observed.nodes.push_back({Op::Pack, last.width * last.copies, 1, 0, {NodeId{9}}});
  observed.outputs.push_back(
      {"y", observed.nodes.back().width, false, static_cast<NodeId>(observed.nodes.size() - 1)});
  return Interpreter(observed).step({})[0].hex();
}

TEST_CASE("each operation has the meaning that graph.h gives it") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"not 8 %0", "4b"},         {"and 8 %0 %1", "4"},        {"or 8 %0 %1", "b7"},
      {"xor 8 %0 %1", "b3"},      {"add 8 %0 %0", "68"},       {"sub 8 %1 %0", "53"},
      {"mul 8 %0 %1", "ec"},      {"div 8 %0 %1", "19"},       {"rem 8 %0 %1", "5"},
      {"div 8 %0 %2", "0"},       {"rem 8 %0 %2", "0"},        {"eq 1 %0 %1", "0"},
      {"less 1 %1 %0", "1"},      {"reduce_or 1 %4", "1"},     {"reduce_xor 1 %4", "0"},
      {"mux 8 %3 %0 %1", "b4"},   {"shl 8 %0 %5", "d0"},       {"shl 8 %0 %4", "0"},
      {"window 4 %0 %5 3", "2"},  {"window 4 %0 %4 1", "0"},   {"extract 3 %0 4", "3"},
      {"concat 10 %0 %5", "2b4"}, {"repeat 5 %3", "1f"},       {"spread 2x4 %0", "b4"},
      {"add 4x3 %6 %8", "3c1"},   {"mux 4x3 %7 %6 %8", "c7a"}, {"gather 4x4 %6 2 2 0 1", "5acc"},
      {"pick 4 %6 %5", "c"},      {"pick 4 %6 %4", "0"}};
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    CHECK(result_of(entry.first) == entry.second);
  }
}

TEST_CASE("registers change together, at the end of the cycle") {
  const Graph graph = parse_graph(R"(
    graph "swap" lowered
    %0 = state 4 0
    %1 = state 4 1
    register "a" 4 initial 3 next %1
    register "b" 4 initial 9 next %0
    output "y" 4 = %0)");
  Interpreter interpreter(graph);
  for (const uint64_t expected : {3, 9, 3}) CHECK(interpreter.step({})[0].low_word() == expected);
}

TEST_CASE("a memory reads old data, takes masked writes with the last port winning, and ends at its depth") {
  const Graph graph = parse_graph(R"(
    graph "ram" lowered
    input "address" 2
    %0 = input 2 0
    %1 = const 8 aa
    %2 = const 8 3c
    %3 = const 8 55
    %4 = const 8 0f
    %5 = memread 8 %0 0
    memory "m" 8x3 initial 81c0ff
    write %0 %1 %2
    write %0 %3 %4
    output "y" 8 = %5)");
  Interpreter interpreter(graph);
  const auto access = [&](uint64_t address) { return interpreter.step({Bits(2, address)})[0].hex(); };
  CHECK(access(3) == "0");
  CHECK(access(3) == "0");
  CHECK(access(1) == "c0");
  CHECK(access(1) == "e5");
  CHECK(access(2) == "81");
  CHECK(access(0) == "ff");
}

}  // namespace
}  // namespace verilane::testing
