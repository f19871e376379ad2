#include "sim/stimulus/build_stimulus.h"
#include "tests/backends/workbench.h"

namespace verilane::testing {
namespace {

BACKEND_TEST(last_rows, "a lane's last row is recorded on request") {
  const std::optional<Design> design = test_design("accumulator");
  if (!design) return;
  const Model model(*design, {.until = "limit && !write"});
  Stimulus stimulus = build_stimulus(
      {.holds = {"reset=0", "write=0", "wide=0"}, .cycles = 20, .exhaustive = true, .record = false},
      model.stimulus_target());
  for (const LastRows wanted : {LastRows::Stopped, LastRows::All}) {
    stimulus.last_rows = wanted;
    const Outcome outcome = subject.run(model, stimulus);
    CHECK(outcome.rows.lanes().size() == (wanted == LastRows::All ? 32 : 20) * 32);
    for (const uint64_t lane : outcome.rows.lanes()) {
      // The count of cycles is compared with `a`, after the edge.
      const uint64_t a = lane % 32;
      const uint64_t cycles = a >= 1 && a <= 20 ? a : 20;
      REQUIRE(outcome.rows.cycles(lane) == Recording::Cycles{cycles - 1, cycles});
      REQUIRE(outcome.rows.value(lane, cycles - 1, 1).low_word() == cycles * a * (lane / 32));
    }
  }
}

KERNEL_TEST(long_recording, "a recording that takes several launches comes out lane by lane") {
  const std::optional<Design> design = test_design("accumulator");
  if (design)
    subject.check(Model(*design), {.resets = {"reset"}, .cycles = 2500, .lanes = 9, .random = true});
}

TEST_CASE("a GPU with little memory runs in waves, or says that it cannot" * doctest::test_suite("cuda")) {
  if (!have(BackendKind::Cuda)) return;
  const std::optional<Design> design = test_design("accumulator");
  if (!design) return;
  const Model model(*design, {.until = "limit && !write"});
  const StimulusOptions stimulus{
      .cycles = 40, .lanes = 9000, .record_from = 10, .random = true, .init_random = true};
  Subject gpu{
      BackendKind::Cuda,
      {.cache = Cache(), .form = KernelForm::Planes, .shared_limit = 8 << 10, .memory_limit = 8 << 20}};
  gpu.check(model, stimulus);
  gpu.options.memory_limit = 1 << 20;
  CHECK(diagnostic_of([&] { gpu.check(model, stimulus); }).name == "gpu-memory");
}

}  // namespace
}  // namespace verilane::testing
