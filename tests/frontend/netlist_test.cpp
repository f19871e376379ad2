#include <algorithm>

#include "codegen/ir/graph/interpreter.h"
#include "support/text.h"
#include "tests/frontend/workbench.h"

using namespace verilane;
using namespace verilane::testing;

namespace {

size_t count_nodes(const Graph& graph, Op op) { return std::ranges::count(graph.nodes, op, &Node::op); }

/// Without its header.
std::vector<std::vector<std::string>> csv_rows(const fs::path& path) {
  const std::string text = read_file(path);
  std::vector<std::vector<std::string>> rows;
  for (const std::string_view line : split(trim(std::string_view(text).substr(text.find('\n'))), '\n')) {
    const std::vector<std::string_view> fields = split(line, ',');
    rows.emplace_back(fields.begin(), fields.end());
  }
  return rows;
}

Values hazards_of(const Graph& graph, const Values& inputs) {
  std::vector<NodeId> nodes;
  for (const Hazard& hazard : graph.hazards) nodes.push_back(hazard.happens);
  return probe(graph, nodes, inputs);
}

}  // namespace

TEST_CASE("every conformance design elaborates with locations, and those without state give their results") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  size_t simulated = 0;
  for (const fs::path& folder : fs::directory_iterator(source_path("tests/data/conformance"))) {
    if (!fs::is_directory(folder)) continue;
    CAPTURE(folder);
    const fs::path design = folder / (fs::exists(folder / "design.v") ? "design.v" : "design.sv");
    Graph graph = bench.elaborate({design}).netlist;
    CHECK(std::ranges::all_of(graph.nodes, [&](const Node& node) {
      return graph.locations[node.location].starts_with(design.string() + ":");
    }));
    if (!graph.registers.empty()) continue;
    ++simulated;
    graph.clocks_lowered = true;
    Interpreter interpreter(graph);
    const auto expected = csv_rows(folder / "expected.csv");
    size_t cycle = 0;
    for (const std::vector<std::string>& row : csv_rows(folder / "stimulus.csv")) {
      std::vector<Bits> inputs;
      for (const Signal& input : graph.inputs)
        inputs.push_back(Bits::from_hex(input.width, row.at(inputs.size()).substr(2)).value());
      std::vector<std::string> results = {std::to_string(cycle)};
      for (const Bits& value : interpreter.step(inputs)) results.push_back("0x" + value.hex());
      REQUIRE(results == expected.at(cycle++));
    }
  }
  CHECK(simulated >= 6);
}

TEST_CASE("signed operators agree with C++ on every pair of operands, and division by zero gives 0") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Graph graph = bench
                          .design(R"(
      module top(input signed [3:0] a, input signed [2:0] b, output [5:0] q, r, p, up, down, power,
                 output lt, ge, output [1:0] part);
        assign q = a / b, r = a % b, p = a * b, up = a <<< b, down = a >>> b, power = a ** b;
        assign lt = a < b, ge = a >= b, part = a[b +: 2];
      endmodule)")
                          .netlist;
  for (int64_t a = -8; a < 8; ++a)
    for (int64_t b = -4; b < 4; ++b) {
      CAPTURE(a);
      CAPTURE(b);
      int64_t power = b >= 0 || a * a == 1 ? 1 : 0;
      for (int64_t i = 0; i < std::abs(b); ++i) power *= a;
      Values expected;
      for (const int64_t value :
           {b == 0 ? 0 : a / b, b == 0 ? 0 : a % b, a * b, a << (b & 7), a >> (b & 7), power})
        expected.push_back(value & 63);
      expected.insert(expected.end(), {a < b, a >= b, static_cast<uint64_t>((a & 15) << 4 >> (b + 4) & 3)});
      REQUIRE(outputs_of(graph, {static_cast<uint64_t>(a), static_cast<uint64_t>(b)}) == expected);
    }
}

