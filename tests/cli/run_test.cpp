#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

TEST_CASE("run prints a conformance design's expected rows, from source and from a compiled design") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  fs::copy(source_path("tests/data/conformance/readmem_files"), bench.path(""));
  const Outcome direct = bench.verilane("run --stimulus stimulus.csv design.v");
  CHECK(direct.status == 0);
  CHECK(direct.out == bench.read("expected.csv"));

  REQUIRE(bench.verilane("compile design.v -o design.vlane").status == 0);
  const std::string compiled = "VERILANE_FRONTEND=absent verilane run design.vlane --stimulus stimulus.csv";
  CHECK(bench.shell(compiled + " --backend portable").out == direct.out);
  CHECK(bench.shell(compiled + " --backend icarus").refusal() == "2 no-source");
}

TEST_CASE("run takes the design's words from among its own, and samples where it is told to") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string run = "run --hold en=1 counter.v -G WIDTH=1 --cycles 3 --top counter";
  CHECK(bench.verilane(run).out == "cycle,count\n0,0x1\n1,0x0\n2,0x1\n");
  CHECK(bench.verilane(run + " --sample before-edge --watch 'core.n*' --record-from 1").out ==
        "cycle,count,core.next\n1,0x1,0x0\n2,0x0,0x1\n");
  CHECK(bench.verilane(run + " --clock clk:2").out == "cycle,count\n0,0x1\n1,0x1\n2,0x0\n");
}

TEST_CASE("a random run prints a summary, and rows only when asked") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string run = "run counter.v --random --lanes 3 --cycles 5 --hold rst=0 --hold en=1";
  CHECK(bench.verilane(run).out.starts_with("ran 3 lanes for 5 cycles on interp"));
  const Outcome late = bench.verilane(run + " --record-from 4 --report report.json");
  CHECK(late.out == "lane,cycle,count\n0,4,0x5\n1,4,0x5\n2,4,0x5\n");
  CHECK_HAS(late.err, "ran 3 lanes");
  for (const char* part : {R"("version": 1)", R"("backend": "interp")", R"("lanes": 3)", R"("cycles": 5)",
                           R"("compile":)", R"("compute":)", R"("pipeline":)", R"("program":)"})
    CHECK_HAS(bench.read("report.json"), part);
  REQUIRE(bench.verilane(run + " --out rows.npz").status == 0);
  CHECK_HAS(bench.read("rows.npz"), "count.npy");
}

TEST_CASE("a lane ends at --until, and one that never meets it has timed out") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Outcome met = bench.verilane("run counter.v --hold en=1 --cycles 9 --until 'core.value==2 && en'");
  CHECK(met.status == 0);
  CHECK(met.out == "cycle,count\n0,0x1\n1,0x2\n");
  CHECK(bench.verilane("run counter.v --cycles 9 --until count==2").status == 1);
}

TEST_CASE("a waveform shows the hierarchy, and reads back as the lane's stimulus") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  REQUIRE(
      bench.verilane("run counter.v --random --cycles 20 --weight rst=0.1 --out a.csv --vcd a.vcd").status ==
      0);
  CHECK_HAS(bench.read("a.vcd"), "$scope module core $end");
  CHECK_HAS(bench.read("a.vcd"), " next [3:0] $end");
  CHECK(bench.verilane("run counter.v --stimulus a.vcd").out == bench.read("a.csv"));
}

TEST_CASE("mistakes on the command line are refused by name") {
  const Workbench bench;
  CHECK(bench.verilane("").refusal() == "2 bad-usage");
  CHECK_HAS(bench.verilane("chek").err, "did you mean 'check'?");
  CHECK_HAS(bench.verilane("run counter.v --cycle 4").err, "did you mean '--cycles'?");
  CHECK(bench.verilane("run --cycles 4").refusal() == "2 bad-usage");
  CHECK(bench.verilane("run counter.v --cycles").refusal() == "2 bad-usage");
  CHECK(bench.verilane("run counter.v --cycles=-1").refusal() == "2 bad-option");
  CHECK(bench.verilane("run counter.v --threads 0").refusal() == "2 bad-option");
  CHECK(bench.verilane("run counter.v --init ones").refusal() == "2 bad-option");
  CHECK(bench.verilane("run counter.v --backend fpga").refusal() == "2 unknown-backend");
  CHECK(bench.verilane("run counter.v --report absent/r.json").refusal() == "2 unwritable-file");
  CHECK(bench.verilane("compile counter.v").refusal() == "2 bad-usage");
  CHECK(bench.shell("VERILANE_FRONTEND=absent verilane run counter.v --cycles 1").refusal() ==
        "3 missing-tool");
}

