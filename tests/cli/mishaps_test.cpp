// Signals, full disks, broken tools, and jobs past a limit.
#include <fmt/core.h>

#include <csignal>

#include "tests/cli/workbench.h"

namespace verilane::testing {
namespace {

/// Has a cache and a TMPDIR of its own, an earlier result, and the counter compiled.
struct Mishap : Workbench {
  Mishap() {
    for (const char* folder : {"tmp", "results"}) fs::create_directory(path(folder));
    write("results/rows.csv", "earlier");
    REQUIRE(verilane("compile counter.v -o counter.vlane").status == 0);
  }

  /// `before` is shell text, which may set variables and limits. The file `pid` names the run.
  [[nodiscard]] Outcome run(const std::string& before, const std::string& arguments) const {
    return shell(
        fmt::format("export BENCH=$PWD TMPDIR=$PWD/tmp VERILANE_CACHE=$PWD/cache; rm -f pid; {} "
                    "sh -c 'echo $$ >pid; exec \"$@\"' - verilane run --out results/rows.csv {}",
                    before, arguments));
  }

  void write_tool(const std::string& script) const {
    write("tool", "#!/bin/sh\n" + script + "\n");
    fs::permissions(path("tool"), fs::perms::owner_all);
  }

  [[nodiscard]] std::string listing(const std::string& folders) const {
    return shell(fmt::format("find {} -mindepth 1", folders)).out;
  }