TEST_CASE("a loop is bounded by a choice among constants, however hard the logic that chooses") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input [63:0] a, output reg [7:0] y);
      always @* begin
        y = 1;
        repeat (|(a & {a[31:0], a[63:32]}) ? 3 : 1) y = y * 5;
      end
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {0x400000002}) == Values{5});
  CHECK(outputs_of(graph, {0x200000002}) == Values{125});
}

TEST_CASE("an x literal reads as 0, but === and case items never match it") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input [1:0] a, output same, differs, output reg matched, output reg [1:0] chosen);
      assign same = a === 2'bx0, differs = a !== 2'bx0;
      always @* case (a) 2'bx0: matched = 1; default: matched = 0; endcase
      always @* begin
        chosen = 'x;
        if (a[0]) begin chosen = 1; if (a[1]) chosen = 3; end
      end
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {0}) == Values{0, 1, 0, 0});
  CHECK(outputs_of(graph, {2}) == Values{0, 1, 0, 0});
  CHECK(outputs_of(graph, {3}) == Values{0, 1, 0, 3});
}

TEST_CASE("an arm that assigns x gives 0 and not its neighbour's value") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input [1:0] s, input [3:0] d, output reg [3:0] first, held);
      always @* casez (s) 2'b?1: first = 'x; 2'b1?: first = d; default: first = ~d; endcase
      always @* if (s[0]) held = 'x; else if (s[1]) held = d;
    endmodule)")
                          .netlist;
  const NodeId first = graph.outputs[0].value;
  const NodeId held = graph.registers.at(0).load_value;
  CHECK(probe(graph, {first, held}, {3, 5}) == Values{0, 0});
  CHECK(probe(graph, {first, held}, {2, 5}) == Values{5, 5});
}

TEST_CASE("ports keep their declared order and signs") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    typedef logic signed [3:0] sample;
    typedef enum {Idle, Busy} phase;
    module unit(output [3:0] z, input sample src, input [3:0] A, input phase i, input clk, output signed [1:0] B);
      assign z = src + A, B = i;
    endmodule)")
                          .netlist;
  CHECK(graph.name == "unit");
  CHECK(names_of(graph.inputs) == "src A i clk");
  CHECK(names_of(graph.outputs) == "z B");
  std::vector<bool> signs;
  for (const Signal& input : graph.inputs) signs.push_back(input.is_signed);
  CHECK(signs == std::vector{true, false, true, false});
  CHECK(graph.outputs[1].is_signed);
}

TEST_CASE("registers are named after their variables and know which bits have no initial value") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(input clk, rst_n, open, input [3:0] d, output reg [9:2] q);
      reg [3:0] unused = 4'b1x01, held;
      always @(negedge clk) unused <= d;
      always @(posedge clk or negedge rst_n) if (!rst_n) q[5:3] <= ~3'd2; else q[5:3] <= d;
      always @* if (open) held = d;
    endmodule)")
                          .netlist;
  REQUIRE(names_of(graph.registers) == "unused q[5:3] held");
  CHECK(contains(names_of(graph.nets), "unused"));

  const Register& unused = graph.registers[0];
  CHECK(unused.initial == Bits(4, 0b1001));
  CHECK(unused.undefined == Bits(4, 0b0100));
  CHECK(graph[unused.clock].op == Op::Not);
  CHECK(graph.locations[unused.location] == "top.sv:3");

  const Register& part = graph.registers[1];
  CHECK(probe(graph, {part.load, part.load_value}, {0, 0, 0, 0}) == Values{1, 5});
  const Register& latch = graph.registers[2];
  CHECK(latch.clock == NodeId::None);
  CHECK(probe(graph, {latch.load, latch.load_value}, {0, 1, 1, 9}) == Values{1, 9});
}

