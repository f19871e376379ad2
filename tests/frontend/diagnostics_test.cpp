#include "codegen/ir/graph/message.h"
#include "tests/frontend/workbench.h"

using namespace verilane;
using namespace verilane::testing;

TEST_CASE("a construct that cannot be simulated is refused by name and line") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto refusal = [&](const std::string& body) {
    return bench.refusal("module top(input clk, a, b, output logic y);\n" + body + "\nendmodule");
  };
  CHECK(refusal("assign y = ;") == "verilog-error at top.sv:2:12");
  CHECK(refusal("absent u(a, y);") == "unknown-module at top.sv:2:1");
  CHECK(refusal("assert property (@(posedge clk) a |=> @(posedge b) a);") == "assertion at top.sv:2:1");
  CHECK(refusal("wire w;\nassign w = a;\nassign w = b;\nassign y = w;") == "conflicting-drivers at top.sv:2");
  CHECK(refusal("always @(posedge clk) y <= a;\nalways @(posedge clk) y <= b;") ==
        "conflicting-drivers at top.sv:3");
  CHECK(refusal("real x; always @(posedge clk) x <= x + 0.5; assign y = x;") == "not-hardware at top.sv:2");
  CHECK(refusal("always @(posedge clk) $display($time % 4);") == "not-hardware at top.sv:2");
  CHECK(refusal("always @(posedge clk) fork y <= a; join") == "not-hardware at top.sv:2");
  CHECK(refusal("always @(posedge clk) y <= misspelt;") == "verilog-error at top.sv:2:28");
  CHECK(refusal("reg [63:0] m [100000000]; assign y = m[a];") == "too-large at top.sv:2:12");
  CHECK(bench.refusal(
            "(* blackbox *) module box(output y); endmodule\nmodule top(output y); box u(y); endmodule") ==
        "black-box at top.sv:2:27");
}

TEST_CASE("a sensitivity list that lacks a bit, or hides state, gets a warning") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto warnings = [&](const std::string& body) {
    return names_of(
        bench.design("module top(input [1:0] a, output reg [1:0] y); reg [1:0] p;" + body + " endmodule")
            .warnings);
  };
  CHECK(warnings("always @(a[1]) y = a;") == "sensitivity-list");
  CHECK(warnings("always @(a) begin y = a - p; p = a; end") == "sensitivity-list");
  CHECK(warnings("always @(a[1] or a[0]) begin p = a; y = p; end").empty());
  CHECK(warnings("always @(a) if (a[0]) y = a;").empty());
}

TEST_CASE("a process that waits is refused, but an assignment may have a delay") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto top = [](const std::string& body) {
    return "module top(input clk, a, output y);\nreg r; assign y = r;\n" + body + "\nendmodule";
  };
  for (const char* body :
       {"always @(posedge clk) begin r <= a; @(posedge clk) r <= 0; end",
        "initial begin r = 1; #20 r = 0; end", "initial begin r <= 1; r <= #20 0; end",
        "always begin automatic bit n; forever @(posedge clk) r <= n++; end", "always #5 r = ~r;",
        "always @(posedge clk) #1 r <= a;",
        "task tick; @(posedge clk); endtask always @(posedge clk) begin tick; r <= a; end"})
    CHECK_MESSAGE(bench.refusal(top(body)) == "timing-control at top.sv:3", std::string(body));
  CHECK(bench.refusal(top("always @(posedge clk) r <= @(negedge clk) a;")) == "not-hardware at top.sv:3");
  CHECK(names_of(bench
                     .design(top("task unused; @(posedge clk); endtask initial #1 $display(1);"
                                 "always @(posedge clk) begin if (0) @(a); r <= #1 a; end"))
                     .netlist.registers) == "r");
}

TEST_CASE("pulled and wired nets resolve their drivers") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(module top(input a, b, output tri1 up, output wand all, output wor any);
      assign up = a ? b : 1'bz;
      assign all = a, all = b, any = a, any = b;
    endmodule)")
                          .netlist;
  for (const uint64_t a : {0, 1})
    for (const uint64_t b : {0, 1}) CHECK(outputs_of(graph, {a, b}) == Values{a != 0 ? b : 1, a & b, a | b});
}

TEST_CASE("a process acts on its edges, wherever its one event stands and whatever it loads") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const auto run = [&](const std::string& body, const std::vector<Values>& rows) {
    return run_cycles(
        bench.design("module top(input clk, a, b, output reg y = 0);" + body + "endmodule").netlist, rows);
  };
  CHECK(run("always begin @(posedge clk) y <= a; end ", {{1, 0}, {0, 0}}) == Values{1, 0});
  CHECK(run("wire [1:0] v = {a, b}; always @(posedge v) y <= ~y;", {{1, 0}, {1, 1}, {0, 1}}) ==
        Values{0, 1, 1});
  CHECK(run("always @(posedge clk, posedge a) if (a) y <= b; else y <= 0;", {{1, 1}, {1, 0}, {0, 1}}) ==
        Values{1, 0, 0});
}