  void check_result_intact() const {
    CHECK(listing("results") == "results/rows.csv\n");
    CHECK(read("results/rows.csv") == "earlier");
  }
};

struct Stage {
  const char* variable;
  const char* arguments;
};

constexpr Stage kFrontEndStage = {"VERILANE_FRONTEND", "counter.v --cycles 3"};
constexpr Stage kCompileStage = {"VERILANE_CXX", "counter.vlane --cycles 3 --backend portable"};

void check_signals_during(const Stage& stage) {
  const Mishap bench;
  for (const int signal : {SIGKILL, SIGINT, SIGTERM, SIGHUP}) {
    INFO(stage.variable, " and signal ", signal);
    bench.write_tool(
        fmt::format("sleep 600 & echo $$ $! >>$BENCH/started; kill -{} $(cat $BENCH/pid); wait", signal));
    const Outcome outcome = bench.run(fmt::format("{}=./tool", stage.variable), stage.arguments);
    CHECK(outcome.status == 128 + signal);
    CHECK(
        bench
            .shell(
                "for try in $(seq 1000); do left=; for p in $(cat started); do kill -0 $p && left=$p; done; "
                "[ -z $left ] && exit; sleep 0.01; done; exit 1")
            .status == 0);
    bench.check_result_intact();
    if (signal == SIGKILL) continue;  // The next run clears up after it.
    CHECK_HAS(outcome.err, "interrupted");
    CHECK(bench.listing("tmp cache/building") == "");
  }
}

TEST_CASE(
    "a signal during reading or a compile leaves no process, no scratch folder and the earlier result") {
  if (!have(Tool::Frontend)) return;
  check_signals_during(kFrontEndStage);
  check_signals_during(kCompileStage);
}

TEST_CASE("a signal while rows are written leaves the earlier result alone in its folder") {
  if (!have(Tool::Frontend)) return;
  const Mishap bench;
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const std::string watcher = fmt::format(
        "(until find -L /proc/$(cat pid)/fd -type f -size +100k | grep -q .; do sleep 0.02; done; "
        "kill -{} $(cat pid)) 2>/dev/null &",
        signal);
    CHECK(bench.run(watcher, "counter.vlane --backend interp --cycles 20000000").status == 128 + signal);
    bench.check_result_intact();
  }
}

TEST_CASE("results that cannot be written are an error, unless their reader has merely left") {
  if (!have(Tool::Frontend)) return;
  const Mishap bench;
  const std::string job = "counter.vlane --backend interp --cycles 50000";
  CHECK(bench.run("ulimit -f 16;", job).refusal() == "3 unwritable-file");
  bench.check_result_intact();
  CHECK(bench.verilane("run " + job + " >/dev/full").refusal() == "3 unwritable-file");
  CHECK(bench.verilane("run " + job + " --report report.json >&-").refusal() == "3 unwritable-file");
  CHECK_FALSE(fs::exists(bench.path("report.json")));
  const Outcome cut = bench.verilane("run " + job + " | head -1");
  CHECK(cut.out + cut.err == "cycle,count\n");
}

TEST_CASE("a tool that is missing, crashes, runs short or does nothing is named, and nothing of it is kept") {
  if (!have(Tool::Frontend)) return;
  const Mishap bench;
  const auto check_stage = [&](const Stage& stage, const std::string& failed) {
    INFO(stage.variable);
    const auto refusal = [&](const std::string& script) {
      bench.write_tool(script);
      return bench.run(fmt::format("{}=./tool", stage.variable), stage.arguments).refusal();
    };
    CHECK(bench.run(fmt::format("{}=./absent", stage.variable), stage.arguments).refusal() ==
          "3 missing-tool");
    CHECK(refusal("kill -SEGV $$") == failed);
    CHECK_HAS(bench.read(".stderr"), "Segmentation fault");
    CHECK(refusal("exit 0") == failed);
    CHECK(refusal("echo No space left on device; exit 1") == "3 unwritable-file");
    bench.check_result_intact();
  };
  check_stage(kFrontEndStage, "3 tool-failed");
  CHECK(bench.listing("cache/designs") == "");
  check_stage(kCompileStage, "3 compiler-failed");
  CHECK(bench.listing("cache/kernels") == "");
  if (have(Tool::Vvp))
    check_stage({"VERILANE_IVERILOG", "counter.v --cycles 3 --backend icarus"}, "3 tool-failed");
}

TEST_CASE("doctor shows the cache's size, or why it cannot be used") {
  if (!have(Tool::Frontend)) return;
  const Mishap bench;
  REQUIRE(bench.run("", kFrontEndStage.arguments).status == 0);
  const std::string doctor = "VERILANE_VERILATOR=./absent VERILANE_CACHE=cache verilane doctor";
  const std::string shown = bench.shell("VERILANE_CACHE_SIZE=3G " + doctor).out;
  CHECK_HAS(shown, "cache: 1 entries");
  CHECK_HAS(shown, "of at most 3.0 GiB");
  CHECK_HAS(bench.shell("chmod o+w cache; " + doctor).out, "another user can write");
  CHECK(bench.run("", kFrontEndStage.arguments).refusal() == "3 cache-unsafe");
}

TEST_CASE("a design that would exhaust the machine is refused by name") {
  if (!have(Tool::Frontend) || !have_plain_memory()) return;
  const Mishap bench;
  const auto refuse = [&](const std::string& body, const std::string& expected) {
    INFO(body);
    bench.write("top.sv", "module top #(N = 0) (input clk, input [7:0] a, output logic [7:0] y);\n" + body +
                              "\nendmodule\n");
    const Outcome outcome = bench.run("ulimit -v 4000000;", "top.sv --top top --cycles 1");
    CHECK(outcome.status == 2);
    CHECK_HAS(outcome.err, "[too-large]");
    CHECK_HAS(outcome.err, expected);
  };
  refuse("wire [2**30-1:0] w; assign y = w;", "top.sv:2");
  refuse("reg [7:0] m [0:64'd2**40-1]; always @(posedge clk) m[a] <= a; assign y = m[a];", "top.sv:2");
  refuse("for (genvar i = 0; i >= 0; i++) begin end", "top.sv:2");
  refuse("top #(N + 1) inner (clk, a, y);", "top.sv:2");
  refuse("always @* for (y = a; y != 3; y += 2);", "top.sv:2");
}

TEST_CASE("a job fits a cap on address space whatever its threads, and one that cannot fit says so") {
  if (!have(Tool::Frontend) || !have_plain_memory()) return;
  const Mishap bench;
  bench.write("ram.v", R"(module ram #(N = 17) (input clk, input [N-1:0] a, output [31:0] y);
  reg [31:0] m [0:2**N-1]; always @(posedge clk) m[a] <= a; assign y = m[~a];
endmodule)");
  const std::string batch = "ram.v --random --backend portable --kernels batch --lanes 2048 --threads 16";
  CHECK(bench.run("VERILANE_MEMORY=60M", batch + " --cycles 100000").refusal() == "3 out-of-memory");
  bench.check_result_intact();
  for (const char* cap : {"ulimit -v 1000000;", "ulimit -d 1000000;"})
    CHECK_MESSAGE(bench.run(cap, batch + " --cycles 1").status == 0, cap);
  CHECK(bench.run("ulimit -v 4000000;", "counter.vlane --random --lanes 9000 --cycles 1 --threads 4096")
            .status == 0);
}

}  // namespace
}  // namespace verilane::testing