TEST_CASE("the copies of an array keep one shape, whatever their constants") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input clk, a, b, input [1:0] which, output [7:0] y);
      wire [7:0] all [3:0];
      for (genvar i = 0; i < 4; ++i) begin : g
        reg [7:0] count;
        always @(posedge clk) if (a) begin if (b) count <= count + i; end
        assign all[i] = count;
      end
      assign y = all[which];
    endmodule)")
                          .netlist;
  CHECK(names_of(graph.registers) == "g[0].count g[1].count g[2].count g[3].count");
  CHECK(count_nodes(graph, Op::Add) == 4);
  const auto outline = [&](const Register& reg) {
    std::string text;
    const std::vector<bool> cone = cone_of(graph, {reg.next});
    for (size_t i = 0; i < cone.size(); ++i)
      if (cone[i] && graph.nodes[i].operands.size() > 1) text.append(op_name(graph.nodes[i].op)) += ' ';
    return text;
  };
  CHECK(contains(outline(graph.registers[0]), "add"));
  for (const Register& reg : graph.registers) CHECK(outline(reg) == outline(graph.registers[0]));
  const auto window = std::ranges::find(graph.nodes, Op::Window, &Node::op);
  REQUIRE(window != graph.nodes.end());
  CHECK(window->param == 8);
  CHECK(graph[window->operands[0]].operands.size() == 4);
}

TEST_CASE("a variable that always_comb does not always assign is a latch") {
  if (!have(Tool::Frontend)) return;
  const Elaboration result =
      Workbench().design(R"(module top(input [1:0] s, input [3:0] d, output logic [3:0] y);
      always_comb case (s) 0: y = d; 1: if (d[0]) y = ~d; endcase
    endmodule)");
  REQUIRE(names_of(result.warnings) == "comb-latch");
  CHECK(result.warnings[0].where == "top.sv:2");
  REQUIRE(names_of(result.netlist.registers) == "y");
  const Register& latch = result.netlist.registers[0];
  CHECK(probe(result.netlist, {latch.load, latch.load_value}, {0, 6}) == Values{1, 6});
  CHECK(probe(result.netlist, {latch.load, latch.load_value}, {1, 3}) == Values{1, 12});
  CHECK(probe(result.netlist, {latch.load}, {1, 2}) == Values{0});
  CHECK(probe(result.netlist, {latch.load}, {2, 3}) == Values{0});
}

TEST_CASE("a vector that is assigned only at a variable position is a latch for each bit") {
  if (!have(Tool::Frontend)) return;
  const Graph graph =
      Workbench()
          .design("module top(input i, d, output logic [1:0] y); always_comb y[i] = d; endmodule")
          .netlist;
  REQUIRE(names_of(graph.registers) == "y[0] y[1]");
  const Register& high = graph.registers[1];
  CHECK(probe(graph, {graph.registers[0].load, high.load, high.load_value}, {1, 1}) == Values{0, 1, 1});
}

TEST_CASE("a register with asynchronous set and clear follows the stronger") {
  if (!have(Tool::Frontend)) return;
  const Elaboration result = Workbench().design(R"(module top(input clk, set, clear, d, output reg q);
      always @(posedge clk, posedge set, negedge clear) if (!clear) q <= 0; else if (set) q <= 1; else q <= d;
    endmodule)");
  CHECK(result.warnings.empty());
  const Register& q = result.netlist.registers.at(0);
  CHECK(probe(result.netlist, {q.load}, {0, 0, 1, 0}) == Values{0});
  CHECK(probe(result.netlist, {q.load, q.load_value}, {0, 1, 1, 0}) == Values{1, 1});
  CHECK(probe(result.netlist, {q.load, q.load_value}, {0, 1, 0, 0}) == Values{1, 0});
}

TEST_CASE("a tri-state bus carries its active driver, or 0") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Graph graph = bench
                          .design(R"(
      module pad(inout [3:0] line, input on, output [3:0] seen);
        assign line = !on ? 4'bz : 4'd9, seen = line;
      endmodule
      module top(input a, b, input [3:0] d, output [3:0] bus, seen);
        assign bus = a ? d : 4'bz;
        pad p(bus, b, seen);
      endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {1, 0, 6}) == Values{6, 6});
  CHECK(outputs_of(graph, {0, 1, 6}) == Values{9, 9});
  CHECK(outputs_of(graph, {0, 0, 6}) == Values{0, 0});
}

