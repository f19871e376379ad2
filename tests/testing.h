#pragma once
#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <string>

#include "support/diagnostic.h"
#include "support/tools.h"

namespace verilane::testing {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

/// A path inside the repository.
[[nodiscard]] std::filesystem::path source_path(const std::string& relative);

/// Notes that a test cannot run here. Unless something fails, CTest reports its suite as skipped.
void skip(const std::string& reason);

/// Whether the tool is installed; skips if it is not. Use as `if (!have(Tool::Frontend)) return;`.
[[nodiscard]] bool have(Tool tool);

/// The same, for a test that a distribution's older Icarus or Verilator cannot pass.
[[nodiscard]] bool have_recent(Tool tool);

/// Skips under a sanitizer, whose shadow memory breaks any cap on address space or size.
[[nodiscard]] bool have_plain_memory();

/// The diagnostic that `action` throws. Fails the test if it throws none.
[[nodiscard]] Diagnostic diagnostic_of(const std::function<void()>& action);

[[nodiscard]] bool contains(std::string_view text, std::string_view part);

}  // namespace verilane::testing
