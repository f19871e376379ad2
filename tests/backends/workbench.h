// One test body for every back end of ours, and for each form of kernel.
#pragma once
#include "sim/stimulus/stimulus_options.h"
#include "tests/recording.h"
#include "tests/testing.h"
#include "workflows/model/backends.h"

namespace verilane::testing {

struct Outcome {
  Recording rows;
  RunStats stats;
};

/// A back end and its options.
struct Subject {
  BackendKind kind = BackendKind::Interp;
  EngineOptions options;

  [[nodiscard]] Outcome run(const Model& model, const Stimulus& stimulus) const;
  [[nodiscard]] Outcome run(const Model& model, const StimulusOptions& stimulus) const;
  /// Fails the test at the first lane, cycle and signal in which it differs from the interpreter.
  void check(const Model& model, const Stimulus& stimulus) const;
  void check(const Model& model, const StimulusOptions& stimulus) const;
};

/// The first difference, ignoring bits that are unknown in `expected`; empty if there is none.
[[nodiscard]] std::string first_difference(const Recording& found, const Recording& expected);

/// A design from tests/data: from the folder that VERILANE_TEST_DESIGNS names, or else from its source.
/// Empty, with the test skipped, if there is neither.
[[nodiscard]] std::optional<Design> test_design(const std::string& name);

/// Skips the test unless the back end can run here.
[[nodiscard]] bool have(BackendKind kind);

void run_body(void (*body)(Subject&), BackendKind kind, KernelForm form);

}  // namespace verilane::testing

#define VERILANE_CASE(name, body, suite, kind, label, form)                                     \
  TEST_CASE(name " [" suite label "]" * doctest::test_suite(suite)) {                           \
    verilane::testing::run_body(body, verilane::BackendKind::kind, verilane::KernelForm::form); \
  }
#define VERILANE_CASES(name, body, label, form)                \
  VERILANE_CASE(name, body, "portable", Portable, label, form) \
  VERILANE_CASE(name, body, "avx2", Avx2, label, form)         \
  VERILANE_CASE(name, body, "avx512", Avx512, label, form)     \
  VERILANE_CASE(name, body, "cuda", Cuda, label, form)

// Each declares a function `body` of a `subject`, and a test case for each subject that it suits.
#define ARRAY_TEST(body, name)                \
  void body(verilane::testing::Subject&);     \
  VERILANE_CASES(name, body, " array", Array) \
  void body(verilane::testing::Subject& subject)
#define KERNEL_TEST(body, name)                              \
  void body(verilane::testing::Subject&);                    \
  VERILANE_CASES(name, body, " planes", Planes)              \
  VERILANE_CASES(name, body, " words", Words)                \
  VERILANE_CASE(name, body, "avx2", Avx2, " scalar", Scalar) \
  ARRAY_TEST(body, name)
#define BACKEND_TEST(body, name)                        \
  void body(verilane::testing::Subject&);               \
  VERILANE_CASE(name, body, "interp", Interp, "", Auto) \
  KERNEL_TEST(body, name)
