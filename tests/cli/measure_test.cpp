#include "engine/tuning.h"
#include "native/cpu.h"
#include "support/process.h"
#include "tests/cli/workbench.h"
#include "workflows/bench/bench.h"

namespace verilane::testing {
namespace {

const std::string kBest(isa_name(native::best_isa()));
const std::string kJob = " counter.v --reset rst --random --lanes 300 --cycles 40 ";

/// Forty counters, which run in a stream kernel. Only the last cycle is recorded.
constexpr const char* kTallies = R"(module tallies (input clk, input [5:0] which, output [15:0] count);
  wire [15:0] counts [0:39];
  reg [79:0] ring = 80'h93a57c10e6b48d2f5a71;
  wire [39:0] window = ring[which[4:0] +: 40];
  for (genvar i = 0; i < 40; i++) begin : lane
    reg [15:0] total = 0;
    always @(posedge clk) total <= total + window[i];
    assign counts[i] = total;
  end
  assign count = counts[which[4:0]];
endmodule
)";
const std::string kStreamJob = " tallies.v --random --cycles 40000 --record-from 39999 ";

bool have_program(const std::string& name) {
  if (!find_program(name)) skip(name + " is not installed");
  return find_program(name).has_value();
}

/// Makes `bin/NAME`: a compiler that first runs a line of shell.
void wrap_compiler(const Workbench& bench, const std::string& name, const std::string& line) {
  fs::create_directories(bench.path("bin"));
  bench.write("bin/" + name,
              "#!/bin/sh\n" + line + "\nexec '" + require_tool(Tool::Cxx).string() + "' \"$@\"\n");
  fs::permissions(bench.path("bin/" + name), fs::perms::owner_all);
}

constexpr const char* kBreakKernel =
    "sed -i 's/vpxor/vpor/; s/vpternlogd .0x../vpternlogd $0x00/; s/ ^ r/ | r/' kernel.cpp";

TEST_CASE("bench keeps the first run apart from the warm ones") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const Design design = Design::open(std::array{bench.path("counter.v").string()});
  std::vector<double> planted = {2, 8, 1, 4, 100};
  const auto run_program = [&](BackendKind) {
    TimedRun run{{{Scope::Compute, planted.back()}}};
    planted.pop_back();
    return run;
  };
  Setup setup;
  setup.stimulus.cycles = 5;
  Monitor monitor;
  const BenchResult result =
      verilane::bench(design, setup, {.backends = {BackendKind::Interp}, .repeats = 4}, run_program, monitor);
  const Timing timing = result.backends.at(0).seconds.at(Scope::Compute);
  CHECK(std::array{timing.first, timing.minimum, timing.median, timing.maximum} ==
        std::array{100.0, 1.0, 3.0, 8.0});
  CHECK_FALSE(result.check.has_value());
}

TEST_CASE("bench times each scope, projects a slow back end, and compares with an earlier report") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string line = "bench" + kJob + "--repeat=2 --budget 0 --backends interp," + kBest;
  const Outcome first = bench.verilane(line + " --report old.json");
  CHECK(first.status == 0);
  for (const char* part :
       {"300 lanes for 40 cycles: a first run, then 2 warm runs", "  prepare", "  compile", "  compute",
        "  pipeline", "  program", "  process", "projected from 2 lanes for 16 cycles", " agree\n"})
    CHECK_HAS(first.out, part);
  for (const char* part : {"\"version\": 1", "\"projected\": true", "\"projected\": false", "\"median\"",
                           "\"checked\": true", "\"mismatch\": null"})
    CHECK_HAS(bench.read("old.json"), part);

  bench.write("slow.json", R"({"version": 1, "command": "bench", "lanes": 7, "cycles": 40, "backends": [
    {"backend": "interp", "lanes": 7, "cycles": 40, "projected": false,
     "seconds": {"compute": {"first": 9e6, "minimum": 9e6, "median": 9e6, "maximum": 9e6}}}]})");
  CHECK_HAS(bench.verilane(line + " --compare old.json").out, "old median");
  const Outcome faster = bench.verilane(line + " --compare slow.json");
  CHECK_HAS(faster.out, "9000000.0 s");
  CHECK_HAS(faster.out, "x faster");
  CHECK(faster.refusal() == "0 other-job");
}

TEST_CASE("bench fails when a back end's results are wrong") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  wrap_compiler(bench, "cxx", kBreakKernel);
  const Outcome outcome = bench.shell("VERILANE_CXX=bin/cxx verilane bench" + kJob +
                                      "--repeat 1 --kernels planes --backends " + kBest);
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.out, "mismatch in lane");
}

TEST_CASE("bench refuses what it cannot use") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  CHECK(bench.verilane("run" + kJob + "--report run.json").status == 0);
  bench.write("later.json", R"({"version": 2, "command": "bench"})");
  for (const char* file : {"run.json", "later.json", "counter.v"})
    CHECK(bench.verilane("bench" + kJob + "--compare " + file).refusal() == "2 bad-report");
  CHECK(bench.verilane("bench" + kJob + "--repeat 0").refusal() == "2 bad-option");
  const Outcome failed = bench.shell("VERILANE_CXX=/bin/false verilane bench" + kJob + "--backends portable");
  CHECK(failed.status == 3);
  CHECK_HAS(failed.err, "[bench-run-failed]");
  CHECK_HAS(failed.err, "[compiler-failed]");
}

