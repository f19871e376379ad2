#include <fmt/core.h>

#include "codegen/passes/instrument/inject_faults.h"
#include "support/text.h"
#include "tests/cli/workbench.h"
#include "workflows/equiv/equiv.h"
#include "workflows/faults/sites.h"

namespace verilane::testing {
namespace {

/// Ends in cycle 3. `left` and `right` are twins that check each other; nothing observed depends on `spare`.
constexpr std::string_view kWorker = R"(module worker(input clk, d, output done, alarm, output reg y = 0);
  reg [2:0] step = 0;
  reg left = 0, right = 0, spare = 0, key = 0;
  reg notes[0:3];
  assign done = step == 4;
  assign alarm = left != right;
  always @(posedge clk) begin
    step <= step + 1;
    {left, right, y} <= {d, d, left};
    spare <= spare;
    key <= 0;
    notes[step[1:0]] <= key;
  end
endmodule
)";

TEST_CASE("faults gives each of the five outcomes, on the interpreter and both kinds of kernel") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("worker.v", kWorker);
  const std::string faults =
      "faults worker.v --hold d=1 --cycles 12 --until done --alarm alarm --summary f.csv ";
  for (const std::string& engine : own_engines()) {
    INFO(engine);
    REQUIRE(bench.verilane(faults + engine).status == 0);
    for (const char* row :
         {"left=0,detected", "right=0,detected", "right=1,masked", "left=1,corrupted", "spare=0,masked",
          "spare=1,latent", "step[0]=1,hung", "step[2]=1,masked", "y=1,corrupted"})
      CHECK_HAS(bench.read("f.csv"), row);
  }
  REQUIRE(bench.verilane(faults + "--model seu --at 1:2 --report r.json").status == 0);
  // The upset of `key` is gone a cycle later, but for what it wrote to the memory.
  for (const char* row :
       {"key@1,latent", "right@1,masked", "left@2,corrupted", "y@1,masked", "step[2]@1,corrupted"})
    CHECK_HAS(bench.read("f.csv"), row);
  CHECK_HAS(bench.read("r.json"), R"("hung": 0)");
}

TEST_CASE("a stuck bit counts if it differs only at the start, or only within a cycle") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.v", R"(module m(input clk, gate, output reg pulse = 0, seen = 0);
    reg first = 1;
    reg [1:0] idle = 0;
    always @(posedge clk) {first, idle, seen} <= {1'b0, idle, seen | first};
    always @(posedge clk or negedge gate) if (!gate) pulse <= 0; else pulse <= 1;
  endmodule)");
  REQUIRE(bench.verilane("faults m.v --clock clk --clock gate --cycles 6 --summary f.csv --report r.json")
              .status == 0);
  CHECK_HAS(bench.read("r.json"), R"("lanes": 10,)");
  for (const char* row :
       {"first=0,corrupted", "idle[0]=0,masked", "idle[1]=0,masked", "idle[1]=1,latent", "pulse=0,corrupted"})
    CHECK_HAS(bench.read("f.csv"), row);
}

TEST_CASE("a fault on a net reaches its readers alone, though equal logic and aliases are one node") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  bench.write("m.v", R"(module m(input a, b, output x, y, z);
    wire first = a & b, twin = a & b, copy = first;
    assign {x, y, z} = {first, twin, copy};
  endmodule)");
  CHECK(bench.verilane("run m.v --cycles 1 --fault first=1").out == "cycle,x,y,z\n0,0x1,0x0,0x1\n");
  CHECK(bench.verilane("run m.v --cycles 1 --fault copy=1").out == "cycle,x,y,z\n0,0x0,0x0,0x1\n");
  CHECK_HAS(bench.verilane("faults m.v --cycles 1 --observe z").out,
            "12 faults: 9 masked, 0 latent, 0 detected, 3 corrupted");
}

