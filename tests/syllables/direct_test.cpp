#include "apps/syllables/direct.h"

#include <set>

#include "apps/syllables/built_in.h"
#include "apps/syllables/columns.h"
#include "tests/syllables/workbench.h"

namespace verilane::syllables::testing {
namespace {

Answers directly(const Problem& problem, BackendKind backend, unsigned threads = 2) {
  return solve(problem, {Method::Direct, backend}, {.cache = Cache(), .threads = threads}).answers;
}

bool have_built_in() {
  if (!has_built_in()) skip("the build made no built-in design");
  return has_built_in();
}

void every_sample(BackendKind backend) {
  if (!have_built_in()) return;
  for (const std::string& name : sample_names()) {
    CAPTURE(name);
    CHECK(directly(sample(name), backend) == sample_answers(name));
  }
}
ON_EVERY_KERNEL("the direct method answers every sample", every_sample)

void little_shared_memory(BackendKind backend) {
  if (!have_built_in()) return;
  const EngineOptions options{.cache = Cache(), .shared_limit = 64 << 10};
  CHECK(solve(sample("max"), {Method::Direct, backend}, options).answers == sample_answers("max"));
}
ON_BACKEND(Cuda, "cuda", "a GPU with little shared memory gives the same answers", little_shared_memory)

void small_samples(BackendKind backend) {
  if (!have(Tool::Frontend)) return;
  for (const std::string name : {"tiny", "odd"}) {
    CAPTURE(name);
    CHECK(directly(sample(name), backend) == sample_answers(name));
  }
}
ON_BACKEND(Interp, "interp", "the direct method answers the small samples", small_samples)
ON_BACKEND(Icarus, "icarus", "the direct method answers the small samples", small_samples)
ON_BACKEND(Verilator, "verilator", "the direct method answers the small samples", small_samples)

void smaller_alphabets(BackendKind backend) {
  if (!have_built_in()) return;
  for (const uint32_t size : {1, 2, 31, 33, 255, 257, 513, 1150, 1151, 1534, 1535, 2298, 2299, 2300}) {
    CAPTURE(size);
    const Problem problem = random_problem(size < 2000 ? 5000 : 700, size);
    CHECK(directly(problem, backend) == count_plainly(problem));
  }
}
ON_EVERY_KERNEL("the built-in design serves smaller alphabets", smaller_alphabets)

TEST_CASE("an alphabet takes one pass if it is the design's size or at most half of it") {
  CHECK(passes_needed(1, 2300) == 1);
  CHECK(passes_needed(1150, 2300) == 1);
  CHECK(passes_needed(1151, 2300) == 2);
  CHECK(passes_needed(2299, 2300) == 1150);
  CHECK(passes_needed(2300, 2300) == 1);
}

void awkward_lane_counts(BackendKind backend) {
  for (const uint32_t size : {1, 31, 33, 255, 257, 513}) {
    CAPTURE(size);
    const std::optional<Model> model = rtl_model("syllables", {{"K", std::to_string(size)}});
    if (!model) return;
    const Problem problem = random_problem(50001, size);
    RowCollector answers;
    make_backend(backend, *model, {.cache = Cache(), .threads = 3})
        ->run(direct_stimulus(problem, model->cycle_graph().inputs), answers, {});
    CHECK(answers.words == count_plainly(problem));
  }
}
ON_EVERY_KERNEL("kernels are right for lane counts around a vector's width", awkward_lane_counts)

/// Powers of two bound unrolled bodies, threads' shares and launches; tallies fill an unrolled body earlier.
std::vector<uint64_t> lengths_around_boundaries(const Target& target) {
  std::set<uint64_t> boundaries;
  for (uint64_t power = 1; power <= 1 << 26; power *= power < 1 << 16 ? 2 : 4) boundaries.insert(power);
  for (uint64_t count = 1; count <= 17; ++count) {
    boundaries.insert(count * target.unroll);
    boundaries.insert(count * ((1 << target.tally_planes) - target.unroll));
  }
  std::set<uint64_t> lengths;
  for (const uint64_t boundary : boundaries) lengths.insert({boundary - 1, boundary, boundary + 1});
  return {lengths.begin(), lengths.end()};
}

void lengths_at_boundaries(BackendKind backend) {
  if (!have_built_in()) return;
  Problem problem = random_problem(0, 5);
  const std::vector<uint64_t> lengths = lengths_around_boundaries(Target::of(isa_of(backend).value()));
  const std::vector<Answers> expected = count_plainly(problem, lengths);
  for (size_t i = 0; i < lengths.size(); ++i) {
    problem.length = lengths[i];
    CAPTURE(problem.length);
    CHECK(directly(problem, backend, 1 + i % 2 * 2) == expected[i]);
  }
}
ON_EVERY_KERNEL("lengths around every unroll and chunk boundary are counted right", lengths_at_boundaries)

void uniform_alphabets(BackendKind backend) {
  if (!have_built_in()) return;
  Problem problem = random_problem(100000, kLargestAlphabet);
  problem.vowels = Bits::ones(kLargestAlphabet);
  CHECK(directly(problem, backend) == Answers(kLargestAlphabet, 1));
  problem.vowels = Bits(kLargestAlphabet);
  CHECK(directly(problem, backend) == Answers(kLargestAlphabet, 0));
}
ON_EVERY_KERNEL("all vowels make one syllable, and no vowels none", uniform_alphabets)

void fullest_tallies(BackendKind backend) {
  if (!have_built_in()) return;
  constexpr uint32_t kLength = 20'000'001;
  const auto word = std::make_shared<Word>(2, 0);
  for (uint32_t i = 0; i < kLength; ++i) word->give(i % 2);
  CHECK(directly({kLength, word, Bits(2, 1)}, backend) == Answers{kLength / 2 + 1, kLength / 2});
}
ON_EVERY_KERNEL("a syllable at every other symbol overflows no tally", fullest_tallies)

}  // namespace
}  // namespace verilane::syllables::testing
