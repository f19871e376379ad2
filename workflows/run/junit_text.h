// What stands around the test cases of a JUnit file.
#pragma once
#include <fmt/core.h>

#include "workflows/model/markup.h"
#include "workflows/run/judge.h"

namespace verilane {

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

}  // namespace verilane