TEST_CASE("making every net forcible changes nothing until one is forced") {
  if (!have(Tool::Frontend)) return;
  for (const fs::path& folder : fs::directory_iterator(source_path("tests/data/conformance"))) {
    if (!fs::is_directory(folder) || folder.filename() == "tristate_bus") continue;
    INFO(folder);
    const std::string file = fs::exists(folder / "design.v") ? folder / "design.v" : folder / "design.sv";
    const Design design = Design::open({&file, 1});
    const std::vector<FaultSite> sites = find_sites(
        all_sites(design.netlist()), std::vector<std::string>{"*"}, FaultModel::Stuck, {.nets = true});
    const FaultLogic none = {
        [](Builder& builder, const std::string&, uint32_t width) { return builder.constant(width, 0); },
        [](Builder& builder) { return builder.constant(1, 1); }};
    const Design forcible =
        Design::of(stick_bits(with_forcible_sites(design, sites, Cache()).netlist(), {}, none));
    Setup setup;
    setup.stimulus.phases = {folder / "stimulus.csv"};
    setup.backend = BackendKind::Interp;
    Monitor silent;
    CHECK(compare_designs(design, forcible, setup, {}, silent).vectors >= 24);
  }
}

TEST_CASE("every outcome of a sampled campaign replays by run --fault") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string job = " counter.v --random --weight rst=0.3 --cycles 12 --record-from 0 --lane 5 ";
  const std::string sound = bench.verilane("run" + job).out;
  const Outcome outcome = bench.verilane(
      "faults counter.v --random --weight rst=0.3 --cycles 12 --lane 5 --model seu --samples 12 --summary "
      "f.csv");
  CHECK_HAS(outcome.out, "12 faults drawn from 48");
  const std::string summary = bench.read("f.csv");
  CHECK((contains(summary, "masked") && contains(summary, "corrupted")));
  const std::vector<std::string_view> rows = split(trim(summary), '\n');
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const Outcome replay = bench.verilane(fmt::format("run{}--fault '{}'", job, split(row, ',')[0]));
    REQUIRE(replay.status == 0);
    CHECK_MESSAGE((replay.out != sound) == row.ends_with("corrupted"), row);
  }
}

TEST_CASE("stuck bits behave as under Icarus's force" * doctest::test_suite("references")) {
  if (!have(Tool::Frontend) || !have(Tool::Iverilog)) return;
  const Workbench bench;
  const std::string stimulus = " --random --weight rst=0.1 --cycles 30 --record-from 0";
  for (const std::string_view fault : {"core.value[0]=1", "core.value[2]=0", "core.next[1]=1", "core.en=0"}) {
    // verilane must not see the force, and Icarus must.
    const std::vector<std::string_view> parts = split(fault, '=');
    bench.write(
        "forced.v",
        fmt::format(
            "module forced(input clk, rst, en, output [3:0] count);\ncounter c(clk, rst, en, count);\n"
            "`ifdef __ICARUS__\ninitial force c.{} = {};\n`endif\nendmodule\n",
            parts[0], parts[1]));
    const Outcome ours = bench.verilane(fmt::format("run counter.v --fault '{}'{}", fault, stimulus));
    REQUIRE(ours.status == 0);
    CHECK_MESSAGE(ours.out == bench.verilane("run forced.v counter.v --backend icarus" + stimulus).out,
                  fault);
  }
}

TEST_CASE("faults refuses what it cannot do, by name") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string faults = "faults counter.v --cycles 4 ";
  CHECK(bench.verilane(faults + "--sites nothing").refusal() == "2 unknown-signal");
  CHECK(bench.verilane(faults + "--random --lanes 2").refusal() == "2 conflicting-options");
  CHECK(bench.verilane(faults + "--until count==9").refusal() == "2 no-golden-run");
  CHECK(bench.verilane(faults + "--model seu --at 2:4").refusal() == "2 bad-option");
  CHECK(bench.verilane(faults + "--backend icarus").refusal() == "2 own-backends-only");
  CHECK(bench.verilane("run counter.v --cycles 4 --fault 'core.value[4]=1'").refusal() == "2 bad-option");
}

}  // namespace
}  // namespace verilane::testing
