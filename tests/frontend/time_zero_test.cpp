#include "codegen/ir/graph/message.h"
#include "tests/frontend/workbench.h"

using namespace verilane;
using namespace verilane::testing;

namespace {

std::string printed_at_start(const Graph& graph) {
  std::string text;
  for (const Statement& statement : graph.statements)
    if (statement.once && statement.kind == Statement::Kind::Print)
      text += parse_message(statement.text).format;
  return text;
}

}  // namespace

TEST_CASE("an initial block sees what it has just stored, and prints only on the path that it takes") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(output reg ok);
      reg [7:0] m [4];
      initial begin
        ok = 1; m[2] = 9;
        if (m[2] != 9) ok = 0;
        if (m[2] == 9) $display("yes [%s]", "abc"); else $display("no");
      end
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph) == Values{1});
  CHECK(printed_at_start(graph) == "yes [abc]\n");
}

TEST_CASE("time 0 has reals, strings, queues, loops on data and nonblocking stores") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(output int root, steps, letters, late);
      initial begin
        automatic int values[$];
        automatic string name = {"ab", "cde"};
        root = $rtoi($sqrt(2.0) * 1000);
        for (int n = 27; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) values.push_back(n);
        steps = values.size();
        letters = name.len();
        late <= 7;
        late = 3;
      end
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph) == Values{1414, 111, 5, 7});
}

TEST_CASE("an initial block reads constants through ports and logic, whose own effects wait for cycle 0") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module unit(input [3:0] id, output reg [3:0] y);
      logic [3:0] twice;
      always_comb begin twice = 2 * id; $display("logic"); end
      initial #0 y = twice + 1;
    endmodule
    module top(output [3:0] y); unit u(4'd3, y); endmodule)")
                          .netlist;
  CHECK(outputs_of(graph) == Values{7});
  CHECK(printed_at_start(graph).empty());
}

TEST_CASE("no input opens a latch before it has a value") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(input shut, input [3:0] d, output reg [3:0] q, copy);
      initial begin q = 5; #0 copy = q; end
      always @* if (!shut) q = d;
    endmodule)")
                          .netlist;
  CHECK(outputs_of(graph, {1, 9}) == Values{5, 5});
}

TEST_CASE("the bits and words that time 0 does not store stay undefined") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.hex", "0 @3 7");
  const Graph graph = bench
                          .design(R"(module top(input clk, input [2:0] a, output reg [7:0] r, output [7:0] y);
      reg [7:0] m [8];
      initial begin r[3:2] = 0; r[7] <= 1; $readmemh("m.hex", m); if (m[3] == 0) m[5] = 1; end
      always @(posedge clk) begin r <= r + 1; m[a] <= r; end
      assign y = m[a];
    endmodule)")
                          .netlist;
  CHECK(graph.registers.at(0).initial == Bits(8, 0x80));
  CHECK(graph.registers.at(0).undefined == Bits(8, 0b0111'0011));
  CHECK(graph.memories.at(0).undefined == Bits(8, 0b1111'0110));
}

TEST_CASE("plusargs choose values and files, and the cache tells them apart") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string design = R"(module top(output int n, sum, output loud);
      string name;
      int file, word;
      initial begin
        if (!$value$plusargs("n=%d", n)) n = 1;
        sum = 0;
        if ($value$plusargs("data=%s", name)) begin
          file = $fopen(name, "r");
          if (file != 0) while ($fscanf(file, "%d", word) == 1) sum += word;
        end
      end
      assign loud = $test$plusargs("loud");
    endmodule)";
  CHECK(outputs_of(bench.design(design).netlist) == Values{1, 0, 0});
  CHECK(outputs_of(bench.design(design, {"+n=4", "+loud"}).netlist) == Values{4, 0, 1});
  CHECK(outputs_of(bench.design(design, {"+data=a.txt"}).netlist) == Values{1, 0, 0});
  bench.write("a.txt", "10 20\n12");
  CHECK(outputs_of(bench.design(design, {"+data=a.txt"}).netlist) == Values{1, 42, 0});
}

TEST_CASE("what only a bench can do is named in a warning, and no file is written") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Elaboration result = bench.design(R"(module top(output [7:0] y);
      reg [7:0] a [1:1], b [1:1];
      initial begin a[1] = 77; $writememh("copy.hex", a); $readmemh("copy.hex", b); end
      initial $dumpvars;
      initial #1 $display("early");
      final $display("late");
      assign y = b[1];
    endmodule)");
  CHECK(outputs_of(result.netlist) == Values{77});
  CHECK(!fs::exists("copy.hex"));
  CHECK(printed_at_start(result.netlist) == "early\n");
  std::set<std::string> places;
  for (const Diagnostic& warning : result.warnings) places.insert(warning.name + " at " + warning.where);
  CHECK(places == std::set<std::string>{"sim-only at top.sv:3", "sim-only at top.sv:4",
                                        "sim-only at top.sv:5", "sim-only at top.sv:6"});
}

TEST_CASE("a design that makes its own time is sent to sim") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  for (const std::string body :
       {"initial begin r = 0; #5 r = 1; end", "initial forever #5 r = ~r;", "always #5 r = ~r;",
        "initial #100 $finish;", "initial begin wait (r); $fatal; end"}) {
    CAPTURE(body);
    const Diagnostic error =
        diagnostic_of([&] { (void)bench.design("module top(output reg r);\n" + body + "\nendmodule"); });
    CHECK(error.name + " at " + error.where == "timing-control at top.sv:2");
    CHECK(contains(error.help, "verilane sim"));
  }
}

TEST_CASE("an endless loop or recursion at time 0 is refused at its line") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto refusal = [&](const std::string& body) {
    return bench.refusal("module top(output int r);\n" + body + "\nendmodule");
  };
  CHECK(refusal("initial for (r = 0; r != 1; r += 2);") == "too-large at top.sv:2");
  CHECK(refusal("initial forever $write(\"again\");") == "too-large at top.sv:2");
  CHECK(refusal("function automatic int f(int n); return f(n + r) + 1; endfunction initial r = f(1);") ==
        "call-depth at top.sv:2");
}