TEST_CASE("a profile puts the heaviest module and line first, and lists stages and threads") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("mixed.v", R"(module heavy(input [199:0] a, b, output [199:0] y);
  /* the next line begins no
  module decoy */ // nor this module one
  assign y = a + b;
endmodule
module top(input [199:0] a, b, output z);
  wire [199:0] y;
  heavy adder(a, b, y);
  assign z = y[199] & |a[15:0];
endmodule
)");
  for (const std::string form : {"array", "batch"}) {
    const Outcome outcome = bench.verilane(
        "explain mixed.v --profile --random --lanes 5000 --cycles 20 --threads 2 --kernels " + form);
    for (const char* part :
         {"%  heavy\n", "%  top\n", "%  mixed.v:4\n", "%  mixed.v:9\n", "(counted, not measured)",
          "  lower-clocks ", "  emit ", "  build ", "  thread 0 ", " s waiting"})
      CHECK_HAS(outcome.out, part);
    if (form == "batch") CHECK(outcome.out.find("%  heavy\n") < outcome.out.find("%  top\n"));
    if (form == "batch") CHECK(outcome.out.find("mixed.v:4\n") < outcome.out.find("mixed.v:9\n"));
  }
  CHECK(bench.verilane("explain mixed.v --profile --source 0").refusal() == "2 conflicting-options");
}

void check_kernel_files(const std::string& compiler) {
  const Workbench bench;
  bench.write("tallies.v", kTallies);
  fs::copy_file(bench.path("counter.v"), bench.path("a)\"b.v"));
  const std::string run = "VERILANE_CACHE=cache VERILANE_CXX='" + compiler + "' verilane check";
  CHECK_HAS(
      bench
          .shell(run + " 'a)\"b.v' --random --lanes 300 --cycles 9 --kernels planes --backends interp," +
                 kBest)
          .out,
      " agree\n");
  CHECK_HAS(bench.shell(run + kStreamJob + "--backends interp," + kBest).out, " agree\n");

  const std::string kernels = " cache/kernels/*/kernel." + kBest;
  const Outcome needs = bench.shell("readelf -d" + kernels);
  CHECK_HAS(needs.out, "Dynamic section");
  CHECK_FALSE(contains(needs.out, "libstdc++"));
  const Outcome lines = bench.shell("objdump -dl" + kernels);
  CHECK_HAS(lines.out, "kernel.cpp:");
  CHECK_HAS(lines.out, "run_vector");
  if (native::best_isa() != Isa::Portable) CHECK_HAS(lines.out, "a__b.v:5");
}

TEST_CASE("kernels have symbols and line tables, and need no libstdc++") {
  if (have(Tool::Frontend) && have_program("objdump")) check_kernel_files(require_tool(Tool::Cxx));
}

TEST_CASE("clang++ makes kernels that are right, and have the same tables" * doctest::test_suite("clang")) {
  if (have(Tool::Frontend) && have_program("objdump") && have_program("clang++"))
    check_kernel_files("clang++");
}

TEST_CASE("a shard with no lanes has nothing to tune") {
  if (!have(Tool::Frontend)) return;
  const Outcome outcome = Workbench().verilane(
      "run counter.v --random --lanes 2 --cycles 50000 --shard 0/5 --report r.json --tune --backend " +
      kBest);
  CHECK(outcome.refusal() == "0 tuned");
  CHECK_HAS(outcome.err, "no lanes to tune on");
}

TEST_CASE("tuning rejects a compiler whose kernels are wrong") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  wrap_compiler(bench, "g++", kBreakKernel);
  const std::string tune = "VERILANE_CACHE=cache PATH=$PWD/bin:$PATH verilane run --tune";
  const std::string engine = " --kernels planes --backend " + kBest;
  CHECK_HAS(bench.shell(tune + kJob + engine).err, "too short to tune");
  CHECK_FALSE(fs::exists(bench.path("cache/tunings")));

  const std::string job =
      " counter.v --hold rst=0 --random --lanes 100 --cycles 2000000 --record-from 1999990" + engine;
  const Outcome tuned = bench.shell(tune + job);
  CHECK_HAS(tuned.err, "'g++' is not used: its results differ from the defaults' [tuning-rejected]");
  CHECK(tuned.refusal() == "0 tuned");
  CHECK(tuned.out == bench.verilane("run" + job).out);
  CHECK(fs::exists(bench.path("cache/tunings")));
}

TEST_CASE("later runs use the tuning that was kept last, and give the same results") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("tallies.v", kTallies);
  wrap_compiler(bench, "cxx", "echo \"$@\" >> '" + bench.path("calls").string() + "'");
  const Design design = Design::open(std::array{bench.path("tallies.v").string()});
  const TuningKey key{design.netlist(), native::best_isa(), KernelForm::Array};
  keep_tuning(Cache(bench.path("cache")), key, {.unroll = 64});
  keep_tuning(Cache(bench.path("cache")), key, {bench.path("bin/cxx"), 3, 32, 11});

  const std::string verilane = "VERILANE_CACHE=cache verilane ";
  const std::string account = bench.shell(verilane + "explain" + kStreamJob + "--backend " + kBest).out;
  CHECK_HAS(account, "cxx, -O3, unroll 32, chunks of 2^11 cycles");
  CHECK_HAS(account, "unrolled 32 times");
  CHECK_HAS(bench.shell(verilane + "check" + kStreamJob + "--backends interp," + kBest).out, " agree\n");
  CHECK_HAS(bench.read("calls"), "-O3");

  fs::remove(bench.path("bin/cxx"));
  CHECK_HAS(bench.shell(verilane + "explain" + kStreamJob + "--backend " + kBest).out, "  -O3, unroll 32");
}

}  // namespace
}  // namespace verilane::testing
