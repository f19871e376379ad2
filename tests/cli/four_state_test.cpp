// `--four-state` at the edges: stimulus, results, waveforms, conditions, and where an x began.
#include <fmt/core.h>

#include "support/tools.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

class Store : public Workbench {
 public:
  Store() {
    write("store.v", R"(module store(input clk, rst_n, write, input [1:0] at, input [7:0] d,
                                     output reg [3:0] count, output [7:0] q, output [7:0] pad);
      reg [7:0] words[0:2];
      reg enable;
      always @(posedge clk) enable <= write;
      always @(posedge clk or negedge rst_n) if (!rst_n) count <= 0; else count <= count + 1;
      always @(posedge clk) if (write) words[at] <= d;
      assign q = words[at], pad = enable ? d : 8'bz;
    endmodule)");
    write("in.csv", "rst_n,write,at,d\n1,0,0,1\n0,1,0,0x1z\n1,1,x,0b1x0\n1,x,0,5\n1,0,3,z\n");
  }
  [[nodiscard]] Outcome run(const std::string& options) const {
    return verilane("run store.v --four-state --stimulus in.csv " + options);
  }
};

TEST_CASE("rows have x and z on every back end, and read back as stimulus") {
  if (!have(Tool::Frontend)) return;
  const Store bench;
  const std::string rows =
      "cycle,count,q,pad\n0,0xx,0xxx,0xzz\n1,0x0,0x1z,0x1z\n2,0x1,0xxx,0b1x0\n3,0x2,0x1z,0xxx\n4,0x3,0xxx,"
      "0xzz\n";
  for (const std::string& engine : own_engines()) CHECK(bench.run(engine).out == rows);
  CHECK(bench.run("--save-stimulus saved.csv --vcd waves.vcd").status == 0);
  for (const char* file : {"saved.csv", "waves.vcd"})
    CHECK(bench.verilane(std::string("run store.v --four-state --stimulus ") + file).out == rows);
  CHECK_HAS(bench.read("waves.vcd"), "b1zzzz ");
  const Outcome refused = bench.verilane("run store.v --stimulus in.csv");
  CHECK(refused.refusal() == "2 bad-value");
  CHECK_HAS(refused.err, "--four-state");
}

TEST_CASE("memories are loaded and dumped with their x and z") {
  if (!have(Tool::Frontend)) return;
  const Store bench;
  bench.write("image.hex", "@1 ax");
  REQUIRE(bench.run("--load words=image.hex --dump words=out").status == 0);
  CHECK(bench.read("out/words.0.hex") == "1z\nax\nxx\n");
  CHECK(bench.verilane("run store.v --four-state --cycles 1 --hold at=1 --load words=image.hex").out ==
        "cycle,count,q,pad\n0,0x0,0xax,0xzz\n");
  bench.write("image.hex", "zz");
  CHECK(bench.verilane("run store.v --four-state --cycles 1 --load words=image.hex").refusal() ==
        "2 bad-image");
}

TEST_CASE("a condition holds of an x only if it names one") {
  if (!have(Tool::Frontend)) return;
  const Store bench;
  CHECK_HAS(bench.run("--no-rows --fail-on 'count!=1'").out, "first in cycle 1 ");
  CHECK_HAS(bench.run("--no-rows --fail-on pad==x").out, "first in cycle 3 ");
}

TEST_CASE("a reset that goes from idle to x stops the lane") {
  if (!have(Tool::Frontend)) return;
  const Store bench;
  bench.write("in.csv", "rst_n\nx\n0\n1\nx\n");
  const Outcome outcome = bench.run("--no-rows");
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.out, "first in cycle 3 ");
  CHECK_HAS(outcome.out, "from idle to x");
}

TEST_CASE("a gated clock has an edge on its way to x") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("gated.v", R"(module gated(input clk, enable, output reg [3:0] edges = 0);
    wire gated_clk = clk & enable;
    always @(posedge gated_clk) edges <= edges + 1;
  endmodule)");
  bench.write("in.csv", "enable\n1\n0\nx\n");
  CHECK(bench.verilane("run gated.v --clock clk --four-state --stimulus in.csv").out ==
        "cycle,edges\n0,0x1\n1,0x1\n2,0x2\n");
}

TEST_CASE("check compares x bits with Icarus, and equiv tells x from 0") {
  if (!have(Tool::Frontend) || !have(Tool::Iverilog)) return;
  const Store bench;
  bench.write("image.hex", "@1 ax");
  const Outcome checked = bench.verilane(
      "check store.v --four-state --stimulus in.csv --load words=image.hex --watch enable --backends "
      "interp,icarus");
  CHECK_HAS(checked.out, "interp, icarus agree");
  CHECK(!contains(checked.out, "skipped"));
  CHECK(bench.run("--backend verilator").status != 0);

  bench.write("zero.v", "module zero(input a, output y); assign y = a & !a; endmodule");
  bench.write("tied.v", "module tied(input a, output y); assign y = 0; endmodule");
  const std::string equiv = "equiv zero.v --against tied.v --four-state --cycles 1 --hold a=";
  CHECK(bench.verilane(equiv + "1").status == 0);
  CHECK_HAS(bench.verilane(equiv + "z").out, "y = 0xx against 0x0");
}

