#define DOCTEST_CONFIG_IMPLEMENT
#include "tests/testing.h"

#include <fmt/core.h>

#include <set>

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
