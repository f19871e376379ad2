#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::string_view kDesigns = R"(
module plain #(parameter RARE = 0) (input [6:0] a, b, output [7:0] y, output odd);
  assign y = a + b + (RARE && a == 77 && b == 100);
`ifdef EVEN
  assign odd = !y[0];
`else
  assign odd = a[0] ^ b[0];
`endif
endmodule
module piped(input clk, input [6:0] b, a, output reg odd, output reg [7:0] y);
  reg [7:0] sum;
  always @(posedge clk) {odd, y, sum} <= {sum[0], sum, 8'(a) + b};
endmodule
module narrow(input [6:0] a, b, output [6:0] y, output odd);
endmodule
)";

TEST_CASE("equiv finds the one input in 16,384 on which two designs differ") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("d.sv", kDesigns);
  for (const std::string& engine : own_engines()) {
    const Outcome outcome =
        bench.verilane("equiv d.sv --top plain --against-param RARE=1 --exhaustive " + engine);
    CHECK(outcome.status == 1);
    CHECK(outcome.out ==
          "not equivalent: lane 12877, cycle 0\ninputs\n  a = 0x4d\n  b = 0x64\noutputs\n"
          "  y = 0xb1 against 0xb2  <- differs\n  odd = 0x1 against 0x1\n");
  }
}

TEST_CASE("equiv says 'equivalent' only after every input of a design without state") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("d.sv", kDesigns);
  const std::string equiv = "equiv d.sv --top plain ";
  CHECK(bench.verilane(equiv + "--against-define EVEN --exhaustive").status == 1);
  CHECK(bench.verilane(equiv + "--against-define EVEN --exhaustive --ignore 'o*'")
            .out.starts_with("equivalent"));
  CHECK(bench.verilane(equiv + "--against-param RARE=1 --exhaustive --hold a=1").out ==
        "no difference in 128 vectors\n");
  bench.write("gates.v", "module g(input a, b, output y);\nassign y = `OP;\nendmodule\n");
  CHECK(bench.verilane("equiv gates.v '-DOP=a&b' --against-define OP=b --clock a --exhaustive").out ==
        "no difference in 2 vectors\n");
  CHECK(bench.verilane(equiv + "--against d.sv --random --lanes 3 --cycles 4").out ==
        "no difference in 12 vectors\n");
  CHECK(bench.verilane(equiv + "--against-top piped --exhaustive --latency 1").out ==
        "no difference in 16384 vectors\n");
}

TEST_CASE("equiv lines up a pipeline by --latency, and refuses ports that do not pair") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("d.sv", kDesigns);
  const std::string equiv = "equiv d.sv --top plain --random --cycles 9 --against-top ";
  CHECK(bench.verilane(equiv + "piped --latency 1").out == "no difference in 8 vectors\n");
  CHECK(bench.verilane(equiv + "piped --latency 2 --sample before-edge").status == 0);
  CHECK_HAS(bench.verilane(equiv + "piped --latency 2").out, "lane 0, cycle 2\ninputs in cycle 0\n");
  CHECK(bench.verilane(equiv + "piped --latency 9").refusal() == "2 nothing-compared");
  CHECK(bench.verilane(equiv + "piped --ignore '*'").refusal() == "2 nothing-compared");
  CHECK(bench.verilane(equiv + "narrow").refusal() == "2 port-mismatch");
}

}  // namespace
}  // namespace verilane::testing
