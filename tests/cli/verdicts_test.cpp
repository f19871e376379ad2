#include <fmt/core.h>

#include <map>

#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

/// The count rises by `step`. It fails at 6, and is discarded if `step` is 3 once the count has left 0.
constexpr std::string_view kStepper = R"(module stepper(input clk, input [2:0] step, output reg [3:0] n = 0);
  always @(posedge clk) begin
    n <= n + step;
    if (n != 0) assume (step != 3);
    never_six: assert (n != 6)
      else $error("six");
  end
endmodule
)";
constexpr std::string_view kStepperRun =
    "run stepper.sv --exhaustive --cycles 5 --until n==8 --fail-on n==10 --fail-on n==14 --summary lanes.csv";
constexpr std::string_view kStepperLanes = R"(lane,verdict,cycle,reason,where,n
0,timed_out,4,"timed out",,0x0
1,timed_out,4,"timed out",,0x5
2,failed,3,never_six,stepper.sv:5,0x8
3,discarded,1,assume,stepper.sv:4,0x6
4,passed,1,"until n==8",,0x8
5,failed,1,"fail-on n==10",,0xa
6,failed,1,never_six,stepper.sv:5,0xc
7,failed,1,"fail-on n==14",,0xe
)";

void check_stepper(const std::string& engine) {
  const Workbench bench;
  bench.write("stepper.sv", kStepper);
  const Outcome outcome = bench.verilane(std::string(kStepperRun) + " " + engine);
  INFO(engine, "\n", outcome.err);
  REQUIRE(outcome.status == 1);
  CHECK(bench.read("lanes.csv") == kStepperLanes);
  CHECK_HAS(outcome.out, "failed: never_six at stepper.sv:5\n  2 lanes; first in cycle 1 of lane 6\n");
  CHECK_HAS(outcome.out, "1 passed, 4 failed, 1 discarded, 2 timed out\n");
}

TEST_CASE("each lane gets the same verdict from the interpreter and both kinds of kernel") {
  if (!have(Tool::Frontend)) return;
  for (const std::string& engine : own_engines()) check_stepper(engine);
}

TEST_CASE("Icarus and Verilator reach the same verdicts by their own assertions" *
          doctest::test_suite("references")) {
  if (!have(Tool::Frontend)) return;
  if (have_recent(Tool::Iverilog)) check_stepper("--backend icarus");
  if (have(Tool::Verilator)) check_stepper("--backend verilator");
}

TEST_CASE("failures reach the report and the JUnit file, and --max-failures stops at a lane") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("stepper.sv", kStepper);
  const Outcome outcome = bench.verilane(
      "run stepper.sv --exhaustive --cycles 5 --fail-on 'n==10&&step==5' --max-failures 2 --junit j.xml "
      "--report r.json");
  CHECK_HAS(outcome.out, "ran 6 lanes");
  CHECK_HAS(outcome.out, "3 passed, 2 failed, 1 discarded");
  CHECK_HAS(bench.read("j.xml"), R"(tests="6" failures="2" errors="0" skipped="1")");
  CHECK_HAS(bench.read("j.xml"), R"(<failure message="fail-on n==10&amp;&amp;step==5 in cycle 1"/>)");
  std::string report = bench.read("r.json");
  std::erase_if(report, [](char c) { return c == ' ' || c == '\n'; });
  CHECK_HAS(report, R"("failures":[{"name":"never_six","file":"stepper.sv","line":5,"lane":2,"cycle":3,)");
}

TEST_CASE("--pass is judged when a lane ends, with or without --until") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string run = "run counter.v --hold en=1 --cycles 3 ";
  CHECK(bench.verilane(run + "--pass count==3").status == 0);
  const Outcome wrong = bench.verilane(run + "--pass count==2");
  CHECK(wrong.status == 1);
  CHECK(wrong.out == "cycle,count\n0,0x1\n1,0x2\n2,0x3\n");
  CHECK(bench.verilane(run + "--until count==2 --pass core.next==3").status == 0);
  CHECK(bench.verilane(run + "--until count==2 --pass rst").status == 1);
}

