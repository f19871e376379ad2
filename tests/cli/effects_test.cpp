// What a run gives besides its rows.
#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

constexpr std::string_view kChecked = R"(module part(input clk, input [3:0] a);
  reg [7:0] m [2:5];
  typedef struct packed { logic [1:0] high, low; } pair;
  pair last;
  wire \odd.name = a[0];
  always @(posedge clk) begin m[2 + a[1:0]] <= a; last <= a; end
  always @(posedge clk) assert (a != 9) else $error("%m saw <%0d> after %0d", a, last);
endmodule
module top(input clk, input [3:0] a, output reg [3:0] q = 0);
  part core(clk, a);
  always @(posedge clk) begin q <= q + 1; if (a == 12) $fatal(1, "twelve in step %0d", q); end
endmodule
)";

TEST_CASE("a failure carries its message in the summary, the report and JUnit, whole and from shards") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("top.sv", kChecked);
  bench.write("in.csv", "lane,a\n0,3\n0,9\n1,1\n1,12\n2,0\n2,0\n");
  const std::string job = "run top.sv --stimulus in.csv --no-rows ";
  for (const std::string& engine : own_engines()) {
    CAPTURE(engine);
    const Outcome outcome = bench.verilane(job + "--junit j.xml --report r.json " + engine);
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.out, "\n  message: top.core saw <9> after 3\n");
    CHECK_HAS(outcome.out, "\n  message: twelve in step 1\n");
    CHECK_HAS(bench.read("j.xml"), "in cycle 1\">top.core saw &lt;9&gt; after 3</failure>");
    CHECK_HAS(bench.read("r.json"), "\"twelve in step 1\"");
  }
  for (const char* shard : {"0", "1"})
    CHECK(bench.verilane(job + "--junit part" + shard + ".xml --shard " + shard + "/2").status <= 1);
  CHECK_HAS(bench.verilane("merge part0.xml part1.xml --junit whole.xml").out,
            "\n  message: twelve in step 1\n");
  CHECK(bench.read("whole.xml") == bench.read("j.xml"));
}

TEST_CASE("a message stays with its own assertion and instance, whatever bytes and lines it has") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("top.sv", R"(module cell_(input clk, input [6:0] i, output reg [6:0] q = 0);
  function automatic [6:0] next(input [6:0] v);
    assert (v != 120);
    return v + 1;
  endfunction
  always @(posedge clk) begin
    q <= next(i) + 1;
    assert (i != 100) else $error("%m\n%0d %0d %c", next(i), q, {1'b1, i});
  end
endmodule
module top(input clk, input [6:0] a, output [6:0] o);
  wire [6:0] w[0:80];
  assign w[0] = a, o = w[80];
  for (genvar k = 0; k < 80; k++) begin : g cell_ c(clk, w[k], w[k + 1]); end
endmodule
)");
  for (const std::string& engine : own_engines()) {
    CAPTURE(engine);
    const Outcome outcome =
        bench.verilane("run top.sv --hold a=22 --cycles 60 --lanes 2 --no-rows --junit j.xml " + engine);
    CHECK_HAS(outcome.out, "\n  message: top.g[39].c\n  101 78 ");
    CHECK_HAS(bench.read("j.xml"), "in cycle 39\">top.g[39].c\n101 78 \uFFFD</failure>");
  }
}

TEST_CASE("dumps and coverage leave out the lanes past --max-failures") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("top.sv", kChecked);
  const std::string job = "run top.sv --random --cycles 3 --no-rows ";
  const Outcome cut =
      bench.verilane(job + "--lanes 500 --max-failures 2 --dump core.m=cut --coverage cut.dat");
  const std::string lanes = cut.out.substr(4, cut.out.find(' ', 4) - 4);
  REQUIRE(std::stoi(lanes) < 100);
  CHECK(bench.verilane(job + "--dump core.m=few --coverage few.dat --lanes " + lanes).status == 1);
  CHECK(bench.read("cut.dat") == bench.read("few.dat"));
  CHECK(bench.shell("diff -r cut few").status == 0);
}

TEST_CASE("waveforms show memories, and they, coverage and faults take the hierarchy from the scopes") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("top.sv", kChecked);
  bench.write("in.csv", "a\n5\n7\n6\n");
  for (const std::string& engine : own_engines()) {
    CAPTURE(engine);
    REQUIRE(
        bench.verilane("run top.sv --stimulus in.csv --vcd w.vcd --vcd-window 1:2 --coverage c.dat " + engine)
            .status == 0);
    const std::string waves = bench.read("w.vcd");
    const auto code_of = [&](const std::string& name) {
      const size_t end = waves.find(' ' + name + ' ');
      REQUIRE_MESSAGE(end < waves.size(), name);
      const size_t start = waves.rfind(' ', end - 1);
      return waves.substr(start, end - start) + '\n';
    };
    const auto time_of = [&](const std::string& change) {
      return std::stoi(waves.substr(waves.rfind("\n#", waves.find(change)) + 2));
    };
    CHECK(time_of("b101" + code_of("m[3]")) == 10);  // Written before the window.
    CHECK(time_of("b0" + code_of("m[5]")) == 10);
    CHECK(time_of("b111" + code_of("m[5]")) == 15);
    CHECK(time_of("b110" + code_of("m[4]")) == 25);
    CHECK_HAS(waves, " odd.name $end");
    CHECK(!contains(waves, "$scope module last"));
    CHECK(!contains(bench.read("c.dat"), "top.core."));
  }
  CHECK(bench.verilane("faults top.sv --stimulus in.csv --nets --report r.json").status <= 1);
  CHECK_HAS(bench.read("r.json"), "\"top.core\"");
  CHECK(!contains(bench.read("r.json"), "\"top.core."));
}

}  // namespace
}  // namespace verilane::testing