TEST_CASE("false loops through shifts, differences and products are split, and other words are not") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input [3:0] a, b, output [3:0] down, up, less, times, sum);
      assign down = a ^ down >> 1, up = a ^ up << 1;
      assign less = a - {less[2:0], 1'b0}, times = b * {times[2:0], 1'b1}, sum = down + up;
    endmodule)")
                          .netlist;
  CHECK(count_nodes(graph, Op::Add) == 1);
  for (uint64_t a = 0; a < 16; ++a) {
    const Values y = outputs_of(graph, {a, 15 - a});
    CHECK(y == Values{a ^ y[0] >> 1, (a ^ y[1] << 1) & 15, (a - 2 * y[2]) & 15,
                      (15 - a) * (2 * y[3] + 1) & 15, (y[0] + y[1]) & 15});
  }
}

TEST_CASE("a chain of logic far deeper than the usual stack is elaborated") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input a, output y);
      wire [30001:0] chain = {~chain[30000:0], a};
      assign y = chain[30001];
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {0}) == Values{1});
}

TEST_CASE("memory addresses count from the first word, and those outside it read 0") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input [3:0] a, input signed [2:0] s, output [7:0] high, around, plain);
      reg [7:0] h [9:6], r [-2:1], p [0:7];
      initial begin h[6] = 6; h[9] = 9; r[-2] = 22; r[1] = 11; p[7] = 7; p[1] = 1; end
      assign high = h[a], around = r[s], plain = p[s];
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {6, 0b110}) == Values{6, 22, 0});
  CHECK(outputs_of(graph, {9, 0b001}) == Values{9, 11, 1});
  CHECK(outputs_of(graph, {2, 0b111}) == Values{0, 0, 0});
  CHECK(hazards_of(graph, {9, 1}) == Values{0, 0, 0});
  CHECK(hazards_of(graph, {10, 0b101}) == Values{1, 1, 1});
  const Memory& high = *std::ranges::find(graph.memories, "h", &Memory::name);
  CHECK(high.first_index == 6);
  CHECK(high.undefined == Bits(4, 0b0110));
}

TEST_CASE("an array that loops walk over becomes registers, and a RAM beside it stays a memory") {
  if (!have(Tool::Frontend)) return;
  Graph graph = Workbench()
                    .design(R"(
    module top(input clk, input [1:0] at, input [7:0] d, output [7:0] tap, word);
      reg [7:0] line [0:3], ram [0:3];
      always @(posedge clk) begin
        for (int i = 1; i < 4; ++i) line[i] <= line[i - 1];
        line[0] <= d;
        if (d[7]) line[at][3:0] <= 4'hf;
        ram[at] <= d;
      end
      assign tap = line[at], word = ram[at];
    endmodule)")
                    .netlist;
  CHECK(names_of(graph.memories) == "ram");
  CHECK(contains(names_of(graph.nets), "line[2]"));
  graph.clocks_lowered = true;
  Interpreter interpreter(graph);
  const auto step = [&](uint64_t at, uint64_t d) {
    return interpreter.step({Bits(1), Bits(2, at), Bits(8, d)})[0].low_word();
  };
  step(0, 0x21);
  CHECK(step(0, 0x43) == 0x21);
  CHECK(step(2, 0x80) == 0);
  CHECK(step(2, 0) == 0x2f);
  CHECK(step(2, 0) == 0x43);
}

TEST_CASE("hazards mark division by zero and selects out of range, where they can happen") {
  if (!have(Tool::Frontend)) return;
  const Graph graph =
      Workbench()
          .design(R"(module top(input [7:0] v, input [2:0] i, output [7:0] a, b, c, output reg [7:0] d);
      wire [3:0] words [0:4] = '{1, 2, 3, 4, 5};
      assign a = v / i;
      assign b = v[i +: 3];
      assign c = words[i];
      always @* begin d = v[i] + v % 3 + words[i[1:0]]; d[i +: 2] = v; end
    endmodule)")
          .netlist;
  REQUIRE(graph.hazards.size() == 3);
  CHECK(graph.hazards[0].what == "division by zero");
  CHECK(graph.locations[graph.hazards[1].location] == "top.sv:4");
  for (uint64_t i = 0; i < 8; ++i) CHECK(hazards_of(graph, {0, i}) == Values{i == 0, i > 5, i > 4});
}