TEST_CASE("each form of assertion fails in its own cycle, wherever outputs are sampled") {
  if (!have(Tool::Frontend)) return;
  const auto failure = [](const std::string& item, const std::string& options = "") {
    const Workbench bench;
    bench.write("m.sv", "module m(input clk, output reg [3:0] n = 0);\nalways @(posedge clk) n <= n + 1;\n" +
                            item +
                            "\nendmodule\nmodule c(input clk, input [3:0] v);\n"
                            "always @(posedge clk) assert (v != 4);\nendmodule\n");
    const Outcome outcome =
        bench.verilane("run m.sv --top m --cycles 6 --no-rows --summary s.csv " + options);
    return outcome.status > 1 ? outcome.refusal() : std::string(split(bench.read("s.csv"), '\n')[1]);
  };
  CHECK(failure("always @* assert (n != 2);") == "0,failed,1,assert,m.sv:3,0x2");
  CHECK(failure("always @(negedge clk) assert (n != 6);") == "0,failed,5,assert,m.sv:3,0x6");
  CHECK(failure("always @(posedge clk) assert (n != 5);", "--sample before-edge") ==
        "0,failed,5,assert,m.sv:3,0x5");
  CHECK(failure("p: assert property (@(posedge clk) disable iff (n < 3) $past(n) == 2);") ==
        "0,failed,4,p,m.sv:3,0x5");
  CHECK(failure("bind m c bound(clk, n);") == "0,failed,4,assert,m.sv:6,0x5");
  CHECK(failure("initial assert (0);") == "0,failed,0,assert,m.sv:3,0x1");
  CHECK(failure("assert property (@(posedge clk) n == 2 |=> n == 4);") == "0,failed,3,assert,m.sv:3,0x4");
  CHECK(failure("property p; logic [3:0] v; (n > 0, v = n) |-> ##2 n == v + 2 && v != 3; endproperty "
                "assert property (@(posedge clk) p);") == "0,failed,5,assert,m.sv:3,0x6");
  const std::string two_clocks = "assert property (@(posedge clk) n[0] |=> @(negedge clk) 0);";
  CHECK(failure(two_clocks) == "2 assertion");
  CHECK(failure(two_clocks + " always @* assert (n != 5);", "--skip-unsupported-assertions") ==
        "0,failed,4,assert,m.sv:3,0x5");
}

TEST_CASE("assertions that a macro removes do not pass unremarked") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.sv",
              "module m(input a, output y);\nassign y = a;\n`ifndef SYNTHESIS\nalways @* assert "
              "(0);\n`endif\nendmodule\n");
  const Outcome outcome = bench.verilane("run m.sv --exhaustive");
  CHECK(outcome.refusal() == "0 no-assertions");
  CHECK_HAS(outcome.out, "0 assertions");
}

TEST_CASE("the printed command replays the failure, with its messages and a window of its waveform") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("it's.sv", R"sv(module m(input clk, input signed [7:0] d, output reg [7:0] n = 0);
    initial $display("start");
    always @(posedge clk) begin
      n <= n + 1;
      if (d == -3) $display("{%d} %0d %h %b %c%3d at %0t", d, d, d, d[2:0], 8'd65, n > 99, $time);
      assert (d != -3);
    end
  endmodule)sv");
  bench.write("d.csv", "lane,d\n0,1\n1,2\n1,7\n1,-3\n1,0\n");
  const Outcome first = bench.verilane(R"(run "it's.sv" --stimulus d.csv -o rows.csv --threads=1)");
  CHECK_HAS(first.err, "[display-ignored]");
  const size_t start = first.out.find("verilane run");
  const std::string command = first.out.substr(start, first.out.find('\n', start) - start);
  const Outcome again = bench.shell(command + " --vcd-window 1:9 --save-stimulus saved.csv");
  CHECK(again.status == 1);
  CHECK(again.err == "start\n{  -3} -3 fd 101 A  0 at 25\n");
  CHECK(bench.read("saved.csv") == "cycle,d\n0,0x2\n1,0x7\n2,0xfd\n");
  CHECK_HAS(bench.read("lane1.vcd"), "$enddefinitions $end\n#10\n");
  CHECK(bench.read("lane1.vcd").ends_with("#30\n0A\n"));
}

TEST_CASE("--dump gives each lane's memory as that lane ends") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.v", R"(module m(input clk, input [1:0] last, output done);
    reg [11:0] ram[0:3];
    reg [1:0] at = 0;
    reg ended = 0;
    assign done = ended;
    always @(posedge clk) begin ram[at][3:0] <= at + 4'd5; at <= at + 1; ended <= at == last; end
  endmodule)");
  bench.write("start.hex", "aaa bbb 0cc\n");
  for (const std::string& engine : own_engines()) {
    fs::remove_all(bench.path("out"));
    REQUIRE(
        bench
            .verilane("run m.v --exhaustive --cycles 9 --until done --load ram=start.hex --dump ram=out " +
                      engine)
            .status == 0);
    CHECK(bench.read("out/ram.1.hex") == "aa5\nbb6\n0cc\n000\n");
    CHECK(bench.read("out/ram.3.hex") == "aa5\nbb6\n0c7\n008\n");
  }
  CHECK(bench.verilane("run m.v --cycles 1 --dump rom=out").refusal() == "2 unknown-memory");
}