TEST_CASE("a lane that fails on an x is told where that began") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; int how, errors; logic [3:0] index = 9, seen;
    logic [3:0] forgotten, also_forgotten, words[4] = '{1, 2, 3, 4};
    wire [3:0] loose;
    wire [3:0] fought = 1; assign fought = 2;
    wire [7:0] both = {forgotten, also_forgotten};
    initial begin void'($value$plusargs("how=%d", how)); #1;
      case (how) 0: seen = both[7:4] + 1; 1: seen = ~loose; 2: seen = words[index];
                 3: seen = fought; 4: seen = 1 / (index - 9); 5: seen = 2; 6: seen = both[3:0]; endcase
      #1 if (how < 6) assert (seen == 1); else if (seen !== 1) $display("mismatch %0d", errors++);
      #1 if (errors != 0) $fatal;
    end endmodule)");
  const auto note = [&](const char* how) {
    return bench.verilane(std::string("sim tb.sv --four-state +how=") + how).err;
  };
  CHECK_HAS(note("0"), "tb.sv:2: note: the lane failed on an x that began in 'tb.forgotten'");
  CHECK_HAS(note("1"), "on the net 'tb.loose', which nothing drove");
  CHECK_HAS(note("2"),
            "tb.sv:7: note: the lane failed on an x that began here, with an index outside 'tb.words'");
  CHECK_HAS(note("3"), "on the net 'tb.fought', whose drivers disagreed");
  CHECK_HAS(note("4"), "a division by zero");
  CHECK(!contains(note("5"), "x-origin"));
  CHECK_HAS(note("6"), "printed at 2 s followed a test of an x that began in 'tb.also_forgotten'");
}

TEST_CASE("a case of constants stays a table whatever its default, which an x in the selector takes") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  std::string kept;
  std::string passed;
  for (int i = 0; i < 16; ++i) {
    kept += fmt::format("4'd{}: k = {}; ", i, 15 - i);
    if (i != 3) passed += fmt::format("4'd{}: p = {}; ", i, (i + 1) % 16);
  }
  bench.write("t.v", fmt::format("module t(input [3:0] a, d, output reg [3:0] k, p);\n"
                                 "always @* case (a) {} endcase\n"
                                 "always @* case (a) {} default: p = d; endcase endmodule",
                                 kept, passed));
  bench.write("in.csv", "a,d\nx,9\n1,9\n0b1x00,8\n3,7\n15,7\n");
  const std::string job = "t.v --four-state --stimulus in.csv";
  CHECK_HAS(bench.verilane("explain " + job).out, "$table1");
  for (const std::string backend : {"interp", "portable"})
    CHECK(bench.verilane("run " + job + " --backend " + backend).out ==
          "cycle,k,p\n0,0xx,0x9\n1,0xe,0x2\n2,0xe,0x8\n3,0xc,0x7\n4,0x0,0x0\n");
}

TEST_CASE("constants with an x give what variables would") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb;
    initial $display("%b", {3'bx10 ==? 3'b0?1, 3'bx10 !=? 3'b0?1, 3'bx11 ==? 3'b0?1, 3'bx10 inside {3'b0?1}});
    initial #1 $display("%0.1f %0.1f", 1'bx ? 6 : 6.0, 1'bx ? 6 : 7.0);
  endmodule)");
  CHECK(bench.verilane("sim tb.sv --four-state").out == "01x0\n6.0 0.0\n");
}

TEST_CASE("a parameter's match that its known bits rule out is refused, and any other is right") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; localparam P = `MATCH; initial $display("%b", P); endmodule)");
  const auto sim = [&](const std::string& match) {
    bench.write("match.vh", "`define MATCH " + match);
    return bench.verilane("sim match.vh tb.sv --four-state");
  };
  CHECK(sim("4'b1x00 !=? 4'b00?0").refusal() == "2 unsupported");
  CHECK(sim("4'b1x00 inside {4'b000?, 4'b0?1?}").refusal() == "2 unsupported");
  CHECK(sim("4'b1x00 inside {4'b000?, 4'b100?}").out == "x\n");
  CHECK(sim("4'b1x00 ==? 4'b1?00").out == "1\n");
}

TEST_CASE("a scan of unknown text, or by an unknown format, assigns nothing and gives -1") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb;
    reg [15:0] text = {"7", 8'h3x}, format = "%d";
    int value = 5;
    initial begin
      $write("%0d %0d ", $sscanf(text, format, value), $sscanf("12", 'bx, value));
      $write("%0d ", value);
      text = "34";
      $write("%0d ", $sscanf(text, format, value));
      $display("%0d", value);
    end
  endmodule)");
  CHECK(bench.verilane("sim tb.sv --four-state").out == "-1 -1 5 1 34\n");
  CHECK(bench.verilane("sim tb.sv").err.find("--four-state") == std::string::npos);
}

TEST_CASE("a scan or a memory file gives no x to what has two states") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("words.hex", "1x");
  bench.write("tb.sv", R"(module tb;
    int scanned[] = new[3], loaded[] = new[2], one;
    initial begin
      void'($sscanf("2 3x", "%d %h", scanned[1], one));
      $readmemh("words.hex", loaded);
      $display("%p %p %0d", scanned, loaded, one);
    end
  endmodule)");
  CHECK(bench.verilane("sim tb.sv --four-state").out == "'{0, 2, 0} '{16, 0} 48\n");
}

TEST_CASE("a bench's waveform has x and z, even where no verdict needs them") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv",
              "module tb; logic [3:0] late; initial begin #1 late = 4'b0z1x; #1 late = 1; end endmodule");
  REQUIRE(bench.verilane("sim tb.sv --four-state --vcd waves.vcd").status == 0);
  for (const char* change : {"$dumpvars\nbxxxx ", "#1\nb0z1x ", "#2\nb1 "})
    CHECK_HAS(bench.read("waves.vcd"), change);
}

}  // namespace
}  // namespace verilane::testing
