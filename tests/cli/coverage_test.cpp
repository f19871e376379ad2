#include "workflows/coverage/coverage.h"

#include <fmt/core.h>

#include "support/text.h"
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

using Counts = std::map<std::string, uint64_t>;

/// By line and name, as in "3 if". Instances add up.
Counts counts_in(const Workbench& bench, const std::string& name, std::string_view file = "") {
  const Coverage coverage = read_coverage_data(std::array{bench.path(name).string()});
  Counts counts;
  for (size_t i = 0; const Point& point : coverage.points) {
    const uint64_t count = coverage.sums.counts[i++];
    if (point.where.starts_with(file))
      counts[point.where.substr(point.where.rfind(':') + 1) + ' ' + full_name(point)] += count;
  }
  return counts;
}

class Machine : public Workbench {
 public:
  Machine() {
    write("m.sv",
          R"(module m(input clk, input [1:0] op, output reg [2:0] n = 0, output logic odd, output [1:0] size);
  function automatic logic parity(logic [2:0] v);
    parity = ^v;
  endfunction
  always @(posedge clk)
    if (op == 0) n <= n + 1;
    else if (op == 1) begin
      if (n == 7) $error("seven"); // <b>
      n <= 0;
    end else
      case (op)
        2: for (int i = 0; i < 3; i++) n[i] <= n[2 - i];
        default: ;
      endcase
  always_comb
    if (n > 1) odd = parity(n);
    else odd = 0;
  assign size = n == 0 ? 0 : n < 3 ? 1 : 2;
  // verilator coverage_off
  reg hidden;
  always @(posedge clk) hidden <= !hidden;
  // verilator coverage_on
  always @(posedge clk) if (op == 3) begin /* verilator coverage_block_off */ if (n == 0) $write(""); end
  big: cover property (@(posedge clk) n == 3);
  tried: assert property (@(posedge clk) op == 1 |=> n == 0);
  untried: assert property (@(posedge clk) op == 3 && n == 6 |=> n == 6);
endmodule
)");
    write("ops.csv", "op\n0\n0\n0\n2\n1\n0\n0\n3\n");
    write("tb.sv", R"(module tb; bit clk; bit [1:0] op; int ops[8] = '{0, 0, 0, 2, 1, 0, 0, 3};
  m m(clk, op, , , );
  initial begin
    foreach (ops[i]) begin op = $test$plusargs("random") ? $urandom % 4 : ops[i]; #1 clk = 1; #1 clk = 0; end
    #1 $finish;
    op = 0;
  end
endmodule
)");
  }
};

TEST_CASE("lines and branches count alike under a stimulus and under a bench") {
  if (!have(Tool::Frontend)) return;
  const Machine bench;
  // n is 0 1 2 3 6 0 1 2 at the edges.
  const Counts expected = {{"2 block", 2},      {"5 block", 8},      {"6 elsif", 5},  {"7 if", 1},
                           {"7 else", 2},       {"8 else", 1},       {"12 case", 1},  {"12 block", 3},
                           {"13 case", 1},      {"15 block", 1},     {"16 if", 2},    {"16 else", 2},
                           {"18 cond_then", 4}, {"18 cond_else", 3}, {"23 block", 8}, {"23 else", 7},
                           {"24 big", 1}};
  for (const std::string job : {"run m.sv --stimulus ops.csv --no-rows", "sim m.sv tb.sv"})
    for (const std::string engine : {"interp", "portable"}) {
      CAPTURE(job);
      const Outcome outcome =
          bench.verilane(job + " --coverage c.dat --coverage-kinds line,branch,cover --backend " + engine);
      CHECK((counts_in(bench, "c.dat", "m.sv") == expected));
      CHECK_HAS(outcome.out + outcome.err, "vacuous: 1 assertion whose antecedent never held\n");
      CHECK_HAS(outcome.out + outcome.err, "m.untried at m.sv:26\n");
    }
  CHECK(counts_in(bench, "c.dat", "tb.sv").at("6 block") == 0);
}

