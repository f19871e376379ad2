#include "tests/cli/workbench.h"
#include "workflows/check/compare.h"

namespace verilane::testing {
namespace {

/// Gives each row the value lane + cycle, in blocks of its own size, with one wrong or missing row.
class PlantedBackend final : public Backend {
 public:
  struct Plan {
    size_t block = 1;
    std::pair<uint64_t, uint64_t> fault = {UINT64_MAX, 0};
    bool ends_there = false;
  };
  explicit PlantedBackend(Plan plan) : plan_(std::move(plan)) {}

  RunStats run(const Stimulus& stimulus, TraceSink& sink, const Progress& /*progress*/) override {
    for (uint64_t lane = stimulus.first_lane; lane < stimulus.first_lane + stimulus.lanes; ++lane) {
      const uint64_t end =
          plan_.ends_there && lane == plan_.fault.first ? plan_.fault.second : stimulus.cycles();
      for (uint64_t first = 0; first < end; first += plan_.block) {
        std::vector<uint64_t> words;
        for (uint64_t cycle = first; cycle < std::min(end, first + plan_.block); ++cycle)
          words.insert(words.end(), {1, lane + cycle, std::pair(lane, cycle) == plan_.fault ? 1U : 0U});
        sink.write({lane, first, words.size() / 3, words});
      }
    }
    return {};
  }

 private:
  Plan plan_;
};

std::optional<Mismatch> compare_with(const PlantedBackend::Plan& plan, const Sample& sample) {
  const Stimulus stimulus{.lanes = 40, .segments = {{0, 1000}}};
  Contender sound{
      BackendKind::Avx2, std::make_unique<PlantedBackend>(PlantedBackend::Plan{64}), {{{0, 40}}, 1000}};
  Contender planted{BackendKind::Interp, std::make_unique<PlantedBackend>(plan), sample};
  const std::vector<Signal> signals = {{"narrow", 1}, {"wide", 65}};
  return compare(std::vector{&sound, &planted}, signals, stimulus, {});
}

TEST_CASE("compare finds one wrong bit or an early end, wherever the sample reaches") {
  const Sample all = {{{0, 40}}, 1000};
  CHECK(!compare_with({7}, all));
  const Mismatch wrong = compare_with({7, {21, 999}}, all).value_or(Mismatch());
  REQUIRE(wrong.signal == "wide");
  CHECK(std::pair(wrong.lane, wrong.cycle) == std::pair<uint64_t, uint64_t>(21, 999));
  CHECK(wrong.values[0].text == "0x3fc");
  CHECK(wrong.values[1].text == "0x100000000000003fc");

  const Sample some = {{{0, 1}, {39, 1}}, 100};
  CHECK(!compare_with({7, {21, 5}}, some));
  const Mismatch early = compare_with({7, {39, 99}, true}, some).value_or(Mismatch());
  REQUIRE(early.cycle == 99);
  CHECK(early.values[1].text == "ended");
}

TEST_CASE("check never claims agreement when it compared nothing") {
  if (!have(Tool::Frontend)) return;
  const Workbench bench;
  const std::string check = "check counter.v --hold en=1 --cycles 9 --backends ";
  CHECK(bench.verilane(check + "interp,interp").refusal() == "2 nothing-compared");
  CHECK(bench.verilane(check + "interp,portable --until count==2 --record-from 5").refusal() ==
        "2 nothing-compared");
  CHECK_HAS(bench.verilane(check + "interp,portable").out, "interp, portable agree");
}

TEST_SUITE_BEGIN("references");

bool have_icarus() { return have(Tool::Frontend) && have(Tool::Iverilog); }

TEST_CASE("check names the first cycle and signal of a planted fault, with each back end's value") {
  if (!have_icarus()) return;
  const Workbench bench;
  bench.write("planted.v", R"(module m(input clk, output same, output reg [3:0] n = 0);
    assign same = 1;
    always @(posedge clk) n <= n + 1
  `ifdef __ICARUS__
      + (n == 5)
  `endif
    ;
  endmodule)");
  const Outcome outcome =
      bench.verilane("check planted.v --cycles 9 --backends icarus,portable,interp --report r.json");
  CHECK(outcome.status == 1);
  CHECK(outcome.out ==
        "mismatch in lane 0, cycle 5: n\n  interp     0x6\n  portable   0x6\n  icarus     0x7\n");
  CHECK(outcome.err.empty());
  CHECK_HAS(bench.read("r.json"), R"("icarus": "0x7")");

  const Outcome late = bench.verilane(
      "check planted.v --cycles 5000 --record-from 4999 --budget 0 --backends icarus,portable");
  CHECK_HAS(late.out, "mismatch in lane 0, cycle 5: n");
}

TEST_CASE("check states its sample, and skips and counts x bits") {
  if (!have_icarus()) return;
  const Workbench bench;
  bench.write(
      "x.v",
      "module m(input clk, d, output reg a, b);\nalways @(posedge clk) {b, a} <= {a, d};\nendmodule\n");
  const Outcome outcome =
      bench.verilane("check x.v --random --lanes 100 --cycles 50 --budget 0 --backends portable,icarus");
  CHECK(outcome.status == 0);
  CHECK_HAS(outcome.out,
            "icarus     32 rows compared, from a sample: cycles 0-15 of lanes 0, 99; 2 x bits skipped");

  bench.write("all_x.v", "module m(input clk, output reg a);\nalways @(posedge clk) a <= !a;\nendmodule\n");
  CHECK(bench.verilane("check all_x.v --cycles 4 --backends interp,icarus").refusal() ==
        "2 nothing-compared");
}

TEST_CASE("a mismatch points to the undefined value behind it") {
  if (!have_icarus()) return;
  const Workbench bench;
  bench.write("range.v", R"(module m(input clk, output reg y = 0);
    reg [2:0] i = 0;
    wire [4:0] bits = 0;
    always @(posedge clk) begin i <= i + 1; if (!bits[i]) y <= 1; else y <= 0; end
  endmodule)");
  CHECK_HAS(bench.verilane("check range.v --cycles 8 --backends interp,icarus").err,
            "range.v:4: note: out-of-range select");
  bench.write("start.v", R"(module m(input clk, output reg y = 0, output reg z);
    reg idle;
    always @(posedge clk) begin z <= z; idle <= idle; if (!idle) y <= 1; end
  endmodule)");
  CHECK_HAS(bench.verilane("check start.v --cycles 8 --backends interp,icarus").err,
            "depends on 'idle' as it starts");
}

TEST_CASE("a reference that rejects the source is left out, unless it was named") {
  if (!have_icarus()) return;
  const Workbench bench;
  fs::copy(source_path("tests/data/conformance/sv_interface"), bench.path(""));
  const std::string check = "VERILANE_VERILATOR=absent verilane check design.sv --stimulus stimulus.csv";
  const Outcome all = bench.shell(check);
  CHECK(all.refusal() == "0 backend-skipped");
  CHECK(!contains(all.out, "icarus"));
  CHECK(bench.shell(check + " --backends interp,icarus").refusal() == "2 reference-rejected");
}

TEST_SUITE_END();

}  // namespace
}  // namespace verilane::testing
