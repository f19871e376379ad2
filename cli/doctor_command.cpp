#include <fmt/core.h>

#include "cli/commands.h"
#include "workflows/doctor/doctor.h"

namespace verilane::cli {
namespace {

std::string section(std::string_view title, const std::vector<Finding>& findings) {
  std::string text = fmt::format("{}\n", title);
  for (const auto& [subject, finding] : findings) text += fmt::format("  {:10} {}\n", subject, finding);
  return text;
}

}  // namespace

Status doctor_command(Invocation& call) {
  if (call.arguments.lists_diagnostics) {
    print(diagnostics_page());
    return Status::Success;
  }
  const Installation found = examine_installation(call.arguments.setup.engine);
  print(section("tools", found.tools) + section("back ends", found.backends) +
        section("machine", found.machine));
  return Status::Success;
}

}  // namespace verilane::cli
