#include "codegen/passes/word/find_clock.h"
#include "tests/passes/workbench.h"

namespace verilane::testing {
namespace {

/// Node %4 is a counter on `clk`, and %5 a register that copies it on the edge that `rest` gives it.
Graph counter_and_copy(const std::string& rest) {
  return parse_graph(R"(
    graph "g"
    location "g.v:7"
    input "clk" 1
    input "other" 1
    %0 = input 1 0
    %1 = input 1 1
    %2 = const 4 1
    %3 = const 4 f
    %4 = state 4 0
    %5 = state 4 1
    %6 = add 4 %4 %2
    register "count" 4 next %6 clock %0
    output "y" 4 = %5
  )" + rest);
}

/// The output in each cycle, a hex digit each, as `other` follows the given digits.
std::string trace(const Graph& graph, std::string_view other) {
  Interpreter interpreter(graph);
  std::string digits;
  for (const char level : other) digits += interpreter.step({Bits(1, level == '1' ? 1 : 0)})[0].hex();
  return digits;
}

TEST_CASE("one rising clock adds no logic, and is sampled after or before its edge") {
  const Graph netlist = counter_and_copy(R"(register "copy" 4 next %4 clock %0)");
  CHECK(trace(lowered(netlist), "00000") == "01234");
  CHECK(trace(lowered(netlist, SamplePoint::BeforeEdge), "00000") == "00123");
  CHECK(lowered(netlist, SamplePoint::BeforeEdge).nodes.size() == 4);
}

TEST_CASE("a gated clock becomes an enable, and sees the old data") {
  const Graph graph = lowered(counter_and_copy(R"(
    %7 = and 1 %0 %1
    register "copy" 4 next %4 clock %7)"));
  CHECK(trace(graph, "011001") == "012225");
  CHECK(graph.registers.size() == 2);
  CHECK(count_of(graph, Op::Mux) == 1);
}

TEST_CASE("a divided clock fires a step later, and sees the new data") {
  CHECK(trace(lowered(counter_and_copy(R"(
    %7 = extract 1 %4 0
    register "copy" 4 next %4 clock %7)")),
              "000000") == "113355");
}

TEST_CASE("a falling edge comes after the sample, and not at the start") {
  CHECK(trace(lowered(counter_and_copy(R"(
    %7 = not 1 %0
    register "copy" 4 initial 9 next %4 clock %7)")),
              "0000") == "9123");
}

TEST_CASE("an asynchronous reset acts before the edge, and a latch while it is open") {
  const auto before_edge = [](const std::string& rest) {
    return trace(lowered(counter_and_copy(rest), SamplePoint::BeforeEdge), "001000");
  };
  CHECK(before_edge(R"(register "copy" 4 next %4 clock %0 load %1 value %3)") == "00ff34");
  CHECK(before_edge(R"(register "copy" 4 load %1 value %4)") == "002333");
}

TEST_CASE("a second clock is an ordinary input, or pulses with its period") {
  const Graph netlist = counter_and_copy(R"(register "copy" 4 next %4 clock %1)");
  CHECK(diagnostic_of([&] { std::ignore = find_clock(netlist); }).name == "several-clocks");
  CHECK(trace(lowered(netlist), "011010") == "011144");
  PassLog log;
  CHECK(trace(to_cycle_graph(netlist, {{{"clk"}, {"other", 3}}}, log), "0000000") == "0003336");
}

TEST_CASE("feedback that cannot be ordered is refused with its line") {
  for (const char* rest : {R"(%7 = not 4 %5
                              register "copy" 4 load %1 value %7 @ 1)",
                           R"(%7 = reduce_xor 1 %5
                              %8 = xor 1 %7 %0
                              register "copy" 4 next %6 clock %8 @ 1)"}) {
    const Diagnostic diagnostic = diagnostic_of([&] { std::ignore = lowered(counter_and_copy(rest)); });
    CHECK(diagnostic.name == "clock-feedback");
    CHECK(diagnostic.where == "g.v:7");
  }
}

}  // namespace
}  // namespace verilane::testing
