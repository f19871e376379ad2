#include "apps/syllables/ntt/ntt.h"

#include "apps/syllables/gpu/gpu.h"
#include "tests/syllables/workbench.h"

namespace verilane::syllables::testing {
namespace {

Answers by_ntt(const Problem& problem, BackendKind backend, unsigned threads = 2) {
  return solve(problem, {Method::Ntt, backend}, {.cache = Cache(), .threads = threads}).answers;
}

void every_sample_by_ntt(BackendKind backend) {
  for (const std::string& name : sample_names()) {
    CAPTURE(name);
    // Only the histogram grows with the word, and it is the same code on every CPU back end.
    if (name == "giga" && backend == BackendKind::Portable) continue;
    CHECK(by_ntt(sample(name), backend) == sample_answers(name));
  }
}
ON_EVERY_KERNEL("the NTT method answers every sample", every_sample_by_ntt)

void awkward_sizes(BackendKind backend) {
  const std::vector<uint64_t> lengths = {0, 1, 2, 4096, 4097, 4098, 200003};
  for (const uint32_t size : {1, 2, 3, 15, 16, 17, 110, 111, 128, 129, 256, 257, 513}) {
    Problem problem = random_problem(0, size);
    const std::vector<Answers> expected = count_plainly(problem, lengths);
    for (size_t i = 0; i < lengths.size(); ++i) {
      problem.length = lengths[i];
      CAPTURE(size);
      CAPTURE(problem.length);
      CHECK(by_ntt(problem, backend, 3) == expected[i]);
    }
  }
}
ON_EVERY_KERNEL("the NTT method is right around the sizes of its tiles, blocks and transforms", awkward_sizes)

void staged_transforms(BackendKind /*backend*/) {
  for (const std::string name : {"tiny", "odd", "max"})
    CHECK(gpu::ntt(sample(name), EngineOptions(), gpu::Transforms::Staged).answers == sample_answers(name));
}
ON_BACKEND(Cuda, "cuda", "one kernel a stage gives the same answers", staged_transforms)

void simulated(BackendKind backend) {
  for (const uint32_t size : {1, 13}) {
    CAPTURE(size);
    const std::optional<Model> model = rtl_model("syllables_ntt", {{"K", std::to_string(size)}});
    if (!model) return;
    for (const uint64_t length : {0, 1, 900}) {
      const Problem problem = random_problem(length, size);
      CHECK(ntt_in_rtl(problem, *model, backend, EngineOptions()).answers == count_plainly(problem));
    }
  }
}
ON_EVERY_KERNEL("the NTT design counts right", simulated)

void through_program(BackendKind backend) {
  if (!have(Tool::Frontend)) return;
  const Problem problem = random_problem(900, 13);
  CHECK(by_ntt(problem, backend) == count_plainly(problem));
}
ON_BACKEND(Interp, "interp", "the NTT method simulates its design", through_program)
ON_BACKEND(Icarus, "icarus", "the NTT method simulates its design", through_program)
ON_BACKEND(Verilator, "verilator", "the NTT method simulates its design", through_program)

TEST_CASE("the NTT method refuses a word whose answers could reach its prime") {
  const Problem problem = random_problem(1'996'488'705, 4);
  CHECK(diagnostic_of([&] { by_ntt(problem, BackendKind::Portable); }).name == "word-too-long");
  CHECK(choose_plan(problem, std::nullopt, BackendKind::Portable, 1).method == Method::Direct);
}

TEST_CASE("auto goes direct for a short word or a simulator, and by NTT for a long word or many passes") {
  const auto method = [](uint64_t length, uint32_t size, BackendKind backend) {
    return choose_plan(random_problem(length, size), std::nullopt, backend, 1).method;
  };
  CHECK(method(100'000, 2300, BackendKind::Avx2) == Method::Direct);
  CHECK(method(1'000'000'000, 2300, BackendKind::Verilator) == Method::Direct);
  CHECK(method(1'000'000'000, 2300, BackendKind::Portable) == Method::Ntt);
  CHECK(method(7'000'000, 2299, BackendKind::Avx2) == Method::Ntt);
}

}  // namespace
}  // namespace verilane::syllables::testing
