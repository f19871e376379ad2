#pragma once
#include "apps/syllables/solve.h"
#include "tests/testing.h"

/// The suite goes in the name too, or doctest would take the cases from one line for one case.
#define ON_BACKEND(kind, suite, name, body)                     \
  TEST_CASE(name " (" suite ")" * doctest::test_suite(suite)) { \
    if (can_run(BackendKind::kind)) body(BackendKind::kind);    \
  }

/// Runs `body(backend)` in the suite of each back end that has generated kernels.
#define ON_EVERY_KERNEL(name, body)            \
  ON_BACKEND(Portable, "portable", name, body) \
  ON_BACKEND(Avx2, "avx2", name, body)         \
  ON_BACKEND(Avx512, "avx512", name, body)     \
  ON_BACKEND(Cuda, "cuda", name, body)

namespace verilane::syllables::testing {

using namespace verilane::testing;
using Answers = std::vector<uint32_t>;

/// Whether the back end runs here; skips if it does not.
[[nodiscard]] bool can_run(BackendKind backend);

/// Skips the longest under a sanitizer.
[[nodiscard]] std::vector<std::string> sample_names();
[[nodiscard]] Problem sample(const std::string& name);
[[nodiscard]] Answers sample_answers(const std::string& name);
[[nodiscard]] Problem parse_problem(std::string text);

/// Three given symbols, and about as many vowels as consonants.
[[nodiscard]] Problem random_problem(uint64_t length, uint32_t alphabet_size);

/// The answers for each of the rising `lengths` of the word, by the problem's own definition.
[[nodiscard]] std::vector<Answers> count_plainly(const Problem& problem,
                                                 const std::vector<uint64_t>& lengths);
[[nodiscard]] Answers count_plainly(const Problem& problem);

/// The folder of the running test program.
[[nodiscard]] fs::path tests_folder();

/// A design from rtl/. Each is also saved beside the test program, so that a build folder copied to a machine
/// without slang can run these tests there. Skips if neither is at hand.
[[nodiscard]] std::optional<Model> rtl_model(const std::string& top, const std::vector<Setting>& parameters);

}  // namespace verilane::syllables::testing