TEST_CASE("tri-state gates share a bus") {
  if (!have(Tool::Frontend)) return;
  const Graph graph =
      Workbench()
          .design("module top(input s, a, b, output y); bufif1(y, a, s); notif0(y, b, s); endmodule")
          .netlist;
  for (const uint64_t s : {0, 1})
    for (const uint64_t a : {0, 1})
      for (const uint64_t b : {0, 1}) CHECK(outputs_of(graph, {s, a, b}) == Values{s != 0 ? a : 1 - b});
}

TEST_CASE("a true loop is reported with its nets") {
  if (!have(Tool::Frontend)) return;
  const Diagnostic error = diagnostic_of([] {
    (void)Workbench().design(R"(module top(input [1:0] a, output [1:0] grant);
        wire busy;
        assign grant = a & {busy, 1'b1};
        assign busy = ~grant[1];
      endmodule)");
  });
  CHECK(error.name == "comb-loop");
  CHECK(error.where == "top.sv:4");
  CHECK(error.detail == "note: 'busy' reads 'grant[1]' reads 'busy'");
}

TEST_CASE("a loop counter that two blocks share is no conflict, and is not offered as a net") {
  if (!have(Tool::Frontend)) return;
  const Graph graph = Workbench()
                          .design(R"(
    module top(input clk, a, output reg [1:0] y, z);
      integer i;
      always @(posedge clk) if (a) for (i = 0; i < 2; i = i + 1) y[i] <= a;
      always @(posedge clk) for (i = 0; i < 2; i = i + 1) z[i] <= a;
    endmodule)")
                          .netlist;
  CHECK(names_of(graph.registers) == "y z");
  CHECK(graph.nets.empty());
}

TEST_CASE("assertions can be dropped, which leaves $display") {
  if (!have(Tool::Frontend)) return;
  const Elaboration result = Workbench().design(R"(module top(input clk, a);
      always @(posedge clk) begin assert(a); $display("tick"); end
    endmodule)",
                                                {"--frontend-arg=--ignore-assertions"});
  REQUIRE(result.netlist.statements.size() == 1);
  CHECK(parse_message(result.netlist.statements[0].text).format == "tick\n");
  CHECK(result.netlist.locations[result.netlist.statements[0].location] == "top.sv:2");
}

TEST_CASE("the top module and its parameters must exist") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string two = "module a #(parameter W = 1, localparam L = 2)(); endmodule\nmodule b; endmodule";
  CHECK(bench.refusal(two) == "ambiguous-top");
  CHECK(bench.refusal(two, {"--top", "c"}) == "unknown-top");
  CHECK(bench.refusal("") == "unknown-top");
  CHECK(bench.refusal(two, {"--top", "a", "-GV=1"}) == "unknown-parameter");
  CHECK(bench.refusal(two, {"--top", "a", "-GL=1"}) == "unknown-parameter");
  CHECK(bench.design(two, {"--top", "b"}).netlist.name == "b");
  CHECK(diagnostic_of([&] { (void)bench.elaborate({"absent.v"}); }).name == "unreadable-file");
  CHECK(diagnostic_of([&] { (void)bench.elaborate({}); }).name == "no-design");
}

TEST_CASE("a memory file that does not fit or has bad digits is refused at its line") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string design = R"(module top(input [1:0] a, output [5:0] y);
      reg [5:0] m [1:3];
      initial $readmemh("m.hex", m);
      assign y = m[a];
    endmodule)";
  const auto refusal = [&](std::string_view image) {
    bench.write("m.hex", image);
    return bench.refusal(design);
  };
  CHECK(bench.refusal(design) == "unreadable-file at top.sv:3");
  CHECK(refusal("1 2\n3\n4\n") == "memory-file-too-large at m.hex:3");
  CHECK(refusal("/* one\ntwo */ 40") == "memory-file-too-large at m.hex:2");
  CHECK(refusal("@0 1") == "memory-file-too-large at m.hex:1");
  CHECK(refusal("1\n2g") == "bad-memory-file at m.hex:2");
  bench.write("rows.hex", "1 2//face\n3");
  CHECK(outputs_of(bench
                       .design(R"(module top(input a, b, output [3:0] y);
      reg [3:0] m [2][2];
      initial $readmemh("rows.hex", m);
      assign y = m[a][b];
    endmodule)")
                       .netlist,
                   {1, 0}) == Values{3});
  bench.write("m.hex", "@2 03_F // the last is left out\r\n");
  CHECK(outputs_of(bench.design(design).netlist, {2}) == Values{0x3f});
}