TEST_CASE("each kind can be counted alone, also from a compiled design") {
  if (!have(Tool::Frontend)) return;
  const Machine bench;
  REQUIRE(bench.shell("verilane compile m.sv -o m.vlane && verilane compile m.sv tb.sv --for sim -o tb.vlane")
              .status == 0);
  for (const std::string job : {"run m.vlane --stimulus ops.csv --no-rows", "sim tb.vlane"}) {
    const auto counted = [&](const std::string& kind) {
      REQUIRE(bench.verilane(job + " --coverage c.dat --coverage-kinds " + kind).status == 0);
      return bench.read("c.dat");
    };
    CHECK(!contains(counted("line"), "v_branch"));
    CHECK(counts_in(bench, "c.dat", "m.sv").at("16 else") == 2);
    CHECK(!contains(counted("Branch"), "v_line"));
    CHECK(counts_in(bench, "c.dat", "m.sv").at("6 elsif") == 5);
    CHECK(!contains(counted("toggle"), "hidden"));
    CHECK_HAS(bench.read("c.dat"), "n[1]:0->1");
  }
  CHECK(bench.verilane("sim tb.vlane --coverage-kinds lines").refusal() == "2 bad-option");
  CHECK(bench.verilane("sim tb.vlane --coverage-kinds toggle --lcov c.info").refusal() ==
        "2 conflicting-options");
}

TEST_CASE("coverage is the same from shards and on kernels, and the ranked lanes reach all of it") {
  if (!have(Tool::Frontend)) return;
  const Machine bench;
  for (const std::string job :
       {"run m.sv --random --cycles 8 --lanes 300 --coverage-kinds line,branch,toggle,cover",
        "sim m.sv tb.sv +random --seeds 300"}) {
    CAPTURE(job);
    const auto results = [&](const std::string& command) {
      const Outcome outcome =
          bench.verilane(command + " --coverage c.dat --coverage c.html --rank r.csv --lcov c.info");
      REQUIRE_MESSAGE(outcome.status <= 1, outcome.err);
      return bench.read("c.dat") + bench.read("c.html") + bench.read("r.csv") + bench.read("c.info");
    };
    const std::string whole = results(job + " --backend interp");
    CHECK(results(job + " --backend portable --threads 2") == whole);
    for (const char* shard : {"0", "1", "2"})
      std::ignore = bench.verilane(
          fmt::format("{} --backend interp --shard {}/3 --coverage s{{shard}}.dat", job, shard));
    CHECK(results("merge s0.dat s1.dat s2.dat") == whole);
    CHECK_HAS(bench.read("c.html"), "// &lt;b&gt;");

    const std::string ranked = bench.read("r.csv");
    const std::vector<std::string_view> rows = split(trim(ranked), '\n');
    CHECK(rows.size() < 12);
    for (const std::string_view row : std::span(rows).subspan(1))
      std::ignore = bench.verilane(
          fmt::format("{0} --backend interp --lane {1} --coverage one{1}.dat", job, split(row, ',')[0]));
    REQUIRE(bench.shell("verilane merge one*.dat --coverage ranked.dat && rm one*.dat s?.dat*").status == 0);
    const Counts few = counts_in(bench, "ranked.dat");
    for (const auto& [name, count] : counts_in(bench, "c.dat"))
      CHECK_MESSAGE((few.at(name) != 0) == (count != 0), name);
  }
}

TEST_CASE("a lane's coverage ends with its first failure, and a run's with --max-failures") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(module tb; bit [3:0] n; int bad = $urandom % 8; initial begin
    repeat (5) #1 begin
      n++; if (n == bad) $error("bad"); end
      $finish; end endmodule)");
  for (const std::string engine : {" --backend interp", " --backend portable"}) {
    REQUIRE(bench.verilane("sim tb.sv --seeds 50 --max-failures 3 --summary s.csv --coverage c.dat" + engine)
                .status == 1);
    uint64_t steps = 0;
    const std::string summary = bench.read("s.csv");
    for (const std::string_view row : split(trim(summary), '\n'))
      steps += parse_decimal(split(row, ',')[2]).value_or(0);
    CHECK(counts_in(bench, "c.dat").at("2 block") == steps);
  }
  bench.write(
      "tb.sv",
      "module tb; initial for (int i = 0; i < 5; i++) begin #1 cover (1); assert (i != 1); end endmodule\n");
  for (const std::string engine : {" --backend interp", " --backend portable"}) {
    REQUIRE(bench.verilane("sim tb.sv --coverage c.dat" + engine).status == 1);
    CHECK(counts_in(bench, "c.dat").at("1 cover") == 2);
  }
}

