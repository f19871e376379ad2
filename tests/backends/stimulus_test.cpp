#include <fmt/core.h>

#include "sim/stimulus/build_stimulus.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

enum Output { Product, Sum, Word, Cycle };  ///< Of tests/data/designs/accumulator.v.

uint64_t value(const Outcome& outcome, uint64_t lane, uint64_t cycle, Output output) {
  return outcome.rows.value(lane, cycle, output).low_word();
}

/// Runs the test's body only if the design can be had.
void with_accumulator(const ModelOptions& options, const std::function<void(const Model&)>& body) {
  if (const std::optional<Design> design = test_design("accumulator")) body(Model(*design, options));
}

KERNEL_TEST(lane_counts, "any lane count works, on any number of threads") {
  with_accumulator({}, [&](const Model& model) {
    for (const auto& [lanes, threads] : {std::pair{1, 1}, {63, 2}, {513, 1}, {513, 3}, {2100, 4}}) {
      const std::string job = fmt::format("{} lanes on {} threads", lanes, threads);
      CAPTURE(job);
      subject.options.threads = threads;
      subject.check(model, {.resets = {"reset"}, .cycles = 9, .lanes = lanes, .seed = 5, .random = true});
    }
  });
}

KERNEL_TEST(one_lane, "a lane run alone has the values that it has in the full run") {
  with_accumulator({}, [&](const Model& model) {
    const Stimulus all = build_stimulus({.cycles = 9, .lanes = 700, .random = true, .init_random = true},
                                        model.stimulus_target());
    subject.check(model, restrict_stimulus(all, 581, 1, 9));
    subject.check(model, restrict_stimulus(all, 45, 600, 9));
  });
}

KERNEL_TEST(shaped, "bounded, weighted and held inputs agree with the interpreter") {
  with_accumulator({}, [&](const Model& model) {
    subject.check(model, {.holds = {"b=7"},
                          .ranges = {"a=3:21", "wide=-5:0x100000000000000003"},
                          .weights = {"write=0.9", "reset=0.1"},
                          .cycles = 40,
                          .lanes = 63,
                          .random = true});
  });
}

BACKEND_TEST(exhaustive, "an exhaustive run gives each lane one combination") {
  with_accumulator({}, [&](const Model& model) {
    const Outcome outcome =
        subject.run(model, {.holds = {"reset=0", "write=0", "wide=0"}, .exhaustive = true});
    REQUIRE(outcome.rows.lanes().size() == 1024);
    for (uint64_t lane = 0; lane < 1024; ++lane)
      REQUIRE(value(outcome, lane, 0, Product) == lane % 32 * (lane / 32));
  });
}

BACKEND_TEST(lane_rows, "each lane takes its own rows, and keeps its last values") {
  with_accumulator({}, [&](const Model& model) {
    const TempDir folder;
    std::string csv = "lane,a,b\n";
    for (int lane = 0; lane < 513; ++lane)
      csv += fmt::format("{0},{1},1\n{0},{2},3\n", lane, lane % 32, lane % 29);
    write_file(folder / "rows.csv", csv);
    const Outcome outcome = subject.run(model, {.phases = {folder / "rows.csv"}, .cycles = 4});
    for (uint64_t lane = 0; lane < 513; ++lane) {
      REQUIRE(value(outcome, lane, 0, Product) == lane % 32);
      REQUIRE(value(outcome, lane, 3, Product) == lane % 29 * 3);
    }
  });
}

BACKEND_TEST(images, "each lane starts from its own image") {
  with_accumulator({}, [&](const Model& model) {
    const TempDir folder;
    for (int lane = 0; lane < 70; ++lane)
      write_file(folder / fmt::format("{:02}.hex", lane), fmt::format("@3\n{:x}\n", 1000 + lane));
    const Outcome outcome =
        subject.run(model, {.holds = {"b=3"}, .loads = {"ram=" + (folder / "*.hex").string()}, .cycles = 2});
    for (uint64_t lane = 0; lane < 70; ++lane) REQUIRE(value(outcome, lane, 1, Word) == 1000 + lane);
  });
}

KERNEL_TEST(shared_image, "lanes write to their own copies of a shared image, over random contents") {
  with_accumulator({}, [&](const Model& model) {
    const TempDir folder;
    write_file(folder / "all.hex", "1 2 3 4 5 6 7 8 9 a b c d e f\n");
    for (const bool init_random : {false, true})
      subject.check(model, {.loads = {"ram=" + (folder / "all.hex").string()},
                            .cycles = 30,
                            .lanes = 63,
                            .random = true,
                            .init_random = init_random});
  });
}

BACKEND_TEST(until, "a lane ends with the first cycle that meets the condition") {
  with_accumulator({.until = "limit && !write"}, [&](const Model& model) {
    const Outcome outcome = subject.run(
        model, {.holds = {"reset=0", "write=0", "wide=0", "b=0"}, .cycles = 20, .exhaustive = true});
    // The count of cycles is compared with `a`, after the edge.
    for (uint64_t a = 0; a < 32; ++a) CHECK(outcome.rows.cycles(a).end == (a >= 1 && a <= 20 ? a : 20));
    CHECK(outcome.stats.lanes_finished == 20);
    CHECK(outcome.stats.lane_cycles == 20 * 21 / 2 + 12 * 20);
  });
}

KERNEL_TEST(until_unrecorded, "lanes end at their own cycles, before and after recording starts") {
  with_accumulator({.until = "limit && !write"}, [&](const Model& model) {
    subject.check(model, {.cycles = 150, .lanes = 513, .record_from = 40, .random = true});
    subject.check(model, {.cycles = 150, .lanes = 513, .random = true, .record = false});
  });
}

BACKEND_TEST(record_from, "a long unrecorded stretch leaves the state as a recorded one would") {
  with_accumulator({}, [&](const Model& model) {
    const Outcome outcome = subject.run(model, {.holds = {"a=3", "b=5", "wide=2"},
                                                .resets = {"reset"},
                                                .cycles = 70'001,
                                                .lanes = 2,
                                                .record_from = 70'000});
    CHECK(outcome.rows.cycles(1) == Recording::Cycles{70'000, 70'001});
    CHECK(value(outcome, 1, 70'000, Sum) == (70'001 - 4) * 17);
    CHECK(value(outcome, 1, 70'000, Cycle) == 70'001 % 32);
  });
}

}  // namespace
}  // namespace verilane::testing
