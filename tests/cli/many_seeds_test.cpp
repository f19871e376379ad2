// `verilane sim` on kernels and on the references, and the other commands that take a bench.
#include <fmt/core.h>

#include <csignal>

#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::array kEngines = {"--backend interp", "--backend portable"};

class FramerBench : public Workbench {
 public:
  FramerBench() {
    for (const std::string name : {"framer.sv", "framer_tb.sv"})
      fs::copy(source_path("rtl/tutorial/" + name), path(name));
  }
  [[nodiscard]] Outcome run(const std::string& command, const std::string& options) const {
    return verilane(fmt::format("{} framer.sv framer_tb.sv {}", command, options));
  }
};

/// Test `bad` runs away in the manner that +how gives, between tests that pass.
void write_runaways(const Workbench& bench) {
  bench.write("tb.sv", R"(module tb; int how = 0, queue[$];
    function automatic int deep(int n); return n < 0 ? 0 : deep(n + 1) + 1; endfunction
    initial begin void'($value$plusargs("how=%d", how)); #1;
      if (how == 1) forever how ^= 8;
      if (how == 2) forever queue.push_back(how);
      if (how == 3) forever fork #5; join_none
      if (how == 4) how = deep(0);
      if (how == 5) forever #0;
      if (how == 6) forever #1;
      $finish;
    end endmodule
  )");
}

TEST_CASE("a lane that runs away is stopped and named, and the others keep their verdicts") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  write_runaways(bench);
  for (const char* engine : kEngines)
    for (const auto& [how, expected] : {std::pair(1, "no time passes at tb.sv:4"),
                                        {2, "2 lane-memory"},
                                        {3, "2 lane-memory"},
                                        {4, "2 call-depth"},
                                        {5, "no time passes"},
                                        {6, "timed out: --timeout"}}) {
      INFO(engine, " and runaway ", how);
      if (how == 1 && engine == kEngines[0]) continue;  // It takes seconds.
      bench.write("tests", fmt::format("first\nbad +how={}\nlast\n", how));
      const Outcome outcome = bench.verilane(fmt::format(
          "sim tb.sv --tests tests --lane-memory {} --timeout 99s {}", how == 4 ? "1G" : "1M", engine));
      CHECK_HAS(outcome.out, "2 passed, 0 failed");
      CHECK_HAS(outcome.status == 2 ? outcome.refusal() : outcome.out, expected);
      CHECK_HAS(outcome.status == 2 ? outcome.err : outcome.out, "in lane 1");
      if (outcome.status == 2) CHECK(outcome.err.starts_with("tb.sv:"));
    }
}

TEST_CASE("Ctrl-C prints the verdicts so far") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv",
              R"(module tb; initial begin if ($test$plusargs("wait")) forever #1; $stop; end endmodule)");
  bench.write("tests", "first\nsecond +wait\n");
  for (const char* engine : kEngines) {
    const Outcome outcome = bench.shell(
        fmt::format("rm -rf logs; (until [ -d logs/lane0 ]; do sleep 0.02; done; kill -INT $(cat pid)) & "
                    "echo $$ >pid; exec verilane sim tb.sv --tests tests --logs logs {}",
                    engine));
    CHECK(outcome.status == 128 + SIGINT);
    CHECK_HAS(outcome.out, "0 passed, 1 failed");
  }
}

TEST_CASE("the bounds on a lane count only what it does and holds") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; int queue[$], sum = 0; initial begin
    for (int i = 0; i < 8000000; i++) begin sum += i; if (sum == 2) $display("%0d %0d", i, sum); end
    repeat (33000) queue.push_back(sum);
    $display("%0d", queue.size()); $finish; end endmodule)");
  for (const char* engine : kEngines)
    CHECK(bench.verilane(fmt::format("sim tb.sv --lane-memory 1M {}", engine)).out == "33000\n");
}

TEST_CASE("lanes take turns when their files are too many") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; initial begin
    repeat (40) begin #1; if ($fopen("tb.sv", "r") == 0) $fatal; end $finish; end endmodule)");
  CHECK_HAS(bench.shell("ulimit -n 128; verilane sim tb.sv --seeds 16 --threads 1 --backend portable").out,
            "16 passed");
}

TEST_CASE("shards of a bench's seeds merge into one run, on any back end") {
  if (!have(Tool::Frontend)) return;
  const FramerBench bench;
  const std::string job = "--seeds 300 --timeout 400ns ";
  CHECK(bench.run("sim", job + "--summary whole.csv --backend interp").status == 1);
  for (const char* shard : {"0/2 --backend interp", "1/2 --backend portable"})
    CHECK(bench.run("sim", job + "--summary part{shard}.csv --shard " + shard).status == 1);
  CHECK(bench.verilane("merge part0.csv part1.csv --summary merged.csv").status == 1);
  CHECK(bench.read("merged.csv") == bench.read("whole.csv"));
  CHECK_HAS(bench.read("whole.csv"), ",passed,");
}

