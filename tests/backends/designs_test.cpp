#include "cuda/gpu.h"
#include "engine/array_run.h"
#include "sim/build_stimulus.h"
#include "sim/result_writers.h"
#include "tests/backends/test_designs.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

fs::path conformance_file(const std::string& name, const std::string& file) {
  return source_path("tests/data/conformance") / name / file;
}

std::string as_csv(const Recording& rows, uint64_t lane) {
  const TempDir folder;
  const auto writer = make_csv_writer(folder / "rows.csv", {rows.outputs(), false, lane});
  writer->write(rows.rows(lane));
  writer->finish();
  return read_file(folder / "rows.csv");
}

BACKEND_TEST(conformance, "the conformance designs give their expected results") {
  const std::vector<std::string> names = conformance_names(source_path(""));
  REQUIRE(names.size() >= 25);
  for (const std::string& name : names) {
    SUBCASE(name.c_str()) {
      const std::optional<Design> design = test_design(name);
      if (!design) return;
      const Outcome outcome =
          subject.run(Model(*design), {.phases = {conformance_file(name, "stimulus.csv")}, .lanes = 2});
      const std::string expected = read_file(conformance_file(name, "expected.csv"));
      CHECK_EQ(as_csv(outcome.rows, 0), expected);
      CHECK_EQ(as_csv(outcome.rows, 1), expected);
    }
  }
}

TEST_CASE("the conformance designs compile with NVRTC" * doctest::test_suite("nvrtc")) {
  constexpr int kOldestGpu = 75;
  const std::optional<Toolchain> nvrtc = cuda::toolchain(kOldestGpu);
  if (!nvrtc) return skip("NVRTC is not installed");
  for (const std::string& name : conformance_names(source_path(""))) {
    CAPTURE(name);
    const std::optional<Design> design = test_design(name);
    if (!design) return;
    PassLog log;
    const Graph graph = to_array_graph(Model(*design).cycle_graph(), {}, log);
    const SegmentShape general{std::vector<std::optional<Bits>>(graph.inputs.size())};
    const ArrayKernel kernel = compile_array_kernel(graph, general, Target::of(Isa::Cuda), log);
    CHECK(read_file(compiled_kernel(kernel.source, *nvrtc, EngineOptions())).starts_with("\177ELF"));
  }
}

KERNEL_TEST(random_start, "folding and expanding memories leave a random initial state as it was") {
  const std::optional<Design> design = test_design("lane_state");
  if (design) subject.check(Model(*design), {.cycles = 8, .lanes = 3, .random = true, .init_random = true});
}

std::vector<ModelOptions> clockings() {
  return {{.clocks = {"fast", "slow:3"}},
          {.clocks = {"fast:2", "slow:5"}, .sample = SamplePoint::BeforeEdge},
          {.clocks = {"fast"}}};
}

TEST_CASE("several, divided and gated clocks behave as in Icarus" * doctest::test_suite("interp")) {
  if (!have(Tool::Yosys) || !have(BackendKind::Icarus)) return;
  const Design design = elaborate_test_design(source_path(""), "clock_domains");
  const StimulusOptions stimulus = {.cycles = 200, .lanes = 2, .random = true};
  for (const ModelOptions& clocking : clockings()) {
    CAPTURE(clocking.clocks.back());
    const Model model(design, clocking);
    const Outcome expected = Subject{BackendKind::Icarus, EngineOptions()}.run(model, stimulus);
    CHECK_EQ(first_difference(Subject().run(model, stimulus).rows, expected.rows), "");
  }
}

KERNEL_TEST(clock_domains, "several, divided and gated clocks behave as in the interpreter") {
  const std::optional<Design> design = test_design("clock_domains");
  if (!design) return;
  for (const ModelOptions& clocking : clockings()) {
    CAPTURE(clocking.clocks.back());
    subject.check(Model(*design, clocking), {.cycles = 100, .lanes = 33, .random = true});
  }
}

}  // namespace
}  // namespace verilane::testing