TEST_CASE("coverage sums toggles and hits over lanes, each to its own end") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.sv", R"(module m(input clk, en, output reg [2:0] n = 0);
    always @(posedge clk) begin n <= n + en; low: cover (n < 2); end  // <b>
  endmodule)");
  for (const std::string& engine : own_engines()) {
    const Outcome outcome = bench.verilane(
        "run m.sv --exhaustive --cycles 8 --fail-on n==5 --coverage c.dat --coverage c.html " + engine);
    CHECK_HAS(outcome.out, "coverage: 6 of 8 toggles, 1 of 1 cover points");
    for (const char* point : {"n[0]:0->1\x01h\x02m' 3\n", "n[0]:1->0\x01h\x02m' 2\n",
                              "n[2]:1->0\x01h\x02m' 0\n", "low\x01h\x02m' 10\n"})
      CHECK_HAS(bench.read("c.dat"), point);
  }
  CHECK_HAS(bench.read("c.html"), "// &lt;b&gt;");
}

/// The counts of the toggles of `m.v` by name, from a coverage file.
std::map<std::string, std::string> toggles_in(std::string_view data) {
  std::map<std::string, std::string> counts;
  for (const std::string_view line : split(data, '\n')) {
    const size_t name = line.find("\x01o\x02") + 3;
    if (contains(line, "\x02m.v") && !contains(line, "\002clk:"))
      counts.emplace(line.substr(name, line.find('\x01', name) - name), line.substr(line.rfind(' ')));
  }
  return counts;
}

TEST_CASE("toggle counts are Verilator's, and verilator_coverage reads them" *
          doctest::test_suite("references")) {
  if (!have(Tool::Frontend) || !have_recent(Tool::Verilator) || !have(Tool::Make)) return;
  const Workbench bench;
  bench.write("m.v",
              R"(module m(input clk, output reg [7:0] noise = 0, output reg [4:0] n = 0, output [4:0] gray);
    always @(posedge clk) begin noise <= {noise[6:0], ~^(noise & 8'hb8)}; n <= n + noise[0]; end
    assign gray = n ^ (n >> 1);
  endmodule)");
  bench.write("tb.sv",
              "module tb; reg clk = 0; m m(clk, , , ); initial begin repeat (600) #1 clk = ~clk; #1 $finish; "
              "end endmodule\n");
  REQUIRE(bench.verilane("run m.v --cycles 300 --no-rows --coverage ours.dat").status == 0);
  const Outcome theirs = bench.shell(
      fmt::format("PATH='{0}':$PATH; verilator --binary --coverage-toggle -Wno-fatal tb.sv m.v -MAKEFLAGS "
                  "'CXX={1} LINK={1} AR=ar OPT_FAST=-O0 OPT_GLOBAL=-O0' && obj_dir/Vtb && verilator_coverage "
                  "--annotate notes ours.dat",
                  require_tool(Tool::Verilator).parent_path().string(), require_tool(Tool::Cxx).string()));
  REQUIRE_MESSAGE(theirs.status == 0, theirs.err);
  CHECK_HAS(theirs.out, "(36/36)");
  CHECK(toggles_in(bench.read("ours.dat")).size() == 36);
  CHECK(toggles_in(bench.read("ours.dat")) == toggles_in(bench.read("coverage.dat")));
}

}  // namespace
}  // namespace verilane::testing