TEST_CASE("a timeout below the bench's precision is refused") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  write_runaways(bench);
  CHECK(bench.verilane("sim tb.sv --timeout 10ms").refusal() == "2 bad-option");
}

TEST_CASE("--init random starts only the registers that nothing initialises") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; reg clk; reg [63:0] free, set = 5;
    always @(posedge clk) {free, set} <= 0;
    initial begin if (set != 5) $fatal; if (free != 0) $stop; $finish; end endmodule)");
  CHECK_HAS(bench.verilane("sim tb.sv --seeds 4").out, "4 passed");
  CHECK_HAS(bench.verilane("sim tb.sv --seeds 4 --init random").out, "$stop at tb.sv:3\n  4 lanes");
}

TEST_CASE("a fault is detected if the bench fails, and one that it misses can be replayed") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write(
      "tb.sv",
      R"(module counter(input clk, output reg [2:0] n = 0); always @(posedge clk) n <= n + 1; endmodule
    module tb; reg clk = 0; wire [2:0] n; counter dut(clk, n); always #1 clk = !clk;
    initial begin wait (n[0]); #5 if (n != 3) $fatal(1, "%0d", n); $finish; end endmodule)");
  for (const char* engine : kEngines) {
    const Outcome outcome = bench.verilane(fmt::format("faults tb.sv --summary faults.csv {}", engine));
    CHECK(bench.read("faults.csv") ==
          "fault,outcome\ndut.n[0]=0,hung\ndut.n[0]=1,detected\ndut.n[1]=0,detected\ndut.n[1]=1,detected\n"
          "dut.n[2]=0,masked\ndut.n[2]=1,detected\n");
    CHECK_HAS(outcome.out, "verilane sim tb.sv --fault 'dut.n[2]=0'");
  }
  CHECK(bench.verilane("sim tb.sv --fault 'dut.n[2]=0'").status == 0);
  CHECK_HAS(bench.verilane("sim tb.sv --fault 'dut.n[2]@2'").err, "  7\n");
  CHECK(bench.verilane("faults tb.sv --observe n").refusal() == "2 conflicting-options");
  CHECK(bench.verilane("faults tb.sv --pass-text PASS").refusal() == "2 no-golden-run");
}

TEST_CASE("check compares a bench's text with the references, unless they draw other numbers") {
  if (!have(Tool::Frontend) || !have_recent(Tool::Iverilog) || !have_recent(Tool::Verilator)) return;
  const FramerBench bench;
  bench.write("tb.sv", R"(module tb; reg [3:0] unset; integer seed, file;
    initial begin if ($value$plusargs("seed=%d", seed)) #2 $display("%0d at %0t", seed % 100, $time);
      if ($test$plusargs("x")) $display("%b", unset);
      file = $fopen("kept.txt", "w"); $fdisplay(file, "new");
      if (seed[0]) $fatal(1, "odd"); $finish; end endmodule)");
  bench.write("kept.txt", "old");
  CHECK_HAS(
      bench.verilane("check tb.sv +seed={seed} --seeds 4 --full --backends interp,icarus,verilator").out,
      "interp, icarus, verilator agree");
  CHECK(bench.read("kept.txt") == "old");
  const Outcome differing = bench.verilane("check tb.sv +seed=2 +x --backends interp,icarus");
  CHECK(differing.status == 1);
  CHECK(differing.out == "mismatch in lane 0: line 2 of the text\n  interp     0000\n  icarus     xxxx\n");
  CHECK_HAS(differing.err, "add --four-state");

  const Outcome random = bench.run("check", "--backends verilator,icarus");
  CHECK(random.refusal() == "2 nothing-compared");
  CHECK_HAS(random.err, "$urandom at framer_tb.sv");
}

TEST_CASE("the flagship's bench prints what it does on Icarus") {
  if (!have(Tool::Frontend) || !have_recent(Tool::Iverilog)) return;
  const Workbench bench;
  for (const std::string name : {"syllables.v", "syllables_tb.sv"})
    fs::copy(source_path("rtl/" + name), bench.path(name));
  CHECK_HAS(bench
                .verilane("check syllables.v syllables_tb.sv -GK=40 +seed={seed} +symbols=50 --seeds 3 "
                          "--full --backends interp,portable,icarus")
                .out,
            "interp, portable, icarus agree");
}

}  // namespace
}  // namespace verilane::testing
