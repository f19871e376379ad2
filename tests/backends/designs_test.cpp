#include "codegen/pipeline.h"
#include "cuda/gpu.h"
#include "engine/prepare.h"
#include "sim/results/result_writers.h"
#include "sim/stimulus/build_stimulus.h"
#include "support/text.h"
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
  REQUIRE(names.size() >= 56);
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
    const Target target = Target::of(Isa::Cuda);
    const Graph unfolded = to_batch_graph(Model(*design).cycle_graph(), {}, log);
    const RunShape run{.kernels = {KernelShape::general(graph)},
                       .starts_by_lane = std::vector<bool>(unfolded.memories.size())};
    const std::array kernels = {compile_array_kernel(graph, run.kernels[0], target),
                                compile_kernels(unfolded, run, target).kernels[0]};
    for (const fs::path& cubin : compiled_kernels(kernels, *nvrtc, EngineOptions()))
      CHECK(read_file(cubin).starts_with("\177ELF"));
  }
}

KERNEL_TEST(random_start, "folding and expanding memories leave a random initial state as it was") {
  const std::optional<Design> design = test_design("lane_state");
  if (design) subject.check(Model(*design), {.cycles = 8, .lanes = 3, .random = true, .init_random = true});
}

ARRAY_TEST(aliasing, "an array that is written as vectors is seen afresh when read as words") {
  const std::optional<Design> design = test_design("flipping_ring");
  if (design) subject.check(Model(*design), {.cycles = 2000, .record_from = 1999, .random = true});
}

ARRAY_TEST(barrier, "a word that one thread packs is read only after the barrier") {
  const std::optional<Design> design = test_design("largest_count");
  if (design) subject.check(Model(*design), {.cycles = 40, .random = true});
}

std::vector<ModelOptions> clockings() {
  return {{.clocks = {"fast", "slow:3"}},
          {.clocks = {"fast:2", "slow:5"}, .sample = SamplePoint::BeforeEdge},
          {.clocks = {"fast"}}};
}

void check_against_icarus(const std::string& name, const ModelOptions& options,
                          const StimulusOptions& stimulus) {
  if (!have(Tool::Frontend) || !have(BackendKind::Icarus)) return;
  const Model model(Design::elaborate(test_designs(source_path("")).at(name)), options);
  const Outcome expected = Subject{BackendKind::Icarus, EngineOptions()}.run(model, stimulus);
  CHECK_EQ(first_difference(Subject().run(model, stimulus).rows, expected.rows), "");
  const RowBlock rows = expected.rows.rows(0);
  for (size_t i = 0; i < expected.rows.outputs().size(); ++i)
    CHECK_MESSAGE(expected.rows.unknown(0, rows.cycles - 1, i).is_zero(), "an x was not compared in output ",
                  i);
}

TEST_CASE("several, divided and gated clocks behave as in Icarus" * doctest::test_suite("icarus")) {
  for (const ModelOptions& clocking : clockings()) {
    CAPTURE(clocking.clocks.back());
    check_against_icarus("clock_domains", clocking, {.cycles = 200, .lanes = 2, .random = true});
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

const StimulusOptions kLoadThenRun = {
    .weights = {"valid=0.9"}, .resets = {"load=1:12"}, .cycles = 120, .random = true};

TEST_CASE("the gallery, and arrays written in odd ways, behave as in Icarus" *
          doctest::test_suite("icarus")) {
  for (const char* name : {"gallery", "odd_arrays"}) check_against_icarus(name, {}, kLoadThenRun);
}

ARRAY_TEST(gallery, "the gallery, and arrays written in odd ways, agree with the interpreter") {
  for (const char* name : {"gallery", "odd_arrays"})
    if (const std::optional<Design> design = test_design(name)) subject.check(Model(*design), kLoadThenRun);
}

ARRAY_TEST(standard_vectors, "AES and SHA-256 give their standards' test vectors") {
  for (const std::string name : {"aes128", "sha256"}) {
    const std::optional<Design> design = test_design(name);
    if (!design) return;
    const fs::path folder = source_path("bench/designs") / name;
    const Outcome outcome = subject.run(Model(*design), {.phases = {folder / "vectors.csv"}});
    const std::string expected = read_file(folder / "expected.csv");
    const std::vector<std::string_view> lines = split(trim(expected), '\n');
    REQUIRE(lines.size() > 3);
    for (const std::string_view line : std::span(lines).subspan(1)) {
      const std::vector<std::string_view> cells = split(line, ',');
      const Bits result =
          outcome.rows.value(0, parse_decimal(cells[0]).value_or(0), outcome.rows.outputs().size() - 1);
      CHECK_EQ("0x" + result.hex(), std::string(cells.back()));
    }
  }
}

}  // namespace
}  // namespace verilane::testing
