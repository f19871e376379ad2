// Files with an entry for each lane. Each is opened at once, so that a bad path fails before the run.
#pragma once
#include <fmt/core.h>

#include "workflows/model/markup.h"
#include "workflows/run/judge.h"

namespace verilane {

/// CSV: the lane, how it ended, the images that it was given, and its last row of `signals`.
[[nodiscard]] std::unique_ptr<LaneListener> make_summary_writer(const fs::path& path,
                                                                const Stimulus& stimulus,
                                                                std::vector<Signal> signals);

/// JUnit XML: a test case for each lane, named after its image if lanes have their own.
[[nodiscard]] std::unique_ptr<LaneListener> make_junit_writer(const fs::path& path, const Stimulus& stimulus,
                                                              const std::string& design_name);

// What stands around the test cases of a JUnit file.

[[nodiscard]] inline std::string junit_head(const std::string& top, const Verdicts& verdicts) {
  const uint64_t skipped = verdicts.count(Verdict::Discarded);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}">
)",
                     escape_markup(top), verdicts.count(Verdict::Passed) + verdicts.failing() + skipped,
                     verdicts.failing(), skipped);
}

inline constexpr std::string_view kJunitTail = "  </testsuite>\n</testsuites>\n";

/// The rest of a test case that did not pass, after its attributes.
[[nodiscard]] inline std::string junit_problem(std::string_view element, std::string_view summary,
                                               std::string_view text) {
  return fmt::format(
      "><{} message=\"{}\"{}</testcase>\n", element, escape_markup(summary),
      text.empty() ? "/>" : fmt::format(">{}</{}>", escape_markup(text, Lines::Keep), element));
}

}  // namespace verilane
