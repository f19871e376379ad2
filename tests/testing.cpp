#define DOCTEST_CONFIG_IMPLEMENT
#include "tests/testing.h"

#include <fmt/core.h>

#include <set>

#include "support/process.h"

namespace verilane::testing {
namespace {

std::set<std::string>& skip_reasons() {
  static std::set<std::string> reasons;
  return reasons;
}

}  // namespace

std::filesystem::path source_path(const std::string& relative) {
  const char* moved = std::getenv("VERILANE_SOURCE_DIR");
  return std::filesystem::path(moved != nullptr ? moved : VERILANE_SOURCE_DIR) / relative;
}

void skip(const std::string& reason) { skip_reasons().insert(reason); }

bool have(Tool tool) {
  if (find_tool(tool)) return true;
  skip(fmt::format("{} is not installed", tool_name(tool)));
  return false;
}

bool have_recent(Tool tool) {
  if (!have(tool)) return false;
  const std::string text = run_process({{require_tool(tool), "-V"}}).output;
  const size_t digit = text.find_first_of("0123456789");
  const bool is_old = (text.starts_with("Verilator") || text.starts_with("Icarus")) &&
                      std::stod(text.substr(digit)) < (tool == Tool::Verilator ? 5.052 : 13);
  if (is_old) skip(fmt::format("this {} is too old", tool_name(tool)));
  return !is_old;
}

bool have_plain_memory() {
  if (kIsSanitized) skip("a sanitizer cannot run under a memory cap");
  return !kIsSanitized;
}

Diagnostic diagnostic_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic();
  }
  FAIL("expected an error");
  return {};
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace verilane::testing

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const int status = doctest::Context(argc, argv).run();
  for (const std::string& reason : verilane::testing::skip_reasons()) fmt::print("skipped: {}\n", reason);
  return status == 0 && !verilane::testing::skip_reasons().empty() ? kSkipped : status;
}