TEST_CASE("an exclusion file takes points out") {
  if (!have(Tool::Frontend)) return;
  const Machine bench;
  const auto excluding = [&](const std::string& text) {
    bench.write("x.vlt", text);
    return bench.verilane("sim m.sv tb.sv --coverage c.dat --coverage-exclude x.vlt");
  };
  REQUIRE(excluding(
              "`verilator_config\r\nlint_off -rule WIDTH\r\n\r\ncoverage_off -file \"*.sv\" -lines 2 - 23 // "
              "why\r\n"
              "coverage_on -module m -name elsif\r\nCOVERAGE_OFF -kind toggle\r\ncoverage_off -scope tb\r\n")
              .status == 0);
  CHECK((counts_in(bench, "c.dat") == Counts{{"6 elsif", 5}, {"24 big", 1}}));
  const Outcome wrapped = excluding(
      "/* coverage_off\n*/ coverage_off -kind toggle\n  -scope tb\ncoverage_off -file typo.sv # -kind line");
  CHECK_HAS(wrapped.err, "the exclusion at x.vlt:4 matches no point");
  CHECK(counts_in(bench, "c.dat", "m.sv").at("1 n[2]:0->1") == 1);
  for (const char* bad : {"m.sv:3", "`verilator_config\n`ifdef A", "coverage_off -lines 9-2",
                          "coverage_off -file", "coverage_off -line 3", "coverage_off -kind lines"})
    CHECK(excluding(bad).refusal() == "2 bad-exclusion");
}

TEST_CASE("points that share a line or a macro stay apart, and a line after a task that leaves is its own") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tb.sv", R"(`define BOTH if (a) n++; if (!a) n++; cover (a); cover (!a);
    module tb; bit a; int n;
      task leave; disable all; endtask
      initial begin : all
        `BOTH
        leave();
        n++;
      end
    endmodule)");
  CHECK_HAS(bench.verilane("sim tb.sv --lcov c.info").err,
            "2 of 4 branches, 0 of 2 toggles, 1 of 2 cover points");
  CHECK_HAS(bench.read("c.info"), "DA:6,1\nDA:7,0\n");
}

TEST_CASE("bins are named and counted, and an illegal one fails its lane") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.sv", R"(module m(input clk, output bit [2:0] n);
    always @(posedge clk) n <= n + 1;
    covergroup g @(posedge clk);
      a: coverpoint n[1:0] { bins low[] = {0, 1}; bins step = (2 => 3); bins rest = default; }
      b: coverpoint n[2] { option.at_least = 3; }
      x: cross a, b { ignore_bins steps = binsof(a.step); }
      all: coverpoint n { bins any = {[0:$]}; illegal_bins six = {6}; }
    endgroup
    g group = new;
  endmodule)");
  bench.write("tb.sv",
              "module tb; bit clk; m m(clk, ); always #1 clk = !clk; initial #14 $finish; endmodule\n");
  const Counts expected = {{"4 g.a.low[0]", 2},
                           {"4 g.a.low[1]", 2},
                           {"4 g.a.step", 1},
                           {"4 g.a.rest", 3},
                           {"5 g.b.auto[0]", 4},
                           {"5 g.b.auto[1]", 3},
                           {"6 g.x.<low[0],auto[0]>", 1},
                           {"6 g.x.<low[0],auto[1]>", 1},
                           {"6 g.x.<low[1],auto[0]>", 1},
                           {"6 g.x.<low[1],auto[1]>", 1},
                           {"7 g.all.any", 6}};
  for (const std::string job : {"run m.sv --cycles 20 --no-rows", "sim m.sv tb.sv"})
    for (const std::string engine : {"interp", "portable"}) {
      const Outcome outcome =
          bench.verilane(job + " --coverage c.dat --coverage-kinds group --backend " + engine);
      CHECK(outcome.status == 1);
      CHECK_HAS(outcome.out + outcome.err, "the illegal bin g.all.six was hit");
      CHECK_HAS(outcome.out + outcome.err, "coverage: 10 of 10 bins");
      CHECK((counts_in(bench, "c.dat") == expected));
    }
  bench.write("tb.sv",
              "module tb; int n; covergroup g(int last); coverpoint n { bins b = {[0:last]}; } endgroup g a "
              "= new(n); endmodule\n");
  CHECK(bench.verilane("sim tb.sv").refusal() == "2 unsupported");
  bench.write("tb.sv",
              "module tb; bit a[2]; int i; covergroup g(ref bit n); coverpoint n; endgroup g one = "
              "new(a[i]); endmodule\n");
  CHECK(bench.verilane("sim tb.sv").refusal() == "2 unsupported");
  bench.write(
      "tb.sv",
      "module tb; bit n; covergroup g; coverpoint n { bins b = {0, 2}; } endgroup g one = new; endmodule\n");
  CHECK_HAS(bench.verilane("sim tb.sv").err, "the coverpoint cannot have this value");
}

}  // namespace
}  // namespace verilane::testing
