#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::string_view kAlone = "VERILANE_FRONTEND=absent verilane ";

TEST_CASE("a .vlane file holds its memory files and plusargs, takes more, and needs no front end") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("rom.v", R"(module rom(input a, output [7:0] y, output reg [7:0] n);
  reg [7:0] m [0:1];
  reg [8*20:1] name;
  initial begin
    if (!$value$plusargs("image=%s", name)) name = "first one.hex";
    $readmemh(name, m);
    if (!$value$plusargs("n=%d", n)) n = 1;
  end
  assign y = m[a];
endmodule)");
  bench.write("first one.hex", "// 100% \xff\r\n2a 2b\r\n");
  bench.write("second.hex", "33 34");
  REQUIRE(bench.shell("verilane compile rom.v +n=5 -o rom.vlane && rm rom.v first*").status == 0);
  const auto run = [&](const std::string& before, const std::string& more) {
    return bench.shell(before + std::string(kAlone) + "run rom.vlane --cycles 1 --backend interp " + more)
        .out;
  };
  CHECK(run("", "") == "cycle,y,n\n0,0x2a,0x5\n");
  CHECK(run("", "+image=second.hex +n=6") == "cycle,y,n\n0,0x33,0x6\n");
  bench.write("second.hex", "44 45");
  CHECK(run("", "+image=second.hex +n=6") == "cycle,y,n\n0,0x44,0x6\n");
  CHECK(run("sed -i 's/$/\\r/' rom.vlane; VERILANE_CACHE=second.hex/none ", "") == "cycle,y,n\n0,0x2a,0x5\n");
  CHECK(bench.verilane("run rom.vlane +define+X --cycles 1").refusal() == "2 bad-option");
}

TEST_CASE("a .vlane file is for the one command that it was compiled for") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.v", R"(module tb;
  reg [7:0] m [0:0];
`ifndef SYNTHESIS
  initial begin $readmemh("m.hex", m); #5 $display("%0d at %0d", m[0], $time); $finish; end
`endif
endmodule)");
  bench.write("m.hex", "2a");
  REQUIRE(bench.shell("verilane compile tb.v --for sim -o tb.vlane && rm m.hex").status == 0);
  CHECK(bench.shell(std::string(kAlone) + "sim tb.vlane").out == "42 at 5\n");
  CHECK(bench.verilane("run tb.vlane --cycles 1").refusal() == "2 wrong-reading");
  CHECK(bench.verilane("compile tb.vlane --for sim -o again.vlane").refusal() == "2 no-source");
  REQUIRE(bench.verilane("compile counter.v -o counter.vlane").status == 0);
  CHECK(bench.verilane("sim counter.vlane").refusal() == "2 wrong-reading");
}

}  // namespace
}  // namespace verilane::testing
