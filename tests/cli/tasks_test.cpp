// System tasks, plusargs and inout ports in a design that runs under a stimulus.
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::string_view kEnder = R"(module ender(input clk, input [2:0] how, output reg [3:0] n = 0);
  integer last;
  initial if (!$value$plusargs("last=%d", last)) last = 2;
  always @(posedge clk) n <= n + 1;
  always @(posedge clk) if (n == last) case (how)
    0: $finish;
    1: $error("n is %0d", n);
    2: $fatal(1, "over");
    3: $stop;
`ifndef SYNTHESIS
    4: $finish;
`endif
    default: ;
  endcase
  initial if ($test$plusargs("never"))
    $fatal(1, "at once");
endmodule)";

void check_endings(const std::string& engine) {
  CAPTURE(engine);
  const Workbench bench;
  bench.write("ender.sv", kEnder);
  const auto run = [&](const std::string& more) {
    return bench.verilane("run ender.sv --cycles 6 " + more + " " + engine);
  };
  const Outcome all = run("--exhaustive --summary lanes.csv");
  CHECK(all.status == 1);
  CHECK_HAS(all.out, "failed: $error at ender.sv:7\n  1 lane; first in cycle 2 of lane 1");
  CHECK_HAS(all.out, "failed: $fatal at ender.sv:8");
  CHECK_HAS(all.out, "failed: $stop at ender.sv:9");
  CHECK_HAS(all.out, "5 passed, 3 failed");

  const Outcome finished = run("--hold how=0 +last=1");
  CHECK(finished.status == 0);
  CHECK(finished.out == "cycle,n\n0,0x1\n1,0x2\n");
  CHECK(run("--hold how=4 +last=0 -USYNTHESIS").out == "cycle,n\n0,0x1\n");
  CHECK(run("--hold how=0 --pass n==3").status == 0);
  CHECK(run("--hold how=0 --pass n==3 +last=1").status == 1);
  const Outcome early = run("--hold how=7 +never --no-rows");
  CHECK_HAS(early.out, "failed: $fatal at ender.sv:16\n  1 lane; first in cycle 0");
  CHECK_HAS(early.out, " +never ");
}

TEST_CASE("$finish ends a lane as passed, and $error, $fatal and $stop as failed") {
  if (!have(Tool::Frontend)) return;
  for (const std::string& engine : own_engines()) check_endings(engine);
}

TEST_CASE("the references end lanes alike, and take plusargs and -U" * doctest::test_suite("references")) {
  if (!have(Tool::Frontend) || !have_recent(Tool::Iverilog) || !have_recent(Tool::Verilator)) return;
  for (const char* engine : {"--backend icarus", "--backend verilator"}) check_endings(engine);
}

TEST_CASE("one lane prints what its design says, from time 0 on") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("talk.sv", R"(module talk(input clk, output reg signed [7:0] n = -2);
  string who = "100%";
  initial $display("%m of %s at %0d", who, $time);
  always @(posedge clk) begin
    n <= n + 1;
    $display("%0d: [%d] %h %s", $time, n, n, n < 0 ? "below" : "above");
    if (n == -1) $warning("near %0d", 0);
    assert (n < 0) else $error("n is %0d", n);
  end
endmodule)");
  for (const std::string& engine : own_engines()) {
    const Outcome outcome = bench.verilane("run talk.sv --cycles 9 --no-rows " + engine);
    CHECK(outcome.err ==
          "talk of 100% at 0\n5: [  -2] fe below\n15: [  -1] ff below\ntalk.sv:7: $warning: near 0\n"
          "25: [   0] 00 above\ntalk.sv:8: $error: n is 0\n");
    CHECK_HAS(outcome.out, "failed: assert at talk.sv:8");
  }
  CHECK(bench.verilane("run talk.sv --cycles 2 --lanes 2").refusal() == "0 display-ignored");
}

TEST_CASE("shards with other plusargs do not merge") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("ender.sv", kEnder);
  const std::string job = "run ender.sv --cycles 6 --exhaustive --backend interp --report part{shard}.json ";
  REQUIRE(bench.verilane(job + "+last=1 --shard 0/2").status == 1);
  CHECK_HAS(bench.verilane("merge part0.json").err, "+last=1 --shard 1/2");
  REQUIRE(bench.verilane(job + "+last=3 --shard 1/2").status == 0);
  CHECK(bench.verilane("merge part0.json part1.json").refusal() == "2 mismatched-shard");
}

constexpr std::string_view kPad = R"(module pad(input drive, inout [1:0] pin, output [1:0] seen);
  assign pin[0] = drive ? 1'b0 : 1'bz;
  assign seen = pin;
endmodule)";

TEST_CASE("an inout port is an input, which the design's own drivers override") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("pad.v", kPad);
  bench.write("in.csv", "drive,pin\n0,3\n1,3\n");
  CHECK(bench.verilane("run pad.v --stimulus in.csv").out ==
        "cycle,seen,pin__out,pin__en\n0,0x3,0x3,0x0\n1,0x2,0x2,0x1\n");
}

TEST_CASE("the references agree on an inout port" * doctest::test_suite("references")) {
  if (!have(Tool::Frontend) || !have_recent(Tool::Iverilog) || !have_recent(Tool::Verilator)) return;
  const Workbench bench;
  bench.write("pad.v", kPad);
  const Outcome outcome = bench.verilane("check pad.v --exhaustive --backends interp,icarus,verilator");
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  CHECK(outcome.err.empty());
}

}  // namespace
}  // namespace verilane::testing