TEST_CASE("a bit that only an asynchronous reset assigns takes the reset's value") {
  if (!have(Tool::Frontend)) return;
  const Graph graph =
      Workbench()
          .design(R"(module unit #(parameter V = 0) (input clk, input [1:0] rst_n, input [3:0] d);
      reg [7:0] part;
      reg signed [199:0] wide;
      reg [0:3] started = 4'b0110;
      reg [3:0] cleared[2];
      always @(posedge clk or negedge rst_n[1])
        if (!rst_n[1]) begin
          part <= V;
          wide <= -6;
          started[0:1] <= 2'b10;
          for (int i = 0; i < 2; i++) cleared[i] <= 0;
        end else part[3:0] <= d;
    endmodule
    module top(input clk, input [1:0] rst_n, input [3:0] d);
      for (genvar k = 3; k > 2; k--) begin : g
        unit #(8'h10 * k + 5) u[5:5] (.*);
      end
    endmodule)")
          .netlist;
  REQUIRE(names_of(graph.registers) ==
          "g[3].u[5].part g[3].u[5].wide g[3].u[5].started[0:1] g[3].u[5].cleared[0] g[3].u[5].cleared[1]");
  const Register& started = graph.registers[2];
  CHECK(started.initial == Bits(2, 0b01));
  CHECK(probe(graph, {started.load, started.load_value, graph.registers[0].load_value}, {0, 0b01, 0}) ==
        Values{1, 0b10, 0x35});
  CHECK(probe(graph, {started.load}, {0, 0b10, 0}) == Values{0});
}

TEST_CASE("such a bit's value may take a loop to work out") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(input clk, rst, output reg [3:0] r);
      always @(posedge clk or posedge rst) if (rst) for (int i = 0; i < 4; i++) r[i] <= i; else r[0] <= 1;
    endmodule)")
                          .netlist;
  CHECK(run_cycles(graph, {{0}, {1}, {0}}) == Values{0b0001, 0b1010, 0b1011});
}

TEST_CASE("sampled values are those before the edge, of the clock and not of a reset") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto counts = [&](const std::string& body) {
    return run_cycles(bench
                          .design("module top(input clk, rst, output reg [3:0] q = 0); reg [3:0] c = 0;" +
                                  body + " endmodule")
                          .netlist,
                      {{0}, {0}, {0}, {0}});
  };
  CHECK(counts("always @(posedge rst or posedge clk) if (rst) c <= 0; else begin c <= c + 1; q <= $past(c); "
               "end") == Values{0, 0, 1, 2});
  CHECK(counts("always @(posedge clk) begin c = c + 1; q <= $sampled(c); end") == Values{0, 1, 2, 3});
  CHECK(counts("event e; always @(posedge clk) ->e; always @(e) q <= q + 1;") == Values{1, 2, 3, 4});
}

TEST_CASE("a memory's indices keep their signs, whatever other memories of its name have") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string rom =
      R"(module rom #(parameter type T = logic) (input T i, input [1:0] j, output [3:0] y);
      reg [3:0] m[4];
      initial for (int k = 0; k < 4; k++) m[k] = k + 1;
      assign y = m[i] | INDEX;
    endmodule
    module top(input [1:0] i, output [3:0] a, b);
      rom #(logic signed [1:0]) s(i, i, a);
      rom #(logic [1:0]) u(i, i, b);
    endmodule)";
  const auto with = [&](const std::string& term) {
    return std::string(rom).replace(rom.find("INDEX"), 5, term);
  };
  const Graph graph = bench.design(with("0")).netlist;
  CHECK(outputs_of(graph, {1}) == Values{2, 2});
  CHECK(outputs_of(graph, {3}) == Values{0, 4});
  CHECK(outputs_of(bench.design(with("m[j] << 1")).netlist, {3}) == Values{8, 12});
}