TEST_CASE("a failed run leaves an earlier result intact, and warnings go to standard error") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("rows.csv", "earlier");
  bench.write("latch.sv", "module m(input a, b, output logic y);\nalways_comb if (a) y = b;\nendmodule\n");
  const Outcome failed =
      bench.shell("VERILANE_CXX=false verilane run latch.sv --cycles 1 --backend portable --out rows.csv");
  CHECK(failed.refusal() == "3 compiler-failed");
  CHECK_HAS(failed.err, "latch.sv:2: warning:");
  CHECK(bench.read("rows.csv") == "earlier");
}

TEST_CASE("--version names the program, and doctor says what is missing") {
  const Workbench bench;
  CHECK(bench.verilane("--version").out.starts_with("verilane "));
  const Outcome doctor = bench.shell("VERILANE_VVP=absent verilane doctor");
  CHECK(doctor.status == 0);
  CHECK_HAS(doctor.out, "icarus     no: vvp was not found");
}

TEST_CASE("a result replaces no source, stimulus or other result") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("steps.csv", "en\n1\n");
  for (const std::string options : {"-o ./counter.v", "--vcd steps.csv", "-o both --report ./both"})
    CHECK(bench.verilane("run counter.v --stimulus steps.csv " + options).refusal() ==
          "2 conflicting-options");
  CHECK(bench.read("steps.csv") == "en\n1\n");
  CHECK(bench.verilane("run counter.v --stimulus steps.csv -o /dev/null --report /dev/null").status == 0);
}

TEST_CASE("a GPU that is missing fails a run that names it, and auto takes the CPU and says so") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.v",
              "module m(input clk, input [7:0] a, output reg [7:0] n, output done);\n"
              "assign done = 1; always @(posedge clk) n <= n + a; endmodule");
  const std::string job =
      "run m.v --random --lanes 100000 --cycles 1000000000 --until done --threads 1 --device 99";
  CHECK(bench.verilane(job + " --backend cuda").refusal() == "3 no-gpu");
  const Outcome automatic = bench.verilane(job);
  CHECK_HAS(automatic.err, "[cpu-instead]");
  CHECK_HAS(automatic.out, "100000 passed");
}

TEST_CASE("explain names the arrays and what each kernel makes of them") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("array.v", R"(module m(input clk, input [39:0] hits, input [5:0] which, output [7:0] total);
    wire [319:0] all;
    for (genvar i = 0; i < 40; i++) begin : lane
      reg [7:0] n;
      always @(posedge clk) n <= n + hits[i];
      assign all[8 * i +: 8] = n;
    end
    assign total = all[8 * which +: 8];
  endmodule)");
  const Outcome general = bench.verilane("explain array.v --backend avx512");
  CHECK_HAS(general.out, "40 lanes of");
  CHECK_HAS(general.out, "declined");
  CHECK_HAS(general.out, "for each 512 lanes");
  CHECK_HAS(bench.verilane("explain array.v --random --cycles 5000 --record-from 4999").out,
            "0 to 4998 (not recorded)");
  CHECK_HAS(bench.verilane("explain array.v --graph fold").out, " 8x40");
  CHECK_HAS(bench.verilane("explain array.v --backend cuda --source 0").out, "__global__");
  CHECK(bench.verilane("explain array.v --graph polish").refusal() == "2 bad-option");
}

}  // namespace
}  // namespace verilane::testing