TEST_CASE("a select from a signed variable is unsigned, unless it is an element of a signed type") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(typedef logic signed [7:0] sample;
    module top(input sample s, input signed [1:0][4:1] odd, input sample [1:0] pair,
               output [11:0] part, is_one, less, element, inner, whole, slice, row_part);
      assign part = s[7:4], is_one = s[7] == 1, less = {s[7:4] < s[3:0]}, element = pair[s[7]], inner = odd[1][4];
      assign whole = pair < 0, slice = pair[1:0] < 0, row_part = pair[1][7:5] >>> 1;
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {0x92, 0x80, 0x8001}) == Values{9, 1, 0, 0xf80, 1, 0, 0, 2});
}

TEST_CASE("an assignment in an operand happens only if the operand is not skipped") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto with = [](const std::string& value) {
    return "module top(input c, output logic [1:0] y,\nt);\nalways_comb begin t = 1; y = " + value +
           "; end\nendmodule";
  };
  for (const char* value : {"c ? t++ : 0", "c && (t = 2)"}) {
    const Graph graph = bench.design(with(value)).netlist;
    CHECK_MESSAGE(outputs_of(graph, {0}) == (Values{0, 1}), value);
    CHECK_MESSAGE(outputs_of(graph, {1}) == (Values{1, 2}), value);
  }
  CHECK(outputs_of(bench.design(with("t++ && c")).netlist, {0}) == Values{0, 2});
}

TEST_CASE("a call in an operand has its effect only if the operand is not skipped") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto with = [](const std::string& body, const std::string& use = "y = c ? outer(a) : 0;") {
    return "module top(input c, input [1:0] a, output logic [1:0] y,\nt);\ninteger i;\n"
           "function [1:0] inner(input [1:0] x); logic [1:0] own; own = x; " +
           body +
           " inner = own; endfunction\n"
           "function [1:0] outer(input [1:0] x); outer = inner(x); endfunction\n"
           "always @* begin t = 1; " +
           use + " end\nendmodule";
  };
  for (const auto& [body, t] :
       {std::pair{"t = x;", 2U}, {"t[x[0]] = 0;", 0U}, {"{own[0], t} = 0;", 0U}, {"t++;", 2U}}) {
    const Graph graph = bench.design(with(body)).netlist;
    CHECK(outputs_of(graph, {0, 2}) == Values{0, 1});
    CHECK(outputs_of(graph, {1, 2}) == Values{2, t});
  }
  const Graph asserts = bench.design(with("assert (x != 0);")).netlist;
  for (const uint64_t c : {0, 1})
    CHECK(probe(asserts, {asserts.statements.at(0).fires}, {c, 0}) == Values{c});
  CHECK(outputs_of(bench.design(with("t = x;", "y = 0; if (c) y = outer(a);")).netlist, {0, 2}) ==
        Values{0, 1});
  CHECK(outputs_of(bench.design(with("own[t[0]] = 1;")).netlist, {1, 0}) == Values{2, 1});

  const std::string reverse = "for (i = 0; i < 2; i = i + 1) own[i] = x[1 - i];";
  CHECK(outputs_of(bench.design(with(reverse)).netlist, {1, 2}) == Values{1, 1});
  const Graph counts = bench.design(with(reverse, "i = 0; y = c ? outer(a) : 0; t = i;")).netlist;
  CHECK(outputs_of(counts, {0, 2}) == Values{0, 0});
  CHECK(outputs_of(counts, {1, 2}) == Values{1, 2});
}

TEST_CASE("inside and casez match against variables") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(input [1:0] a, b, output y, output reg z);
      assign y = a inside {b, 2'd3};
      always @* casez (a) b: z = 1; default: z = 0; endcase
    endmodule)")
                          .netlist;
  for (uint64_t a = 0; a < 4; ++a) CHECK(outputs_of(graph, {a, 1}) == Values{a % 2, a == 1});
}
